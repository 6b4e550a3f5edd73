// Package files reads any files as one table, and writes a table as a file. It
// chooses formats, unites columns by name, and widens the types that it
// guessed for text when a late value needs that.
package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/format/csv"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/jsonl"
	"github.com/colpack/colpack/format/lines"
	"github.com/colpack/colpack/format/parquet"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

// Types are guessed from so much text, shared between the files.
const sampleBytes = 2 << 20

// Source is some files as one format.Source. It serves one statement: a pass
// that widens its schema invalidates what was planned on it.
type Source struct {
	options format.Options
	parts   []*part
	all     *Findings // if the parts are a share of a table's files

	mu    sync.Mutex // also guards what the parts know of their columns
	union *union
	log   *infer.Log // of the latest pass
}

// part is one file, which is either typed or text.
type part struct {
	in     *stream.Input
	typed  format.Source
	text   infer.File
	labels []label
}

func (p *part) rows() (n int64, exact bool) {
	if p.text != nil {
		return p.text.Rows()
	}
	return p.typed.Rows()
}

// Open opens files, globs and folders, and standard input as "-".
func Open(ctx context.Context, paths []string, o format.Options) (*Source, error) {
	return open(ctx, paths, o, nil)
}

func open(ctx context.Context, paths []string, o format.Options, all *Findings) (_ *Source, err error) {
	if o.Format != "" && !slices.Contains(formats, o.Format) {
		return nil, unknownFormat(o.Format)
	}
	if paths, err = Expand(o.FS, paths, o.Format); err != nil || len(paths) == 0 {
		return nil, cmp.Or(err, fault.New(fault.InvalidArgument, "no file is named"))
	}
	s := &Source{options: o, all: all}
	account := o.Budget.NewAccount("reading " + paths[0])
	defer account.Close()
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	for _, path := range paths {
		if err := cmp.Or(ctx.Err(), s.checkRejects(path)); err != nil {
			return nil, err
		}
		if err := s.openPart(ctx, path, int64(sampleBytes/len(paths)), account); err != nil {
			return nil, err
		}
	}
	if s.union, err = newUnion(s.parts, &s.options, s.all); err != nil {
		return nil, err
	}
	// Only all the data can show that a column with a declared type is not there.
	isAbsent := func(f types.Field) bool { return format.Find(s.union.schema, f.Name) < 0 }
	if len(s.union.schema) == 0 || slices.ContainsFunc(o.Types, isAbsent) {
		if _, err := s.Settle(ctx, format.Request{Account: account}); err != nil {
			return nil, err
		}
	}
	if len(s.union.schema) == 0 && all == nil {
		return nil, s.parts[0].in.Fail("it is empty, so it has no columns")
	}
	return s, nil
}

func unknownFormat(name string) error {
	return fault.New(fault.InvalidArgument, "%q is not a format of files; there are %s", name, strings.Join(formats, ", "))
}

func (s *Source) openPart(ctx context.Context, path string, sample int64, account *memory.Account) (err error) {
	p, o := &part{}, s.options
	if p.in, err = stream.Open(ctx, path, &o); err != nil {
		return err
	}
	if s.parts = append(s.parts, p); !o.NoPartitions {
		p.labels = partitionsOf(path)
	}
	named, _ := FormatOf(path)
	if o.Format = cmp.Or(o.Format, named); o.Format == "" {
		if o.Format, err = formatOfContents(p.in); err != nil {
			return err
		}
	}
	switch o.Format {
	case "parquet":
		p.typed, err = parquet.Open(p.in, account)
	case "arrow":
		p.typed, err = arrow.Open(p.in, account)
	case "lines":
		p.typed = lines.Source{In: p.in}
	case "json", "jsonl":
		p.text, err = jsonl.Open(p.in, &o, sample, account)
	default:
		p.text, err = csv.Open(p.in, &o, sample, account)
	}
	return err
}

// formatOfContents serves a pipe, or a name that says nothing.
func formatOfContents(in *stream.Input) (string, error) {
	text, err := in.Text()
	if err != nil {
		return "", err
	}
	defer text.Close()
	switch {
	case text.StartsWith("PAR1\x15"):
		return "parquet", nil
	case text.StartsWith("ARROW1\x00", "\xff\xff\xff\xff"):
		return "arrow", nil
	case text.StartsWith("{", "[{", "[\n", "[\r", "[ ", "[]"):
		return "json", nil
	}
	return "csv", nil
}

// checkRejects keeps the file of rejects from overwriting a source.
func (s *Source) checkRejects(path string) error {
	source, err := os.Stat(path)
	rejects, other := os.Stat(s.options.Rejects)
	if err == nil && other == nil && os.SameFile(source, rejects) || vfs.IsRemote(path) && path == s.options.Rejects {
		return fault.New(fault.InvalidArgument, "%s is a source, so it cannot take the rejected rows", path)
	}
	return nil
}

func (s *Source) current() *union {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.union
}

// Schema is the columns of all files.
func (s *Source) Schema() types.Schema { return s.current().schema }

// Rows is the number of rows, or an estimate where a file is text.
func (s *Source) Rows() (n int64, exact bool) { return s.current().rows, s.current().exact }

// Estimate implements format.Estimator, from the files that have the column's own type.
func (s *Source) Estimate(column int) (e format.Estimate) {
	u := s.current()
	for i, p := range s.parts {
		from := u.origins[i][column]
		if file, ok := p.typed.(format.Estimator); ok && from != nil && from.column >= 0 && from.plan.Type.Equal(u.schema[column].Type) {
			e.Merge(file.Estimate(from.column))
		}
	}
	return e
}

// Guessed reports whether the schema comes in part from a sample.
func (s *Source) Guessed() bool { return s.current().guessed }

// Paths lists the files.
func (s *Source) Paths() (paths []string) {
	for _, p := range s.parts {
		paths = append(paths, p.in.Name)
	}
	return paths
}

// Close removes what was spooled.
func (s *Source) Close() error {
	for _, p := range s.parts {
		p.in.Close()
	}
	return nil
}

// Settle reads all the values of some columns, or of every column if r.Columns
// is nil, so that no pass over them ends with format.ErrRetyped. It reports
// whether the schema changed.
func (s *Source) Settle(ctx context.Context, r format.Request) (changed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.union.schema
	// A survey may leave a column's style to the evidence of the other columns.
	for again := s.union.guessed; again; {
		again = false
		for i, p := range s.parts {
			columns := s.union.toSurvey(p, i, r.Columns)
			if len(columns) == 0 {
				continue
			}
			again = true
			if err := p.text.Survey(ctx, format.Request{Columns: columns, Workers: r.Workers, Account: r.Account}); err != nil {
				return false, err
			}
		}
		next, err := newUnion(s.parts, &s.options, s.all)
		if err != nil {
			return false, err
		}
		if r.Columns = slices.Clone(r.Columns); len(next.schema) != len(s.union.schema) {
			r.Columns = nil // new columns have moved the others
		}
		s.union = next
	}
	return !slices.EqualFunc(before, s.union.schema, func(a, b types.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }), nil
}

// toSurvey lists the columns of a file that some of the schema's still depend on.
func (u *union) toSurvey(p *part, index int, wanted []int) (columns []int) {
	if p.text == nil {
		return nil
	}
	all := wanted == nil
	for _, at := range wanted {
		if from := u.origins[index][at]; from != nil && from.column >= 0 {
			columns, all = append(columns, from.column), all || from.unsettled
		}
	}
	if all || p.text.Rules().Strict { // any record of JSON may bring a column
		columns = make([]int, max(len(p.text.Columns().Fields), 1))
		for i := range columns {
			columns[i] = i
		}
	}
	return slices.DeleteFunc(columns, p.text.Surveyed)
}

// Summary says what was decided about text files, and what the latest pass left out.
func (s *Source) Summary() (summary []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var notes []string
	where, texts := map[string][]string{}, 0
	for i, p := range s.parts {
		if p.text == nil {
			continue
		}
		own := p.text.Notes()
		for at, f := range s.union.schema {
			if from := s.union.origins[i][at]; from != nil && from.plan.Style.String() != "" && f.Type.Kind != types.KindString && from.doubt == nil {
				own = append(own, fmt.Sprintf("%s in column %q", from.plan.Style, f.Name))
			}
		}
		for _, note := range own {
			if where[note] = append(where[note], p.in.Name); len(where[note]) == 1 {
				notes = append(notes, note)
			}
		}
		texts++
	}
	for _, note := range notes {
		switch names := where[note]; len(names) {
		case texts:
		case 1:
			note += " (" + names[0] + ")"
		default:
			note += fmt.Sprintf(" (%s and %d more)", names[0], len(names)-1)
		}
		summary = append(summary, note)
	}
	if s.log != nil {
		summary = append(summary, s.log.Notes()...)
	}
	return summary
}

// NewWriter starts to write a file to out, which it never closes.
func NewWriter(out io.Writer, schema types.Schema, o format.WriteOptions) (format.Writer, error) {
	w, err := newWriter(out, schema, o)
	const ampleBytes = 8 << 20 // more than a batch has
	if most := o.Account.Budget().Limit() / batchShare; err == nil && most < ampleBytes {
		w = &inPieces{Writer: w, mostBytes: int(most)}
	}
	return w, err
}

func newWriter(out io.Writer, schema types.Schema, o format.WriteOptions) (format.Writer, error) {
	switch o.Format {
	case "csv", "tsv":
		return csv.NewWriter(out, schema, o)
	case "json", "jsonl":
		return jsonl.NewWriter(out, schema, o)
	case "lines":
		return lines.NewWriter(out, schema, o)
	case "parquet":
		return parquet.NewWriter(out, schema, o)
	case "arrow":
		return arrow.NewWriter(out, schema, o)
	}
	return nil, unknownFormat(o.Format)
}
