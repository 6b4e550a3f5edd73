package infer

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func blockOf(s string) (*stream.Block, []Cell) {
	return &stream.Block{Text: []byte(s + strings.Repeat("9", stream.Padding))}, []Cell{{0, uint32(len(s))}}
}

func TestPlainNumbersAgreeWithTheGeneralReader(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200_000 {
		const alphabet = "00112345678999..-/:e\xb1"
		text := make([]byte, random.IntN(12))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		b, cells := blockOf(string(text))
		mantissa, whole, places := plainNumber(b.Text, cells[0])
		var n number
		want := n.scan(string(text), '.') && !n.padded && !n.floating && n.whole > 0
		if value, _ := n.scaled(n.places); want != (whole > 0) || want && (value.Int64() != mantissa || n.whole != whole || n.places != places) {
			t.Fatalf("%q: got %d with %d and %d digits, want %v", text, mantissa, whole, places, n)
		}
	}
}

type oneColumn struct {
	File
	record Record
	rules  Rules
}

func (f *oneColumn) Columns() *Record     { return &f.record }
func (f *oneColumn) Rules() *Rules        { return &f.rules }
func (f *oneColumn) Input() *stream.Input { return &stream.Input{} }

// A pass may trust a guess only if fitting it means changing nothing.
func TestAValueFitsExactlyWhenItKeepsTheVerdict(t *testing.T) {
	values := strings.Split("|NA|true|0|-7|007|+5|1.5|1,5|1.234|1,234|1.234,5|1,234.5|1 234|0.1234567|1e3|nan|99999999999999999|"+
		"9223372036854775807|9999999999999999999|9223372036854775808|0.12345678901234567890123|2024-01-02|2024-02-30|01/02/2024|13/02/2024|02/13/2024|2 Jan 2024|"+
		"2024-01-02 10:00|2024-01-02T10:00Z|2024-01-02 10:00:00.123456789|1500-01-01|10:00:00|x", "|")
	for _, pointIsDecimal := range []bool{false, true} {
		judge := func(values ...string) (Plan, *Rules, bool) {
			f := &oneColumn{rules: Rules{PointIsDecimal: pointIsDecimal}}
			for _, s := range values {
				b, cells := blockOf(s)
				(&Observer{Rules: &f.rules}).Add(&f.record.Field("a", 0).Profile, b, cells)
			}
			v := Judge(f)[0]
			return Plan{Type: v.Profile.Type(), Style: v.Style}, &f.rules, !v.Provisional && v.Profile.Type() != types.String
		}
		fits := func(plan Plan, rules *Rules, s string) bool {
			b, cells := blockOf(s)
			p := NewParser(plan, rules, vector.New(plan.Type))
			p.Begin(1)
			p.Parse(b.Text, cells, 0)
			return len(p.Misfits) == 0
		}
		for _, first := range values {
			guess, rules, firm := judge(first)
			for _, later := range values {
				final, _, finalIsFirm := judge(first, later)
				if firm && fits(guess, rules, later) && final != guess {
					t.Errorf("%q fits the %v of %q, yet they make %v", later, guess, first, final)
				}
				if finalIsFirm && (!fits(final, rules, first) || !fits(final, rules, later)) {
					t.Errorf("%q and %q make %v, which one does not fit", first, later, final)
				}
			}
		}
	}
}
