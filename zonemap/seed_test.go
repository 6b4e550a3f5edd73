package zonemap

import "flag"

// Properties draw the same cases on every run, unless -rapid.seed asks for others.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
