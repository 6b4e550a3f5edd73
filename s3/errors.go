package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
)

var (
	errCredentials = errors.New("no AWS credentials could be had from the environment, the shared files or a role; `aws sts get-caller-identity` tells why")
	errChanged     = errors.New("the object changed while it was being read")
	errEndpoint    = errors.New("the request cannot be made; check the endpoint's URL and the region")
)

// discreet hides why credentials cannot be had: the SDK quotes, for one, whatever
// a credential process printed.
type discreet struct{ aws.CredentialsProvider }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := d.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return found, errors.Join(ctx.Err(), errCredentials)
	}
	return found, nil
}

// refusal is a store's answer. It leaves out the message, which may quote the
// request and so its credentials.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	return fmt.Sprintf("the store answered %s (HTTP %d)", r.code, r.status)
}

func (r refusal) Is(kind error) bool {
	return kind != nil && kind == map[int]error{ //nolint:errorlint // errors.Is does the unwrapping
		http.StatusNotFound: fs.ErrNotExist, http.StatusForbidden: fs.ErrPermission, http.StatusPreconditionFailed: fs.ErrExist,
		http.StatusNotImplemented: errors.ErrUnsupported, http.StatusRequestedRangeNotSatisfiable: io.EOF,
	}[r.status]
}

// explain reduces an error of the SDK to its cause, without anything of the request.
func explain(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: causeOf(err)}
}

func causeOf(err error) error {
	for _, known := range []error{context.Canceled, errCredentials} {
		if errors.Is(err, known) {
			return known
		}
	}
	if network, ok := errors.AsType[*url.Error](err); ok {
		return network.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok {
		return errEndpoint
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal{response.HTTPStatusCode(), answer.ErrorCode()}
	}
	return refusal{response.HTTPStatusCode(), "in a way that is not S3's"}
}
