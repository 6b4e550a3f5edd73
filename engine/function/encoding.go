package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

var (
	errEncoding = fault.New(fault.BadValue, "it is not in that encoding")
	errNotUTF8  = fault.New(fault.BadValue, "the bytes are not UTF-8")
)

func encodingFunctions() []definition {
	return []definition{
		{"hash", "value, ...", "A 64-bit hash. It is not DuckDB's, and may change between releases.", hash},
		{"md5", "text", "The MD5 digest, in hexadecimal.", ofBytes(func(dst, b []byte) []byte {
			sum := md5.Sum(b)
			return hex.AppendEncode(dst, sum[:])
		})},
		{"sha1", "text", "The SHA-1 digest.", ofBytes(func(dst, b []byte) []byte {
			sum := sha1.Sum(b)
			return hex.AppendEncode(dst, sum[:])
		})},
		{"sha256", "text", "The SHA-256 digest.", ofBytes(func(dst, b []byte) []byte {
			sum := sha256.Sum256(b)
			return hex.AppendEncode(dst, sum[:])
		})},
		{"hex to_hex", "value", "An integer, or the bytes of a string, in hexadecimal.", either(
			ofBytes(func(dst, b []byte) []byte { return fmt.Appendf(dst, "%X", b) }),
			inDigits("%X", "%X%016X"))},
		{"bin to_binary", "n", "An integer in binary.", inDigits("%b", "%b%064b")},
		{"unhex from_hex", "text", "The blob that hexadecimal digits spell.", toBytes(func(dst, digits []byte) ([]byte, error) {
			if len(digits)%2 != 0 {
				digits = append([]byte{'0'}, digits...)
			}
			return hex.AppendDecode(dst, digits)
		})},
		{"to_base64 base64", "blob", "In base 64.", ofBytes(base64.StdEncoding.AppendEncode)},
		{"from_base64", "text", "The blob that base 64 spells.", toBytes(base64.StdEncoding.AppendDecode)},
		{"encode", "text", "Its bytes, as a blob.", overloads(relabel(types.String, types.Binary))},
		{"decode", "blob", "The text that its bytes are in UTF-8.", overloads(each1(func(f *Frame, s string) string {
			f.failUnless(utf8.ValidString(s), errNotUTF8)
			return s
		}).typed(types.String, types.Binary).fallible())},
		{"url_encode", "text", "With `%` escapes.", overloads(pure1(func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }))},
		{"url_decode", "text", "Without them.", overloads(each1(urlDecode).fallible())},
	}
}

// ofBytes resolves a function that appends text for a string or a blob.
func ofBytes(fn func(dst, b []byte) []byte) resolver {
	row := func(f *Frame, s string) string { return f.keep(fn(f.text[:0], vector.AsBytes(s))) }
	return overloads(each1(row), each1(row).typed(types.String, types.Binary))
}

// toBytes resolves a function that appends the blob that a text spells.
func toBytes(fn func(dst, text []byte) ([]byte, error)) resolver {
	return overloads(each1(func(f *Frame, s string) string {
		blob, err := fn(f.text[:0], vector.AsBytes(s))
		f.failUnless(err == nil, errEncoding)
		return f.keep(blob)
	}).typed(types.Binary).fallible())
}

// urlDecode leaves alone a % that begins no escape.
func urlDecode(f *Frame, s string) string {
	text := f.text[:0]
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.AppendDecode(text, vector.AsBytes(s[i+1:i+3])); err == nil {
				text, i = decoded, i+2
				continue
			}
		}
		text = append(text, s[i])
	}
	f.failUnless(utf8.Valid(text), errNotUTF8)
	return f.keep(text)
}

func hash(args []Argument) (*Call, error) {
	if len(args) == 0 {
		return nil, nil
	}
	return rowWise(func(f *Frame) {
		out, rows := results[types.Int128](f), f.rows()
		for i, arg := range f.args {
			var hashRow func(row uint32, seed uint64) uint64
			switch arg.Type.Class() {
			case types.Exact:
				in := read[types.Int128](f, i)
				hashRow = func(row uint32, seed uint64) uint64 { return hashExact(in.at(row), seed) }
			case types.Text:
				in := read[string](f, i)
				hashRow = func(row uint32, seed uint64) uint64 { return xxh3.HashStringSeed(in.at(row), seed) }
			default:
				hashRow = func(row uint32, seed uint64) uint64 { return hashValue(arg.Value(int(row)), seed) }
			}
			for _, row := range rows {
				if seed := &out[row].Lo; arg.IsNull(int(row)) {
					*seed = hashValue(types.Value{}, *seed)
				} else {
					*seed = hashRow(row, *seed)
				}
			}
		}
		f.finish()
	}, types.Uint64, typesOf(args)...).seesNulls(), nil
}

func hashExact(n types.Int128, seed uint64) uint64 {
	return kernels.HashOne(n.Int64(), kernels.HashOne(n.Hi+1, seed))
}

func hashValue(v types.Value, seed uint64) uint64 {
	switch class := v.Type.Class(); {
	case !v.Valid:
		return hashExact(types.MinInt128, seed)
	case class == types.Exact:
		return hashExact(v.Int, seed)
	case class == types.Float:
		return hashExact(types.Wide(types.FloatKey(v.Float)), seed)
	case class == types.Text:
		return xxh3.HashStringSeed(v.Text, seed)
	}
	for _, item := range v.Items {
		seed = hashValue(item, seed)
	}
	return hashExact(types.Wide(int64(len(v.Items))), seed)
}

// inDigits spells an integer's bits, by a format for one word and a format for two.
func inDigits(oneWord, twoWords string) resolver {
	return overloads(
		each1(func(f *Frame, n int64) string { return f.keep(fmt.Appendf(f.text[:0], oneWord, uint64(n))) }),
		each1(func(f *Frame, n types.Int128) string {
			if n.Hi == 0 {
				return f.keep(fmt.Appendf(f.text[:0], oneWord, n.Lo))
			}
			return f.keep(fmt.Appendf(f.text[:0], twoWords, uint64(n.Hi), n.Lo))
		}))
}
