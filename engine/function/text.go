package function

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func textFunctions() []definition {
	byteCount := func(per int64) resolver {
		count := func(s string) int64 { return per * int64(len(s)) }
		return overloads(pure1(count).counted(per), pure1(count).typed(types.Int64, types.Binary).counted(per))
	}
	return []definition{
		{"length len char_length character_length", "text", "The number of characters, or of elements in a list.",
			either(overloads(pure1(characters).counted(1)), sizeOf(types.KindList, types.Int64))},
		{"strlen octet_length", "text", "The number of bytes.", byteCount(1)},
		{"bit_length", "text", "The number of bits.", byteCount(8)},
		{"lower lcase", "text", "In lower case.", overloads(lowerCase())},
		{"upper ucase", "text", "In upper case.", overloads(each1(func(f *Frame, s string) string { return f.keep(appendCase(f.text[:0], s, true)) }))},
		{"concat", "value, ...", "Joins values as text, or lists, and leaves out NULLs.", concat},
		{"concat_ws", "separator, value, ...", "Joins values as text with a separator, and leaves out NULLs.", concatSeparated},
		{"substring substr", "text, start[, length]", "Some characters, counted from 1, or from the end if `start` is negative.", overloads(
			pure2(func(s string, start int64) string { return substring(s, start, math.MaxInt64) }).shortened(0),
			each3(func(_ *Frame, s string, start, length int64) string { return substring(s, start, length) }).shortened(2))},
		{"left", "text, n", "The first `n` characters, or all but the last `-n`.", overloads(pure2(func(s string, n int64) string {
			if n < 0 {
				n += characters(s)
			}
			return s[:skip(s, n)]
		}).shortened(1))},
		{"right", "text, n", "The last `n` characters, or all but the first `-n`.", overloads(pure2(func(s string, n int64) string {
			if n < 0 {
				return s[skip(s, -clampIndex(n)):]
			}
			return s[skip(s, characters(s)-n):]
		}).shortened(1))},
		{"trim btrim", "text[, characters]", "Without spaces, or the given characters, at either end.", trimming(strings.TrimFunc, strings.Trim)},
		{"ltrim", "text[, characters]", "Without them at the start.", trimming(strings.TrimLeftFunc, strings.TrimLeft)},
		{"rtrim", "text[, characters]", "Without them at the end.", trimming(strings.TrimRightFunc, strings.TrimRight)},
		{"lpad", "text, n, fill", "Filled on the left, or cut, to `n` characters.", padding(true)},
		{"rpad", "text, n, fill", "Filled on the right, or cut, to `n` characters.", padding(false)},
		{"position strpos instr", "text, part", "Where `part` first occurs, counted from 1, or 0. Also `position(part IN text)`.", overloads(pure2(func(s, part string) int64 {
			if i := strings.Index(s, part); i >= 0 {
				return characters(s[:i]) + 1
			}
			return 0
		}))},
		{"contains", "text, part", "Whether `part` occurs, or a list has the element, or a map the key.", either(containsText, listContains, mapContains)},
		{"starts_with prefix ^@", "text, start", "Whether it starts so.", overloads(pure2(strings.HasPrefix))},
		{"ends_with suffix", "text, end", "Whether it ends so.", overloads(pure2(strings.HasSuffix))},
		{"replace", "text, old, new", "With each `old` replaced.", overloads(each3(replace).fallible())},
		{"translate", "text, from, to", "With each character of `from` replaced by that of `to`, or dropped.", overloads(each3(translate))},
		{"repeat", "text, n", "`n` copies.", overloads(each2(repeat).fallible())},
		{"reverse", "text", "The characters backwards. Accents stay with their letters.", overloads(each1(reverse))},
		{"split_part", "text, separator, n", "Part `n`, counted from 1 or from the end, or the empty string.", overloads(each3(splitPart))},
		{"string_split str_split string_to_array split", "text, separator", "The list of its parts.", overloads(textLists(func(f *Frame, dst []string, s, separator string) []string {
			if s == "" {
				return f.appendPart(dst, "")
			}
			for part := range strings.SplitSeq(s, separator) {
				dst = f.appendPart(dst, part)
			}
			return dst
		}))},
		{"ascii", "text", "The code point of the first character, or 0.", codePoint(0)},
		{"unicode ord", "text", "The code point of the first character, or -1.", codePoint(-1)},
		{"chr", "n", "The character with that code point.", overloads(each1(func(f *Frame, n int64) string {
			f.failUnless(uint64(n) <= unicode.MaxRune && utf8.ValidRune(rune(n)), errDomain)
			return f.keep(utf8.AppendRune(f.text[:0], rune(n)))
		}).fallible())},
		{"nfc_normalize", "text", "In Unicode's composed form.", overloads(pure1(norm.NFC.String))},
		{"strip_accents", "text", "Without accents.", overloads(pure1(stripAccents))},
		{"levenshtein editdist3", "a, b", "The fewest bytes to insert, delete or replace to turn one into the other.", overloads(stateful(levenshtein))},
		{"hamming mismatches", "a, b", "The bytes that differ between two strings of one length.", overloads(each2(hamming).fallible())},
		{"printf", "format, value, ...", "Writes values by a format such as `%s: %05.2f`.", formatting(percentFields)},
		{"format", "format, value, ...", "Writes values by a format such as `{}: {:,.2f}`.", formatting(braceFields)},
	}
}

// counted bounds a count of up to per for each byte of the argument.
func (c *Call) counted(per int64) *Call {
	return c.bounded(func(args []types.Bounds) (extent, bool) {
		return extentOf(0, per*int64(cmp.Or(args[0].MaxBytes, math.MaxInt32))), true
	})
}

// shortened bounds a part of the first argument. Unless count is 0, it is the
// argument that says, if positive, how many characters the part has at most.
func (c *Call) shortened(count int) *Call {
	c.Bounds = func(args []types.Bounds) types.Bounds {
		b := types.Bounds{NotNull: true, MaxBytes: args[0].MaxBytes}
		for _, arg := range args {
			b.NotNull = b.NotNull && arg.NotNull
		}
		if n := args[count]; count > 0 && n.Ranged && n.Min > 0 && n.Max < types.MaxValueBytes {
			most := utf8.UTFMax * int(n.Max)
			b.MaxBytes = min(most, cmp.Or(b.MaxBytes, most))
		}
		return b
	}
	return c
}

func concatOperator(args []Argument) (*Call, error) {
	if len(args) != 2 {
		return nil, nil
	}
	if args[0].Type.Kind == types.KindList || args[1].Type.Kind == types.KindList {
		c, err := listConcat(args)
		if c != nil {
			c.SeesNulls = false
		}
		return c, err
	}
	t := types.String
	if args[0].Type == types.Binary && args[1].Type == types.Binary {
		t = types.Binary
	}
	return each2(func(f *Frame, a, b string) string {
		joined, ok := f.newText(len(a) + len(b))
		if ok {
			copy(joined[copy(joined, a):], b)
		}
		return vector.AsString(joined)
	}).typed(t, t, t), nil
}

func concat(args []Argument) (*Call, error) {
	switch {
	case len(args) == 0:
		return nil, nil
	case slices.ContainsFunc(args, func(a Argument) bool { return a.Type.Kind == types.KindList }):
		return listConcat(args)
	}
	return eachMany(func(f *Frame, texts []string) string { return f.join(texts, 0, "") }, repeated(types.String, len(args))...).seesNulls(), nil
}

func concatSeparated(args []Argument) (*Call, error) {
	if len(args) < 2 {
		return nil, nil
	}
	return eachMany(func(f *Frame, texts []string) string {
		if f.args[0].IsNull(f.row) {
			f.null()
		}
		return f.join(texts, 1, texts[0])
	}, repeated(types.String, len(args))...).seesNulls(), nil
}

// join joins the arguments from first on that are not NULL.
func (f *Frame) join(args []string, first int, separator string) string {
	text, between := f.text[:0], ""
	for i := first; i < len(args); i++ {
		if f.args[i].IsNull(f.row) {
			continue
		}
		if !f.mayBuild(len(text) + len(between) + len(args[i])) {
			return ""
		}
		text, between = append(append(text, between...), args[i]...), separator
	}
	return f.keep(text)
}

func trimming(byTest func(string, func(rune) bool) string, bySet func(s, set string) string) resolver {
	isSpace := func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }
	return overloads(pure1(func(s string) string { return byTest(s, isSpace) }).shortened(0), pure2(bySet).shortened(0))
}

var errNoFill = fault.New(fault.BadValue, "there is nothing to fill with")

func padding(onLeft bool) resolver {
	return overloads(each3(func(f *Frame, s string, n int64, fill string) string {
		missing := max(n, 0) - characters(s)
		if missing <= 0 {
			return s[:skip(s, n)]
		}
		if !f.failUnless(characters(fill) > 0, errNoFill) || !f.failUnless(n <= types.MaxValueBytes, errTooLong) {
			return ""
		}
		each := characters(fill)
		text, ok := f.newText(len(s) + int(missing/each)*len(fill) + len(fill[:skip(fill, missing%each)]))
		if !ok {
			return ""
		}
		if text = text[:0]; !onLeft {
			text, s = append(text, s...), ""
		}
		for ; missing > 0; missing -= each {
			text = append(text, fill[:skip(fill, missing)]...)
		}
		return vector.AsString(append(text, s...))
	}).fallible())
}

func replace(f *Frame, s, old, with string) string {
	i := strings.Index(s, old)
	if i < 0 || old == "" {
		return s
	}
	text := f.text[:0]
	for ; i >= 0; i = strings.Index(s, old) {
		if !f.mayBuild(len(text) + i + len(with)) {
			return ""
		}
		text, s = append(append(text, s[:i]...), with...), s[i+len(old):]
	}
	return f.keep(append(text, s...))
}

func translate(f *Frame, s, from, to string) string {
	text := f.text[:0]
	for _, r := range s {
		if i := strings.IndexRune(from, r); i < 0 {
			text = utf8.AppendRune(text, r)
		} else {
			text = append(text, substring(to, characters(from[:i])+1, 1)...)
		}
	}
	return f.keep(text)
}

func repeat(f *Frame, s string, n int64) string {
	if n <= 0 || s == "" || !f.failUnless(n <= int64(types.MaxValueBytes/len(s)), errTooLong) {
		return ""
	}
	text, _ := f.newText(len(s) * int(n))
	for filled := copy(text, s); filled < len(text); filled *= 2 {
		copy(text[filled:], text[:filled])
	}
	return vector.AsString(text)
}

func reverse(f *Frame, s string) string {
	text := f.text[:0]
	if characters(s) == int64(len(s)) {
		text = append(text, s...)
		slices.Reverse(text)
		return f.keep(text)
	}
	for start, end := len(s), len(s); start > 0; {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if start -= size; start == 0 || r < utf8.RuneSelf || !unicode.IsMark(r) {
			text, end = append(text, s[start:end]...), start
		}
	}
	return f.keep(text)
}

func splitPart(_ *Frame, s, separator string, n int64) string {
	if separator == "" {
		return substring(s, n, 1)
	}
	if n < 0 {
		n += int64(strings.Count(s, separator)) + 2
	}
	for found := true; found && n > 0; n-- {
		var part string
		if part, s, found = strings.Cut(s, separator); n == 1 {
			return part
		}
	}
	return ""
}

func codePoint(ofNothing int64) resolver {
	return overloads(pure1(func(s string) int64 {
		if s == "" {
			return ofNothing
		}
		r, _ := utf8.DecodeRuneInString(s)
		return int64(r)
	}).typed(types.Int32).between(ofNothing, unicode.MaxRune))
}

func stripAccents(s string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(s)))
}

func levenshtein() *Call {
	var distances []int // from the bytes of a so far to each prefix of b
	return pure2(func(a, b string) int64 {
		distances = vector.Resize(distances, len(b)+1)
		return int64(EditDistance(a, b, distances))
	})
}

// EditDistance counts the bytes to insert, remove or change to turn a into b.
// row is scratch, longer than b.
func EditDistance(a, b string, row []int) int {
	for j := range len(b) + 1 {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

var errLengths = fault.New(fault.BadValue, "their lengths differ")

func hamming(f *Frame, a, b string) (n int64) {
	if f.failUnless(len(a) == len(b), errLengths) {
		for i := range len(a) {
			if a[i] != b[i] {
				n++
			}
		}
	}
	return n
}
