// Package s3 lets colpack use paths that start with s3://, in Amazon S3 or a
// store that speaks its protocol:
//
//	db, err := colpack.Open(colpack.Options{S3: s3.New(s3.Options{})})
//
// It is a package of its own so that a program which needs only local files does
// not link the AWS SDK. Programs use [New] and [Options]; the methods of a
// [Client] are for colpack.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

const (
	maxAttempts = 10
	// A connection that is silent for so long is given up, and the request repeated.
	maxSilence      = time.Minute
	idleConnections = 64
)

// Options overrides the usual AWS settings, which come from the environment, the
// shared files and the machine's role. The zero value overrides none.
type Options struct {
	// Endpoint is the URL of a store other than Amazon's. Buckets go in its path.
	Endpoint string
	Region   string
	// AccessKeyID and SecretAccessKey, with the SessionToken of temporary ones,
	// take the place of all other sources of credentials.
	AccessKeyID, SecretAccessKey, SessionToken string
	// Config, unless nil, is used in place of the usual settings.
	Config *aws.Config
}

// Client reaches object storage. It is safe for many goroutines and many DBs.
type Client struct {
	api       func() (*sdk.Client, error)
	regions   sync.Map // of the buckets that are not in the configured one
	partBytes int64
}

var _ vfs.Objects = (*Client)(nil)

// New makes a client. It reads no setting and sends no request until a path needs it.
func New(o Options) *Client {
	return &Client{api: sync.OnceValues(o.connect), partBytes: firstPartBytes}
}

func (o Options) settings() (aws.Config, error) {
	if o.Config != nil {
		return *o.Config, nil
	}
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = idleConnections, maxSilence
	})
	return config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(transport), config.WithRegion(o.Region), config.WithLogger(logging.Nop{}))
}

func (o Options) connect() (*sdk.Client, error) {
	settings, err := o.settings()
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the AWS settings cannot be read: %w", err)
	}
	return sdk.NewFromConfig(settings, func(s *sdk.Options) {
		s.Region = cmp.Or(o.Region, s.Region, "us-east-1")
		if o.Endpoint != "" {
			s.BaseEndpoint = &o.Endpoint
		}
		s.UsePathStyle = s.BaseEndpoint != nil
		if o.AccessKeyID != "" {
			s.Credentials = credentials.NewStaticCredentialsProvider(o.AccessKeyID, o.SecretAccessKey, o.SessionToken)
		} else if s.Credentials != nil && !aws.IsCredentialsProvider(s.Credentials, aws.AnonymousCredentials{}) {
			s.Credentials = discreet{s.Credentials}
		}
		// Not every store takes the newer checksums. TLS or the signature covers each body.
		s.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		s.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if settings.Retryer == nil {
			s.Retryer = newRetryer()
		}
	}), nil
}

// newRetryer repeats what S3 says to repeat: 5xx, throttling, broken connections,
// and a conditional write that met another.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = maxAttempts
		o.RateLimiter = ratelimit.None // a batch job would rather wait than fail
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return pause(attempt), nil })
		o.Retryables = append(o.Retryables,
			retry.RetryableErrorCode{Codes: map[string]struct{}{"ConditionalRequestConflict": {}}},
			retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
	})
}

// pause is exponential backoff with jitter, of at most 13 seconds.
func pause(attempt int) time.Duration { return rand.N(25 * time.Millisecond << min(attempt, 9)) }

// object is the place of a request.
type object struct {
	*sdk.Client
	bucket, key *string
	region      func(*sdk.Options)
}

// request sends one request about path, to the region that its bucket is in.
func request[T any](c *Client, op, path string, send func(object) (T, error)) (answer T, err error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(path, vfs.Scheme), "/")
	switch {
	case strings.ContainsAny(bucket, ":@"):
		return answer, fault.New(fault.InvalidArgument, "an s3:// path takes no credentials or port; give them as AWS settings")
	case bucket == "" || key == "" && op != "list":
		return answer, fault.New(fault.InvalidArgument, "%s is not of the form s3://BUCKET/KEY", path)
	}
	api, err := c.api()
	if err != nil {
		return answer, err
	}
	o := object{api, &bucket, &key, func(s *sdk.Options) {
		if region, ok := c.regions.Load(bucket); ok {
			s.Region = fmt.Sprint(region)
		}
	}}
	answer, err = send(o)
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		status, region := response.HTTPStatusCode(), response.Response.Header.Get("X-Amz-Bucket-Region")
		if region != "" && region != api.Options().Region && (status == http.StatusMovedPermanently || status == http.StatusBadRequest) {
			c.regions.Store(bucket, region)
			answer, err = send(o)
		}
	}
	return answer, explain(op, path, err)
}

// Stat describes an object.
func (c *Client) Stat(ctx context.Context, path string) (vfs.Entry, error) {
	head, err := c.head(ctx, path)
	if err != nil {
		return vfs.Entry{}, err
	}
	return vfs.Entry{Bytes: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified), Tag: aws.ToString(head.ETag)}, nil
}

func (c *Client) head(ctx context.Context, path string) (*sdk.HeadObjectOutput, error) {
	return request(c, "open", path, func(o object) (*sdk.HeadObjectOutput, error) {
		return o.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: o.bucket, Key: o.key}, o.region)
	})
}

// List gives the objects whose paths start with prefix, from all pages.
func (c *Client) List(ctx context.Context, prefix string, deep bool) ([]vfs.Entry, error) {
	return request(c, "list", prefix, func(o object) (entries []vfs.Entry, err error) {
		input := &sdk.ListObjectsV2Input{Bucket: o.bucket, Prefix: o.key}
		if !deep {
			input.Delimiter = new("/")
		}
		for pages := sdk.NewListObjectsV2Paginator(o, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx, o.region)
			if err != nil {
				return nil, err
			}
			for _, folder := range page.CommonPrefixes {
				name := strings.TrimPrefix(aws.ToString(folder.Prefix), *o.key)
				entries = append(entries, vfs.Entry{Name: strings.TrimSuffix(name, "/"), Folder: true})
			}
			for _, item := range page.Contents {
				if key := aws.ToString(item.Key); !strings.HasSuffix(key, "/") { // which only marks a folder
					entries = append(entries, vfs.Entry{
						Name: strings.TrimPrefix(key, *o.key), Bytes: aws.ToInt64(item.Size),
						Modified: aws.ToTime(item.LastModified), Tag: aws.ToString(item.ETag),
					})
				}
			}
		}
		return entries, nil
	})
}

// Remove deletes an object, if it exists.
func (c *Client) Remove(ctx context.Context, path string) error {
	_, err := request(c, "remove", path, func(o object) (*sdk.DeleteObjectOutput, error) {
		return o.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: o.bucket, Key: o.key}, o.region)
	})
	return err
}
