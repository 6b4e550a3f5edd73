package kernels

import "os"

// The levels, in rising order. The generator numbers them alike.
const (
	levelNone = iota
	levelAVX2
	levelAVX512
)

var levelNames = [...]string{"none", "avx2", "avx512"}

// level is read by the assembly on each call.
var level = chooseLevel(supportedLevel(), os.Getenv("COLPACK_SIMD"))

// chooseLevel lets a name lower the supported level, but never raise it.
func chooseLevel(supported int, name string) int {
	for lower := range supported {
		if levelNames[lower] == name {
			return lower
		}
	}
	return supported
}

// Level names the instructions in use: "avx512", "avx2" or "none". It is the
// best that the CPU has, unless the variable COLPACK_SIMD names a lower one.
func Level() string { return levelNames[level] }
