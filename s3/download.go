package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

// download is a range of an object. The SDK repeats a request only until its
// body starts; a download also takes up a body where it broke off.
type download struct {
	ctx       context.Context
	client    *Client
	path, tag string
	at, end   int64 // end is negative for the object's

	body     io.ReadCloser
	hangUp   context.CancelFunc
	watchdog *time.Timer
}

// Read opens length bytes from offset, or all if length is negative.
func (c *Client) Read(ctx context.Context, path, tag string, offset, length int64) (io.ReadCloser, error) {
	d := &download{ctx: ctx, client: c, path: path, tag: tag, at: offset, end: offset + length}
	if length < 0 {
		d.end = -1
	}
	if d.at != d.end {
		if err := d.open(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *download) open() error {
	input := sdk.GetObjectInput{}
	if d.end >= 0 {
		input.Range = new(fmt.Sprintf("bytes=%d-%d", d.at, d.end-1))
	} else if d.at > 0 {
		input.Range = new(fmt.Sprintf("bytes=%d-", d.at))
	}
	if d.tag != "" {
		input.IfMatch = &d.tag
	}
	ctx, hangUp := context.WithCancel(d.ctx)
	answer, err := request(d.client, "read", d.path, func(o object) (*sdk.GetObjectOutput, error) {
		input.Bucket, input.Key = o.bucket, o.key
		return o.GetObject(ctx, &input, o.region)
	})
	switch {
	case errors.Is(err, fs.ErrExist):
		err = d.fail(errChanged)
	case err == nil && d.at > 0 && answer.ContentRange == nil:
		err = errors.Join(d.fail(errors.New("the store ignores ranges")), answer.Body.Close())
	}
	if err != nil {
		hangUp()
		return err
	}
	d.body, d.hangUp, d.watchdog = answer.Body, hangUp, time.AfterFunc(maxSilence, hangUp)
	d.watchdog.Stop()
	d.tag = cmp.Or(d.tag, aws.ToString(answer.ETag))
	if answer.ContentLength != nil && (d.end < 0 || d.at+*answer.ContentLength < d.end) {
		d.end = d.at + *answer.ContentLength
	}
	return nil
}

func (d *download) fail(cause error) error {
	return &fs.PathError{Op: "read", Path: d.path, Err: cause}
}

func (d *download) Read(p []byte) (int, error) {
	if d.end >= 0 {
		if d.at == d.end {
			return 0, io.EOF
		}
		p = p[:min(int64(len(p)), d.end-d.at)]
	}
	for attempt := 1; ; attempt++ {
		if d.body == nil {
			if err := d.open(); err != nil {
				return 0, err
			}
		}
		d.watchdog.Reset(maxSilence)
		n, err := d.body.Read(p)
		d.watchdog.Stop()
		if d.at += int64(n); err == nil || err == io.EOF && d.end < 0 { //nolint:errorlint // as io.Reader has it
			return n, err
		}
		if _ = d.Close(); n > 0 {
			return n, nil
		}
		if attempt == maxAttempts {
			// The cause is not wrapped, lest it be taken for the object's end.
			return 0, d.fail(errors.New("the connection kept breaking: " + err.Error()))
		}
		select {
		case <-d.ctx.Done():
			return 0, d.ctx.Err()
		case <-time.After(pause(attempt)):
		}
	}
}

func (d *download) Close() error {
	if d.body != nil {
		_ = d.body.Close() // it was only read
		d.hangUp()
		d.body = nil
	}
	return nil
}
