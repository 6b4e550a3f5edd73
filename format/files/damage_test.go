package files

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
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
	for _, o := range []format.WriteOptions{
		{Format: "parquet", Compression: "none"}, {Format: "parquet", Compression: "snappy"}, {Format: "arrow"}, {Format: "arrow", Compression: "zstd"},
		{Format: "csv", Compression: "gzip"}, {Format: "jsonl", Compression: "zstd"},
	} {
		t.Run(o.Format+"-"+o.Compression, func(t *testing.T) {
			path, whole := filepath.Join(t.TempDir(), "input."+o.Format), write(t, sound, o)
			step := 8*len(whole)/40 | 1
			if *everyBit {
				step = 1
			}
			for bit := 0; bit < 8*len(whole); bit += step {
				damaged := []byte(whole)
				damaged[bit/8] ^= 1 << (bit % 8)
				before := guardtest.AllocatedBytes()
				_, _ = loadText(t, path, string(damaged), format.Options{})
				if allocated := guardtest.AllocatedBytes() - before; allocated > 256<<20 {
					t.Errorf("bit %d of %d: %d bytes were allocated", bit, 8*len(whole), allocated)
				}
				if bit%8 != 0 || bit < 8*8 { // less than its magic is another format
					continue
				}
				if got, err := loadText(t, path, whole[:bit/8], format.Options{}); err == nil {
					t.Errorf("the first %d bytes of %d gave %d rows", bit/8, len(whole), len(got.rows))
				}
			}
		})
	}
}
