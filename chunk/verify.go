package chunk

import (
	"context"
	"errors"

	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

var errZoneMap = errors.New("the zone map does not describe the values")

// Blocks shows each block of c to visit, in order.
func (c *Column) Blocks(ctx context.Context, account *memory.Account, visit func(chunk int, b encoding.Block) error) error {
	sharedLease, lease := Lease{Context: ctx, Account: account}, Lease{Context: ctx, Account: account}
	defer sharedLease.Close()
	defer lease.Close()
	shared, err := sharedLease.Shared(c, 1)
	if err != nil {
		return err
	}
	defer func() { lease.Fetch.Close() }()
	fetched := 0
	for chunk := range c.file.rows {
		if chunk == fetched {
			lease.Fetch.Close()
			lease.Fetch, fetched = c.fetchFrom(ctx, account, chunk)
		}
		block, err := lease.Block(c, chunk, shared)
		if err == nil {
			err = visit(chunk, block)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Verify decodes every value of c, holds the zone maps against them, and gives
// their summary. It adds texts to seen. To check every checksum too, open the
// file afresh.
func (c *Column) Verify(ctx context.Context, account *memory.Account, seen *zonemap.Sketch) (all zonemap.Summary, err error) {
	var summarizer zonemap.Summarizer
	reader := encoding.NewReader(c.Type)
	err = c.Blocks(ctx, account, func(chunk int, block encoding.Block) error {
		rows := c.file.rows[chunk]
		scratchBytes := int64(block.ScratchBytes() + min(rows, ZoneRows)*block.RowBytes())
		if err := account.Reserve(scratchBytes); err != nil {
			return err
		}
		defer account.Release(scratchBytes)
		reader.Reset(block)
		var whole zonemap.Summary
		for zone := range zoneCount(rows) {
			values := reader.Decode(zone*ZoneRows, min((zone+1)*ZoneRows, rows), nil)
			if c.Type.Class() == types.Text {
				summarizer.Sketch(seen, values)
			}
			s := summarizer.Summarize(values)
			if s.Extent != c.Zone(chunk, zone) {
				return c.damaged(chunk, errZoneMap)
			}
			whole.Append(&s)
		}
		if whole.Extent != c.Chunk(chunk) {
			return c.damaged(chunk, errZoneMap)
		}
		all.Append(&whole)
		return nil
	})
	return all, err
}

// VerifyHeader checks the only bytes that no reader needs.
func (f *File) VerifyHeader(ctx context.Context) error {
	var header [len(magic)]byte
	if err := f.read(ctx, header[:], 0); err != nil {
		return err
	}
	if string(header[:]) != magic {
		return f.damaged("header", errors.New("it is not that of a chunk file"))
	}
	return nil
}
