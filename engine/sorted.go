package engine

import (
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/sql"
)

// sorted is q in the order of keys, if there are any.
func sorted(q Query, keys []sql.Order) Query {
	if keys == nil {
		return q
	}
	return sorting{q, keys}
}

type sorting struct {
	input Query
	keys  []sql.Order
}

const inputName = "input"

func (s sorting) Bind(r *Run) (bind.Relation, error) {
	q := sql.SelectAll(&sql.TableName{Name: sql.Ident{Name: inputName}})
	q.OrderBy = s.keys
	return bind.Query(q, bind.Env{Catalog: inputCatalog{catalog{r}, s.input}})
}

// inputCatalog holds only one table.
type inputCatalog struct {
	catalog
	input Query
}

func (inputCatalog) Names() []string { return []string{inputName} }

func (c inputCatalog) Table(string) (bind.Source, error) {
	bound, err := c.input.Bind(c.Run)
	return bind.Source{Bound: &bound}, err
}
