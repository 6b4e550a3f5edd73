package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

const (
	// Parts double in size so often that S3's 10,000 of at most 5 GiB hold 5 TiB.
	firstPartBytes = 16 << 20
	partsPerSize   = 1000
	maxPartBytes   = 5 << 30
	parallelParts  = 4

	// markKey names the metadata by which an upload knows its own object.
	markKey = "colpack-upload"
	// A cancelled upload goes on for so long to have its parts dropped.
	longestAbort = 10 * time.Second
)

// upload writes an object: with one request if it is one part long, and else as
// a multipart upload. Parts wait in temporary files, and so take no memory.
type upload struct {
	ctx           context.Context
	client        *Client
	path, tempDir string
	ifNoneMatch   *string
	mark          map[string]string

	filling *part
	id      *string // of a multipart upload that is not complete
	parts   []*types.CompletedPart
	sending *errgroup.Group
	sendCtx context.Context
	stop    context.CancelFunc
}

// Create starts an object, which appears whole with Sync or else never.
func (c *Client) Create(ctx context.Context, path string, replace bool, tempDir string) vfs.Writer {
	u := &upload{ctx: ctx, client: c, path: path, tempDir: tempDir, mark: map[string]string{markKey: rand.Text()}, filling: new(part)}
	if !replace {
		u.ifNoneMatch = new("*")
	}
	ctx, u.stop = context.WithCancel(ctx)
	u.sending, u.sendCtx = errgroup.WithContext(ctx)
	u.sending.SetLimit(parallelParts)
	return u
}

func (u *upload) Write(data []byte) (written int, err error) {
	for written < len(data) {
		room := min(u.client.partBytes<<(len(u.parts)/partsPerSize), maxPartBytes) - u.filling.bytes
		if room == 0 {
			err = u.sendPart()
		} else {
			n := int(min(room, int64(len(data)-written)))
			err, written = u.filling.write(data[written:][:n], u.tempDir), written+n
		}
		if err != nil {
			return 0, err
		}
	}
	return written, nil
}

// sendPart starts to send the part that was being filled.
func (u *upload) sendPart() error {
	if u.sendCtx.Err() != nil {
		return cmp.Or(u.sending.Wait(), u.sendCtx.Err())
	}
	if u.id == nil {
		begun, err := request(u.client, "write", u.path, func(o object) (*sdk.CreateMultipartUploadOutput, error) {
			return o.CreateMultipartUpload(u.ctx, &sdk.CreateMultipartUploadInput{Bucket: o.bucket, Key: o.key, Metadata: u.mark}, o.region)
		})
		if err != nil {
			return err
		}
		u.id = begun.UploadId
	}
	p, done := u.filling, &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.filling, u.parts = new(part), append(u.parts, done)
	u.sending.Go(func() error {
		defer p.close()
		sent, err := request(u.client, "write", u.path, func(o object) (*sdk.UploadPartOutput, error) {
			return o.UploadPart(u.sendCtx, &sdk.UploadPartInput{Bucket: o.bucket, Key: o.key, UploadId: u.id, PartNumber: done.PartNumber, Body: p.reader()}, o.region)
		})
		if err == nil {
			done.ETag = sent.ETag
		}
		return err
	})
	return nil
}

// Sync makes the object appear.
func (u *upload) Sync() error {
	finish := u.put
	if u.id != nil {
		if err := cmp.Or(u.sendPart(), u.sending.Wait()); err != nil {
			return err
		}
		finish = u.complete
	}
	if err := u.confirm(finish()); err != nil {
		return err
	}
	u.id = nil
	return nil
}

func (u *upload) put() error {
	_, err := request(u.client, "write", u.path, func(o object) (*sdk.PutObjectOutput, error) {
		return o.PutObject(u.ctx, &sdk.PutObjectInput{Bucket: o.bucket, Key: o.key, IfNoneMatch: u.ifNoneMatch, Metadata: u.mark, Body: u.filling.reader()}, o.region)
	})
	return err
}

func (u *upload) complete() error {
	all := new(types.CompletedMultipartUpload)
	for _, p := range u.parts {
		all.Parts = append(all.Parts, *p)
	}
	_, err := request(u.client, "write", u.path, func(o object) (*sdk.CompleteMultipartUploadOutput, error) {
		return o.CompleteMultipartUpload(u.ctx, &sdk.CompleteMultipartUploadInput{Bucket: o.bucket, Key: o.key, UploadId: u.id, IfNoneMatch: u.ifNoneMatch, MultipartUpload: all}, o.region)
	})
	return err
}

// confirm looks behind a failure of the last request. If the answer to its first
// attempt was lost, the second is refused because of the upload's own object.
func (u *upload) confirm(failure error) error {
	if failure == nil {
		return nil
	}
	head, err := u.client.head(u.ctx, u.path)
	switch {
	case err == nil && head.Metadata[markKey] == u.mark[markKey]:
		return nil
	case err != nil && errors.Is(failure, fs.ErrExist):
		return fmt.Errorf("cannot tell who wrote the object: %w", err)
	}
	return failure
}

// Close abandons the upload, unless it is complete.
func (u *upload) Close() error {
	u.stop()
	_ = u.sending.Wait() // Write or Sync reports its error
	u.filling.close()
	if u.id != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), longestAbort)
		defer cancel()
		// What this leaves is invisible, and a bucket's lifecycle rule removes it.
		_, _ = request(u.client, "abandon", u.path, func(o object) (*sdk.AbortMultipartUploadOutput, error) {
			return o.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{Bucket: o.bucket, Key: o.key, UploadId: u.id}, o.region)
		})
		u.id = nil
	}
	return nil
}

// part is a temporary file, made on the first write.
type part struct {
	file  *os.File
	bytes int64
}

func (p *part) write(data []byte, tempDir string) (err error) {
	if p.file == nil {
		if p.file, err = os.CreateTemp(tempDir, "colpack-"); err == nil {
			_ = os.Remove(p.file.Name()) // where an open file cannot be removed, close does it
		}
	}
	if err == nil {
		_, err = p.file.Write(data)
	}
	if err != nil {
		return fault.New(fault.SpillFailed, "cannot keep a part of an upload: %w", err)
	}
	p.bytes += int64(len(data))
	return nil
}

func (p *part) reader() io.ReadSeeker { return io.NewSectionReader(p.file, 0, p.bytes) }

func (p *part) close() {
	if p.file != nil {
		_, _ = p.file.Close(), os.Remove(p.file.Name())
		p.file = nil
	}
}
