package format

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
)

// Gauge watches a reader take memory for one column after another. Where that
// runs out, what the next column lacks says little about what all of them need.
type Gauge struct {
	budget     *memory.Budget
	columns    int
	startBytes int64
}

// NewGauge precedes the first column. Of only a few columns, it watches nothing.
func NewGauge(account *memory.Account, columns int) Gauge {
	const fewColumns = 32
	if columns <= fewColumns {
		return Gauge{}
	}
	return Gauge{account.Budget(), columns, account.Budget().Held()}
}

// Explain adds the memory needed to a refusal that came after so many columns. That
// is a floor, since readers and writers take more where the budget is larger.
func (g Gauge) Explain(err error, done int) error {
	if g.budget == nil || !errors.Is(err, fault.OutOfMemory) {
		return err
	}
	eachBytes := max(g.budget.Limit()-g.startBytes, 0) / int64(max(done, 1))
	return fmt.Errorf("%w, or read fewer columns: these %s need a budget of at least %s", err,
		humanize.Comma(int64(g.columns)), humanize.Bytes(uint64(g.startBytes+eachBytes*int64(g.columns))))
}
