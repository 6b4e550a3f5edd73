package colpack

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/machine"
	"github.com/colpack/colpack/internal/vfs"
)

// Sizes in bytes.
const (
	KB  = 1000
	MB  = 1000 * KB
	GB  = 1000 * MB
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

// MinMemory is the least that [Options].Memory can be.
const MinMemory = 16 * MB

// workerBytes is the memory without which one more worker is not worth having.
const workerBytes = 12 * MB

// MachineMemory is the bytes that the machine or the container allows, whichever is less.
func MachineMemory() int64 { return machine.MemoryBytes() }

// Options configures a [DB]. The zero value is a good start.
type Options struct {
	// Memory is the bytes that all queries together may hold, mapped files included. What does
	// not fit spills to disk. The default is a quarter of what the machine or container allows.
	Memory int64
	// Threads is the workers of each query. The default is GOMAXPROCS, or fewer if memory is tight.
	Threads int
	// TempDir is where to spill. The default is a usual temporary folder that is not in memory.
	TempDir string
	// MaxSpill is the bytes that one query may spill. The default is no limit but the disk.
	MaxSpill int64
	// TrustSQL lets SQL read files by path, write files and datasets, and define views. Without
	// it, SQL can only read the registered tables.
	TrustSQL bool
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// S3 lets paths start with s3://. Make one with New in the package
	// github.com/colpack/colpack/s3.
	S3 ObjectStore
}

// ObjectStore is a client of object storage. Its methods are for colpack, and may change.
type ObjectStore = vfs.Objects

// DB runs queries within one memory budget, and holds the tables that SQL can name.
type DB struct{ engine *engine.Engine }

// Open makes a DB. It changes no setting of the process.
func Open(o Options) (*DB, error) {
	if o.Memory == 0 {
		o.Memory = max(MachineMemory()/4, MinMemory)
	}
	switch {
	case o.Memory < MinMemory:
		return nil, invalid("Memory is %d bytes, but must be at least %d", o.Memory, MinMemory)
	case o.Threads < 0 || o.MaxSpill < 0:
		return nil, invalid("Threads and MaxSpill cannot be negative")
	case o.TempDir == "":
		o.TempDir = machine.SpillFolder()
	default:
		if info, err := os.Stat(o.TempDir); err != nil || !info.IsDir() {
			return nil, invalid("the temporary folder %s does not exist", o.TempDir)
		}
	}
	return &DB{engine.New(engine.Options{
		MemoryBytes:   o.Memory,
		Workers:       cmp.Or(o.Threads, int(min(int64(runtime.GOMAXPROCS(0)), max(o.Memory/workerBytes, 1)))),
		SpillFolder:   o.TempDir,
		MaxSpillBytes: o.MaxSpill,
		TrustSQL:      o.TrustSQL,
		Stdin:         o.Stdin,
		Objects:       o.S3,
	})}, nil
}

// Close stops the queries that are running and frees everything. Closing twice does nothing.
func (db *DB) Close() error {
	if err := db.check(); err != nil {
		return err
	}
	return db.engine.Close()
}

// Register gives a frame a name for SQL to use, in place of whatever had it.
func (db *DB) Register(name string, f *Frame) error {
	if err := cmp.Or(db.checkOpen(), db.owns(f)); err != nil {
		return err
	}
	if name == "" {
		return invalid("a table's name cannot be empty")
	}
	db.engine.Register(name, f.query)
	return nil
}

// RegisterFolder registers each NAME.colpack in a folder as NAME, and makes that folder the place
// where CREATE TABLE puts its datasets.
func (db *DB) RegisterFolder(path string) error {
	if err := db.checkOpen(); err != nil {
		return err
	}
	entries, err := db.engine.FS(context.Background()).List(path)
	if err != nil && !errors.Is(err, vfs.ErrNoObjects) {
		return err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, engine.DatasetExtension); ok && !strings.HasPrefix(entry.Name, ".") {
			db.engine.Register(name, engine.Dataset{Path: vfs.Join(path, entry.Name)})
		}
	}
	db.engine.SetFolder(path)
	return nil
}

func (db *DB) check() error {
	if db == nil || db.engine == nil {
		return invalid("the DB was not made by Open")
	}
	return nil
}

// checkOpen is check for a call that starts no run, which would notice a closed DB.
func (db *DB) checkOpen() error {
	if err := db.check(); err != nil {
		return err
	}
	return public(db.engine.Err(), "")
}

// owns returns what keeps db from reading f.
func (db *DB) owns(f *Frame) error {
	err := f.Err()
	if err == nil && f.db != db {
		return invalid("the frame belongs to another DB")
	}
	return err
}

// isNil is also true of a nil pointer in an interface.
func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func invalid(format string, args ...any) error {
	return public(fault.New(fault.InvalidArgument, format, args...), "")
}
