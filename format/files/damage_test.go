package files

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/guardtest"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector/vectortest"
)

var everyBit = flag.Bool("exhaustive", false, "damage every bit of each file, and not a sample")

// TestDamagedFilesAreNamed flips bits in, and cuts short, the files that libraries read. Not all of
// them have checksums, but no panic may escape, and an error names the file.
func TestDamagedFilesAreNamed(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	sound := table{rows: make([][]types.Value, 12)}
	for i, of := range append(vectortest.Types[3:], types.Categorical([]string{"a", "b"})) {
		sound.schema = append(sound.schema, types.Field{Name: fmt.Sprint("c", i), Type: of})
		for row := range sound.rows {
			value := types.IntOf(of, int64(row%2))
			if of.IsNested() || of.Class() == types.Text || of.Class() == types.Float {
				value = vectortest.Value(rng, of)
			}
			sound.rows[row] = append(sound.rows[row], value)
		}
	}
	files := map[string]string{}
	for _, o := range []format.WriteOptions{
		{Format: "parquet", Compression: "none"}, {Format: "parquet", Compression: "snappy"}, {Format: "arrow", Compression: "none"},
		{Format: "arrow", Compression: "zstd"}, {Format: "csv", Compression: "gzip"}, {Format: "jsonl", Compression: "zstd"},
	} {
		files[o.Compression+"."+o.Format] = write(t, sound, o)
	}
	const endOfStream = "\xff\xff\xff\xff\x00\x00\x00\x00"
	files["stream.arrow"] = files["none.arrow"][len("ARROW1\x00\x00") : strings.LastIndex(files["none.arrow"], endOfStream)+len(endOfStream)]
	for name, whole := range files {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			if got, err := loadText(t, path, whole, format.Options{}); err != nil || len(got.rows) != len(sound.rows) {
				t.Fatalf("the sound file gave %d rows and %v", len(got.rows), err)
			}
			step := len(whole)/100 | 1
			if *everyBit {
				step = 1
			}
			for at := 0; at < len(whole); at += step {
				for bit := 6; bit == 6 || *everyBit && bit < 14; bit++ { // a high bit makes a length huge
					damaged, before := []byte(whole), guardtest.AllocatedBytes()
					damaged[at] ^= 1 << (bit % 8)
					_, _ = loadText(t, path, string(damaged), format.Options{})
					if allocated := guardtest.AllocatedBytes() - before; allocated > 96<<20 {
						t.Errorf("bit %d of byte %d of %d: %d bytes were allocated", bit%8, at, len(whole), allocated)
					}
				}
				// Less than its magic is another format, and a stream may end after any message.
				if got, err := loadText(t, path, whole[:at], format.Options{}); err == nil && at >= 8 && name != "stream.arrow" {
					t.Errorf("the first %d bytes of %d gave %d rows", at, len(whole), len(got.rows))
				}
			}
		})
	}
}
