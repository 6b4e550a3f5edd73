package infer

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

// Log records what one pass over some files left out. Any goroutine may use it.
type Log struct {
	Rows, BlankRows, Headers, Totals atomic.Int64
	Marked                           atomic.Uint32 // as Parser.Marked

	options  *format.Options
	mu       sync.Mutex
	rejected int64
	first    error
	file     io.WriteCloser
	rejects  *csv.Writer
}

// NewLog starts a pass, and empties the file of rejects if there is to be one.
func NewLog(o *format.Options) (*Log, error) {
	l := &Log{options: o}
	if o.Rejects == "" {
		return l, nil
	}
	var err error
	if vfs.IsRemote(o.Rejects) {
		l.file, err = o.FS.CreateObject(o.Rejects, true)
	} else {
		l.file, err = os.Create(o.Rejects)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot set rows aside: %w", err)
	}
	l.rejects = csv.NewWriter(l.file)
	return l, l.rejects.Write([]string{"file", "line", "reason", "row"})
}

// Flaw is what is wrong with a row.
type Flaw struct {
	Line   int64
	Reason string
	Remedy string // a flag that settles it, or nothing
	Offset int    // of the flaw in its row
}

// At places the flaw at an offset in its row.
func (f Flaw) At(offset int) Flaw {
	f.Offset = offset
	return f
}

// In is the error of a flaw whose row cannot be set aside.
func (f Flaw) In(in *stream.Input) error {
	if f.Remedy == "" {
		return in.FailAt(f.Line, "%s", f.Reason)
	}
	return in.FailAt(f.Line, "%s; %s", f.Reason, f.Remedy)
}

// NotUTF8 is the flaw of text in another encoding.
func NotUTF8(line int64, where, value string) Flaw {
	return Flaw{Line: line, Reason: fmt.Sprintf("%s has bytes that are not UTF-8: %s", where, Excerpt(value)),
		Remedy: "name the file's encoding, as in --encoding windows-1252"}
}

// Misfit is the flaw of a value that its column's type cannot hold.
func Misfit(line int64, column string, t types.Type, value string) Flaw {
	return Flaw{Line: line, Reason: fmt.Sprintf("column %q has %s, which its type %s cannot hold", column, Excerpt(value), t),
		Remedy: "give the column another type with --types, name a missing value with --null"}
}

// TooLong is the flaw of a value past types.MaxValueBytes.
func TooLong(line int64, column string) Flaw {
	return Flaw{Line: line, Reason: fmt.Sprintf("column %q has a value of more than %d MiB", column, types.MaxValueBytes>>20)}
}

// Excerpt quotes the start of a value for a message.
func Excerpt(value string) string {
	const shown = 60
	if len(value) > shown {
		return strconv.Quote(value[:shown]) + "..."
	}
	return strconv.Quote(value)
}

// Reject sets a row aside, or gives the error that it is where that was not asked for.
func (l *Log) Reject(in *stream.Input, flaw Flaw, row string) error {
	if l.rejects == nil {
		if flaw.Remedy != "" {
			flaw.Remedy += ", or "
		}
		err := in.FailAt(flaw.Line, "%s; %sset such rows aside with --rejects FILE", flaw.Reason, flaw.Remedy)
		return fault.Quote(err, row, flaw.Offset)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rejected++; l.first == nil {
		l.first = in.FailAt(flaw.Line, "%s", flaw.Reason)
	}
	return l.rejects.Write([]string{in.Name, strconv.FormatInt(flaw.Line, 10), flaw.Reason, row})
}

// Finish follows a whole pass, and fails if it set too many rows aside.
func (l *Log) Finish() error {
	if err := l.Close(); err != nil {
		return err
	}
	most, all := *cmp.Or(l.options.MaxRejects, new(0.01)), l.Rows.Load()+l.rejected
	if float64(l.rejected) > most*float64(all) {
		return fault.New(fault.BadInput, "%d of %d rows are bad, which is more than the %.4g%% that --max-rejects allows; %s lists them, such as %w",
			l.rejected, all, 100*most, l.options.Rejects, l.first)
	}
	return nil
}

// Close completes the file of rejects.
func (l *Log) Close() error {
	if l.file == nil {
		return nil
	}
	l.rejects.Flush()
	err := l.rejects.Error()
	if upload, ok := l.file.(vfs.Writer); ok && err == nil && vfs.IsRemote(l.options.Rejects) {
		err = upload.Sync()
	}
	err = cmp.Or(err, l.file.Close())
	l.file = nil
	return err
}

// Notes says what was left out.
func (l *Log) Notes() (notes []string) {
	count := func(n int64, what string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d", what, n))
		}
	}
	count(l.BlankRows.Load(), "blank rows skipped")
	count(l.Headers.Load(), "repeats of the header skipped")
	count(l.Totals.Load(), "total rows skipped")
	count(l.rejected, "rows set aside in "+l.options.Rejects)
	var met []string
	for i, marker := range markers {
		if l.Marked.Load()>>i&1 != 0 {
			met = append(met, marker)
		}
	}
	if met != nil {
		notes = append(notes, "read as missing outside text columns: "+strings.Join(met, ", "))
	}
	return notes
}
