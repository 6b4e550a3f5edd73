package files

import (
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/vector"
)

// A writer holds several copies of a batch, so one gets at most this part of the budget.
const batchShare = 64

// inPieces cuts batches for a writer whose memory is short.
type inPieces struct {
	format.Writer
	mostBytes int
	piece     vector.Batch
}

func (w *inPieces) Write(b *vector.Batch) error {
	for piece := range w.piece.Pieces(b, w.mostBytes) {
		if err := w.Writer.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
