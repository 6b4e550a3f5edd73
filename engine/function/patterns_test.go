package function

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func randomOf(r *rand.Rand, most int, pieces ...string) string {
	var b strings.Builder
	for range r.IntN(most + 1) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

func TestMatcherAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		pattern := randomOf(r, 8, "a", "b", "é", ".", "[^a]", "[^é]", `\w`, "*", "+", "?", "|", "(", ")", "(a|ab)", "(b*)", "^", "$", `\b`, "{2}", "(?i)K", "(?m)", "(?s)", "()")
		m := matcher{regex: compileRegex(pattern)}
		for i := 0; i < 4 && m.err == nil; i++ {
			text := randomOf(r, 12, "a", "b", "é", " ", "\n", "k", "\u212a")
			all := slices.Concat(m.FindAllStringSubmatchIndex(text, -1)...)
			if got := m.find(text, true); !slices.Equal(got, all) || m.matches(text) != (all != nil) {
				t.Fatalf("%q in %q: got %v, want %v", pattern, text, got, all)
			}
			if got, want := m.find(text, false), m.FindStringSubmatchIndex(text); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: first got %v, want %v", pattern, text, got, want)
			}
		}
	}
}

func TestMatcherGivesUpOnExponentialWork(t *testing.T) {
	m := matcher{regex: compileRegex(`(a|aa)+$`)}
	if m.matches(strings.Repeat("a", 5000)+"b") || m.credit >= 0 {
		t.Errorf("matched, or kept on with %d steps left", m.credit)
	}
}

// The texts cross the ends of the searcher's blocks, and some are longer than one.
func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	texts := vector.New(types.String)
	for i := range texts.MakeStrings(700) {
		texts.Strings[i] = randomOf(r, []int{4, 30, 90}[i%3], "a", "b", "é", "ab", "c")
	}
	for i, text := range texts.Strings[300:] {
		texts.Strings[300+i] = texts.Heap().Keep(text) // end to end
	}
	long := strings.Repeat("abc", 30)
	texts.Strings[5], texts.Strings[9] = strings.Repeat("c", 2*searchBlockBytes)+"ab", "é"+long
	for i := range 150 {
		pattern := randomOf(r, 6, "%", "%", "_", "a", "b", "é", "abc")
		if i == 0 {
			pattern = "%" + long + "%"
		}
		value := types.TextOf(types.String, pattern)
		c, err := Resolve("like", []Argument{{Type: types.String}, {Type: types.String, Constant: &value}})
		if err != nil {
			t.Fatal(err)
		}
		constant := vector.New(types.String)
		constant.SetConstant(value, texts.Len)
		out, _ := NewFrame(c).Run([]*vector.Vector{texts, constant}, texts.Len, vector.Mask(nil).All(texts.Len))
		model := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		for row, text := range texts.Strings {
			if got := out.Value(row).IsTrue(); got != model.MatchString(text) {
				t.Fatalf("%.80q LIKE %q is %v", text, pattern, got)
			}
		}
	}
}
