package colpack_test

import (
	"io"
	"testing"

	"github.com/colpack/colpack"
)

func TestConstantColumnsAreWrittenInLittleMemory(t *testing.T) {
	db := openDB(t, colpack.Options{Memory: 64 * colpack.MB})
	written, err := db.SQL("select i, 'the same', 1 from range(20000) r(i)").WriteTo(t.Context(), io.Discard)
	if err != nil || written.Rows != 20000 {
		t.Errorf("wrote %d rows, with the error %v", written.Rows, err)
	}
}
