package colpack_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/guardtest"
)

var le = binary.LittleEndian

// forgery is a dataset's files, to be changed and given valid checksums as docs/format.md says.
type forgery struct {
	header, statistics []byte // of the manifest
	data               map[string][]byte
	chunkFiles         []string // in the manifest's order
	bitmaps            []string
}

func readForgery(t testing.TB, path string) forgery {
	manifests, _ := filepath.Glob(filepath.Join(path, "*.manifest"))
	manifest := readFile(t, manifests[len(manifests)-1])
	end := 24 + le.Uint32(manifest[20:])
	f := forgery{header: manifest[24:end], statistics: manifest[end:], data: map[string][]byte{}}
	for _, name := range regexp.MustCompile(`\w+\.(chunks|deleted)`).FindAllString(string(f.header), -1) {
		if f.data[name] = readFile(t, filepath.Join(path, "data", name)); strings.HasSuffix(name, ".chunks") {
			f.chunkFiles = append(f.chunkFiles, name)
		} else {
			f.bitmaps = append(f.bitmaps, name)
		}
	}
	return f
}

func (f forgery) clone() forgery {
	data := map[string][]byte{}
	for name, contents := range f.data {
		data[name] = slices.Clone(contents)
	}
	f.header, f.statistics, f.data = slices.Clone(f.header), slices.Clone(f.statistics), data
	return f
}

func (f *forgery) replace(old, with any) {
	f.header = bytes.ReplaceAll(f.header, fmt.Append(nil, old), fmt.Append(nil, with))
}

// save puts the files in the place of whatever is at path.
func (f forgery) save(t testing.TB, path string, format uint32) {
	manifest := slices.Concat(le.AppendUint32(le.AppendUint32(nil, format), uint32(len(f.header))), f.header, f.statistics)
	manifest = slices.Concat(le.AppendUint64([]byte("colpackM"), xxh3.Hash(manifest)), manifest)
	succeed(t, os.RemoveAll(path), os.MkdirAll(filepath.Join(path, "data"), 0o777), os.WriteFile(filepath.Join(path, "000000000003.manifest"), manifest, 0o666))
	for name, data := range f.data {
		succeed(t, os.WriteFile(filepath.Join(path, "data", name), data, 0o666))
	}
}

// spanned gives the bytes that a span of a chunk file points at, if they exist.
func spanned(file, span []byte) []byte {
	offset, length := le.Uint64(span), uint64(le.Uint32(span[8:]))
	if offset > uint64(len(file)) || length > uint64(len(file))-offset {
		return nil
	}
	return file[offset:][:length]
}

// spansOf gives the spans of a sound chunk file, each before the one that covers it.
func spansOf(file []byte) (spans [][]byte) {
	footerSpan := file[len(file)-24:][:16]
	footer := spanned(file, footerSpan)
	chunks := le.Uint32(footer)
	for column := range slices.Chunk(footer[8+4*chunks:], 32) {
		spans = slices.AppendSeq(spans, slices.Chunk(spanned(file, column)[:16*chunks], 16))
		spans = append(spans, column[16:], column[:16])
	}
	return append(spans, footerSpan)
}

var extremes = []uint64{0, 1, 2, 7, 8, 63, 64, 65, 255, 1000, 8192, 65535, 65536, 1 << 24, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 40, math.MaxInt64, 1 << 63, math.MaxUint64}

// editBytes is the length of an edit: the part, a place in it (2), a kind of change and a value.
const editBytes = 5

func editPart(part, edit []byte) {
	if len(part) == 0 {
		return
	}
	at, value := int(le.Uint16(edit[1:]))%len(part), edit[4]
	if edit[3]&4 != 0 { // most structure is at the start or the end
		at = (at%192 - 64 + 64*len(part)) % len(part)
	}
	switch extreme := le.AppendUint64(nil, extremes[int(value)%len(extremes)]); edit[3] & 3 {
	case 0:
		part[at] = value
	case 1:
		part[at] += value%8 - 4
	case 2:
		copy(part[at&^3:], extreme[:4])
	default:
		copy(part[at&^7:], extreme)
	}
}

// forgeries makes a dataset of id and v for each column of the golden one, and one of two chunks.
// Each has two files, and deleted rows.
func forgeries(t testing.TB) (all []forgery) {
	db, err := colpack.Open(colpack.Options{TrustSQL: true, Threads: 1})
	succeed(t, err)
	defer db.Close()
	golden := db.File(filepath.Join("testdata", "golden", fmt.Sprintf("format-%d.colpack", dataset.FormatVersion)))
	columns, err := golden.Columns(t.Context())
	succeed(t, err, db.Register("golden", golden))
	sources := []string{"select i - 65000 as id, i // 3000 as v from range(66200) t(i)"}
	for _, c := range columns {
		sources = append(sources, fmt.Sprintf(`select id, "%s" as v from golden`, c.Name))
	}
	for _, source := range sources {
		path := filepath.Join(t.TempDir(), "t.colpack")
		_, err := db.SQL("from ("+source+") where id < 1000").Write(t.Context(), path)
		succeed(t, err)
		_, err = db.SQL("from ("+source+") where id >= 1000").Write(t.Context(), path, colpack.WriteOptions{Append: true, Compression: "max"})
		succeed(t, err, db.Exec(t.Context(), "delete from '"+path+"' where id between 20 and 40 or id in (3, 77)"))
		all = append(all, readForgery(t, path))
	}
	return all
}

var forgeryQueries = []string{
	"select max(v::varchar), sum(id) from t",
	"select count(*), count(v), min(v), max(v), max(id) from t",
	"select count(*), max(n) from (select v, count(*) n from t group by v)",
	"select count(*), max(b.id) from t a join (from t where id between 0 and 9) b using (v) where a.id > 900",
	"select v from t where v > (select v from t where id = 7) order by v desc, id limit 3",
	"select id from t where id % 50 = 0 order by v",
}

// useForgery verifies and queries a dataset. Statistics that lie may give any answer or error, but
// Verify must then refuse them. Nothing may touch memory that is not its own, or allocate much.
func useForgery(t *testing.T, path string) error {
	db := openDB(t, colpack.Options{Memory: 64 * colpack.MB, Threads: 1, TempDir: filepath.Dir(path)})
	before := guardtest.AllocatedBytes()
	d, verdict := db.Dataset(path)
	if verdict == nil {
		succeed(t, db.Register("t", d.Frame()))
		verdict = d.Verify(t.Context())
		for _, query := range forgeryQueries {
			err := failureOf(t.Context(), db.SQL(query))
			if strings.Contains(fmt.Sprint(err), "mapped file") || verdict == nil && errors.Is(err, colpack.ErrInternal) {
				t.Errorf("%s gave %v", query, err)
			}
		}
	}
	if verdict != nil && !errors.Is(verdict, colpack.ErrOutOfMemory) && (!errors.Is(verdict, colpack.ErrCorrupt) || !strings.Contains(verdict.Error(), path)) {
		t.Errorf("verifying gave %v", verdict)
	}
	if allocated := guardtest.AllocatedBytes() - before; allocated > 256<<20 {
		t.Errorf("%d bytes were allocated", allocated)
	}
	succeed(t, db.ClaimWholeBudget())
	return verdict
}

// fuzzForgeries lets forge apply some edits to one of the forgeries.
func fuzzForgeries(f *testing.F, forge func(g *forgery, edits []byte)) {
	if testing.Short() {
		f.Skip("writes many datasets")
	}
	sound, folder := forgeries(f), f.TempDir()
	for i := range sound {
		f.Add(uint8(i), le.AppendUint64(nil, xxh3.HashString(fmt.Sprint(i)))[:editBytes])
	}
	f.Add(uint8(0), []byte(nil))
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		i := int(which) % len(sound)
		g, path := sound[i].clone(), filepath.Join(folder, fmt.Sprint(i, ".colpack"))
		forge(&g, edits[:min(len(edits)/editBytes, 6)*editBytes])
		g.save(t, path, dataset.FormatVersion)
		if err := useForgery(t, path); err != nil && len(edits) < editBytes {
			t.Errorf("the sound dataset gave %v", err)
		}
	})
}

// FuzzChunkFile edits the blocks, dictionaries, indexes and footer of a chunk file.
func FuzzChunkFile(f *testing.F) {
	fuzzForgeries(f, func(g *forgery, edits []byte) {
		for i, name := range g.chunkFiles {
			file := g.data[name]
			spans := spansOf(file)
			var parts [][]byte
			for _, span := range spans[len(spans)/2:] { // those of v, and the footer
				parts = append(parts, spanned(file, span))
			}
			for edit := range slices.Chunk(edits, editBytes) {
				if int(edit[0]>>7) == i {
					editPart(parts[int(edit[0])%len(parts)], edit)
				}
			}
			sum := spans[len(spans)-1][12:]
			old := le.Uint32(sum)
			for _, span := range spans {
				le.PutUint32(span[12:], crc32.Checksum(spanned(file, span), crc32.MakeTable(crc32.Castagnoli)))
			}
			g.replace(old, le.Uint32(sum))
		}
	})
}

var jsonValue = regexp.MustCompile(`:("[^"]*"|\d+|true)`)

// FuzzManifest edits a manifest's header and statistics, and a bitmap of deleted rows.
func FuzzManifest(f *testing.F) {
	fuzzForgeries(f, func(g *forgery, edits []byte) {
		for edit := range slices.Chunk(edits, editBytes) {
			switch values := jsonValue.FindAllSubmatchIndex(g.header, -1); edit[0] % 8 {
			case 0:
				editPart(g.header, edit)
			case 1:
				bitmap := g.data[g.bitmaps[0]]
				old := xxh3.Hash(bitmap)
				editPart(bitmap, edit)
				g.replace(old, xxh3.Hash(bitmap))
			case 2:
				editPart(g.statistics, edit)
			case 3, 4: // the summaries of v
				editPart(g.statistics[max(len(g.statistics)-128<<(edit[0]>>7), 0):], edit)
			default:
				if len(values) > 0 {
					at, other := values[int(edit[1])%len(values)], values[int(edit[4])%len(values)]
					with := [...]string{string(g.header[other[2]:other[3]]), fmt.Sprint(int8(edit[4]) / 4), fmt.Sprint(extremes[int(edit[4])%len(extremes)])}[edit[3]%3]
					g.header = slices.Concat(g.header[:at[2]], []byte(with), g.header[at[3]:])
				}
			}
		}
	})
}

// TestForgedManifestsAreRefused gives valid checksums to manifests that no writer makes.
func TestForgedManifestsAreRefused(t *testing.T) {
	sound := readForgery(t, filepath.Join("testdata", "golden", "format-1.colpack"))
	first, bitmap := sound.chunkFiles[0], sound.bitmaps[0]
	for _, c := range [][2]string{
		{first, "../" + first}, {first, "../data/" + first}, {first, "/" + first}, {first, `..\\` + first}, {first, "../../" + first[6:]},
		{bitmap, "../" + bitmap}, {bitmap, "../../" + bitmap[6:]},
		{sound.chunkFiles[1], first},
		{`"rows":1000,"chunks":1,"bytes":`, `"rows":100000000000,"chunks":2000000000,"bytes":9999999`},
		{`"version":3`, `"version":2`},
		{`"id":2,`, `"id":1,`},
		{`"name":"tiny","kind":2`, `"name":"tiny","kind":13`},
	} {
		g, path := sound.clone(), filepath.Join(t.TempDir(), "t.colpack")
		g.replace(c[0], c[1])
		g.save(t, path, 1)
		if _, err := openDB(t, colpack.Options{}).Dataset(path); !errors.Is(err, colpack.ErrCorrupt) || !strings.Contains(err.Error(), "3.manifest") {
			t.Errorf("%s for %s gave %v", c[1], c[0], err)
		}
	}
	path := filepath.Join(t.TempDir(), "t.colpack")
	sound.save(t, path, 99)
	if _, err := openDB(t, colpack.Options{}).Dataset(path); !errors.Is(err, colpack.ErrNewerFormat) || !strings.Contains(err.Error(), "3.manifest has format 99") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestVerifyFindsForgedStatistics(t *testing.T) {
	sound := readForgery(t, filepath.Join("testdata", "golden", "format-1.colpack"))
	for name, forge := range map[string]func(g *forgery){
		"a column that no file has": func(g *forgery) { g.header = bytes.Replace(g.header, []byte(`"id":2,`), []byte(`"id":99,`), 1) },
		"an empty sketch": func(g *forgery) {
			url := bytes.Index(g.statistics, []byte("\x20https://example.org")) // the summary that follows it
			clear(g.statistics[url-2048 : url])
		},
	} {
		g, path := sound.clone(), filepath.Join(t.TempDir(), "t.colpack")
		forge(&g)
		g.save(t, path, 1)
		d, err := openDB(t, colpack.Options{}).Dataset(path)
		succeed(t, err)
		if err := d.Verify(t.Context()); !namesDamage(err, path) || !strings.Contains(err.Error(), "statistics") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
