package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

// Detach ends a writer in place of Commit. Its files stay, unseen, and the part
// that it gives describes them to CommitParts, in any process. Files that nobody
// commits are removed after a week.
func (w *Writer) Detach() (part []byte, err error) {
	if w.ended != nil {
		return nil, w.ended
	}
	w.ended = errEnded
	if err := inTurn(w.endFile, w.syncs.Wait, w.ctx.Err); err != nil {
		return nil, err
	}
	m, err := new(Manifest).extend(w.added, false)
	if err != nil {
		return nil, err
	}
	if part, err = m.encode(); err != nil {
		return nil, err
	}
	return part, w.stage.detach(w.stagedFiles())
}

// CommitParts adds the rows of detached writers, which all had the given schema,
// in one commit and in the order of parts. Doing it again changes nothing. Of the
// options, the FS, mode, sources and AllowRename apply.
func CommitParts(ctx context.Context, path string, schema types.Schema, parts [][]byte, o WriteOptions) (_ Result, err error) {
	added := newAddition(schema)
	for _, part := range parts {
		if err := added.addPart(part); err != nil {
			return Result{}, err
		}
	}
	if name, ok := added.repeatedFile(); ok {
		return Result{}, fault.New(fault.InvalidArgument, "the part with the file %s is given twice", name)
	}
	o.FS.Context = ctx
	if len(added.files) > 0 {
		receipt := added.receiptOfFiles()
		if latest, err := readLatest(o.FS, path); err == nil && latest.Holds(receipt) {
			return Result{Repeated: true}, Settle(o.FS, path)
		}
		o.Sources = append(slices.Clip(o.Sources), receipt)
	}
	o.BatchKey, o.Replace = "", nil
	w, err := Create(ctx, path, schema, o)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	w.added = added
	if err := inTurn(func() error { return w.stage.adopt(w.stagedFiles()) }, w.Commit); err != nil {
		return Result{}, err
	}
	return w.Result(), nil
}

func (a *addition) addPart(part []byte) error {
	m, err := decodeManifest("the detached "+manifestName(0), part)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(m.schema, a.schema, func(a, b types.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }) {
		return fault.New(fault.TypeMismatch, "a part of the dataset has the columns %v instead of %v", m.schema, a.schema)
	}
	a.files = append(a.files, m.Files...)
	for i, from := range m.Columns {
		c := &a.columns[i]
		c.files, c.records = a.files, append(c.records, from.records...)
		c.see(zonemap.ReadSketch(from.sketch))
	}
	return nil
}

// repeatedFile finds a file that a has twice, as no manifest may.
func (a *addition) repeatedFile() (string, bool) {
	seen := make(map[string]bool, len(a.files))
	for _, f := range a.files {
		if seen[f.Name] {
			return f.Name, true
		}
		seen[f.Name] = true
	}
	return "", false
}

// receiptOfFiles stands for a's files, in any order.
func (a *addition) receiptOfFiles() Receipt {
	var sum uint64
	for _, f := range a.files {
		sum += xxh3.HashString(f.Name)
	}
	return Receipt{Name: "parts", Digest: fmt.Sprintf("%016x", sum)}
}
