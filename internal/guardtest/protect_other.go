//go:build !unix

package guardtest

import "testing"

// newRegion gives plain memory, since there is no mprotect.
func newRegion(testing.TB) []byte { return make([]byte, RegionBytes) }
