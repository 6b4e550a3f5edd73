package format

import (
	"errors"
	"strings"
	"testing"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
)

func TestGaugeNamesTheMemoryOfAllColumns(t *testing.T) {
	budget := memory.NewBudget(24e6)
	defer budget.Close()
	account := budget.NewAccount("test")
	defer account.Close()
	err := account.Reserve(4e6)
	gauge, done := NewGauge(account, 1000), -1
	for ; err == nil; done++ {
		err = account.Reserve(500e3)
	}
	err = gauge.Explain(err, done)
	if !errors.Is(err, fault.OutOfMemory) || !strings.HasSuffix(err.Error(), "these 1,000 need a budget of at least 504 MB") {
		t.Errorf("got %v", err)
	}
}
