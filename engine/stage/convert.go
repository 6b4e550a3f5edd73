package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/files"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/scan"
)

// Conversion turns many files into one dataset, in two passes over shares of the files. Survey
// reads each share, Decide unites what they found, so that all the data decides the types, and
// Convert writes each share as a part.
type Conversion struct {
	Target   Target
	Format   string
	Settings [][2]string  // names and values, for format.Options.Set
	Types    types.Schema // declared
}

// Share, Survey and Decision are the messages between the steps of a conversion.
type (
	Share    []byte
	Survey   []byte
	Decision []byte
)

type share struct {
	Conversion
	Existing types.Schema // of the dataset that is appended to

	Order    int
	Paths    []string
	Sources  []dataset.Receipt
	Findings files.Findings
}

func (w *Worker) readOptions(ctx context.Context, c *share) (format.Options, error) {
	o := format.Options{Budget: w.Budget, TempDir: w.SpillFolder, FS: w.FS(ctx), Format: c.Format, Types: c.Types, Target: c.Existing}
	for _, setting := range c.Settings {
		if err := o.Set(setting[0], setting[1]); err != nil {
			return o, err
		}
	}
	if o.Rejects != "" {
		return o, fault.New(fault.Unsupported, "a conversion on many machines cannot set rows aside in one file of rejects")
	}
	return o, nil
}

// appendsTo opens the target if the conversion adds to it, and gives nil otherwise.
func (w *Worker) appendsTo(ctx context.Context, t Target) (*dataset.Snapshot, error) {
	if t.Mode != dataset.Append {
		return nil, nil
	}
	return w.latest(ctx, t.Path)
}

// Divide lists the files that paths, globs and folders stand for, in shares.
func (w *Worker) Divide(ctx context.Context, c Conversion, paths []string, grain Grain) (shares []Share, err error) {
	s, maxShares := share{Conversion: c}, grain.Settled().MaxTasks
	if _, err := w.readOptions(ctx, &s); err != nil {
		return nil, err
	}
	if paths, err = files.Expand(w.FS(ctx), paths, c.Format); err != nil {
		return nil, err
	}
	if len(paths) == 0 || slices.Contains(paths, "-") {
		return nil, fault.New(fault.InvalidArgument, "name the files to convert; workers cannot read standard input")
	}
	target, err := w.appendsTo(ctx, c.Target)
	if target != nil {
		s.Existing, err = target.Schema(), target.Close()
	} else if err == nil {
		err = w.Check(ctx, c.Target, types.Schema{{Name: "any"}})
	}
	if err != nil {
		return nil, err
	}
	for group := range slices.Chunk(paths, (len(paths)+maxShares-1)/maxShares) {
		s.Order, s.Paths = len(shares), group
		message, err := encode(s)
		if err != nil {
			return nil, err
		}
		shares = append(shares, message)
	}
	return shares, nil
}

// Survey reads a share's files. For an append, it leaves out those that the dataset holds.
func (w *Worker) Survey(ctx context.Context, of Share) (Survey, error) {
	var s share
	if err := decode(of, &s); err != nil {
		return nil, err
	}
	err := w.inTurn(ctx, func() error {
		o, err := w.readOptions(ctx, &s)
		if err = cmp.Or(err, w.takeReceipts(ctx, &s)); err != nil || len(s.Paths) == 0 {
			return err
		}
		account := w.Budget.NewAccount("reading a file")
		defer account.Close()
		s.Findings, err = files.Survey(ctx, s.Paths, o, format.Request{Workers: w.Threads, Account: account})
		return err
	})
	if err != nil {
		return nil, err
	}
	return encode(s)
}

func (w *Worker) takeReceipts(ctx context.Context, s *share) (err error) {
	target, err := w.appendsTo(ctx, s.Target)
	if err != nil {
		return err
	}
	if target != nil {
		defer func() { err = cmp.Or(err, target.Close()) }()
	}
	var fresh []string
	for _, path := range s.Paths {
		receipt, err := dataset.ReceiptOf(ctx, w.FS(ctx), path)
		if err != nil {
			return err
		}
		if target == nil || !target.Holds(receipt) {
			fresh, s.Sources = append(fresh, path), append(s.Sources, receipt)
		}
	}
	s.Paths = fresh
	return nil
}

// Decide unites the surveys of all shares, which come in any order.
func Decide(surveys []Survey) (Decision, error) {
	var declared types.Schema
	found, hasFiles := make([]files.Findings, len(surveys)), false
	for _, survey := range surveys {
		var s share
		if err := decode(survey, &s); err != nil {
			return nil, err
		}
		found[s.Order], declared, hasFiles = s.Findings, s.Types, hasFiles || len(s.Paths) > 0
	}
	all := files.Unite(found)
	var columns types.Schema
	for _, f := range all {
		columns = append(columns, types.Field{Name: f.Name})
	}
	for _, f := range declared {
		if hasFiles && format.Find(columns, f.Name) < 0 {
			return nil, fault.New(fault.UnknownColumn, "a type is given for the column %q, which no file has", f.Name)
		}
	}
	if hasFiles && len(all) == 0 {
		return nil, fault.New(fault.BadInput, "the files are empty, so they have no columns")
	}
	return encode(share{Findings: all})
}

// Convert writes the files of a survey as a part, which is nil if the dataset holds them all. The
// notes tell of each choice made in reading them.
func (w *Worker) Convert(ctx context.Context, survey Survey, d Decision) (written Part, notes []string, err error) {
	var s, all share
	if err := cmp.Or(decode(survey, &s), decode(d, &all)); err != nil || len(s.Paths) == 0 {
		return nil, nil, err
	}
	o, err := w.readOptions(ctx, &s)
	if err != nil {
		return nil, nil, err
	}
	err = w.inTurn(ctx, func() error {
		source, err := files.OpenShare(ctx, s.Paths, o, all.Findings)
		if err != nil {
			return err
		}
		defer source.Close()
		for err = format.ErrRetyped; errors.Is(err, format.ErrRetyped); { // a sample may mistake a file's style
			rows := bind.Scan(s.Paths[0], scan.Source(source))
			written, err = w.writePart(ctx, rows.Plan, s.Target, part{Order: s.Order, Schema: rows.Schema(), Sources: s.Sources})
		}
		notes = source.Summary()
		return err
	})
	return written, notes, err
}
