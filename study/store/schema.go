package store

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// The columns besides the axes and the values.
const (
	replicateColumn = "replicate"
	modelColumn     = "model"
	statusColumn    = "status"
	estimatesColumn = "estimates"
	seColumn        = "se"
	dataColumn      = "data"
	keyColumn       = "key"
)

var (
	fitColumns  = []string{replicateColumn, modelColumn, statusColumn, estimatesColumn, seColumn, keyColumn}
	dataColumns = []string{replicateColumn, dataColumn, keyColumn}
)

// IsColumn reports whether every file of fits has a column of this name.
func IsColumn(name string) bool {
	return slices.Contains(fitColumns, name)
}

// listColumns returns the names of the columns that hold lists.
func (h *fileHeader) listColumns() []string {
	if h.Data {
		return []string{dataColumn}
	}
	return []string{estimatesColumn, seColumn}
}

// columnNames returns the names under which format 2 stores the axes and the
// values. DuckDB ignores case, so of two names that differ only in case, one
// gets underscores appended. The fixed columns have the first claim to a name,
// then the values, then the axes in order.
func (h *fileHeader) columnNames() (axes, values []string) {
	fixed := fitColumns
	if h.Data {
		fixed = dataColumns
	}
	names := slices.Concat(fixed, h.Values, h.Axes)
	for i, name := range names {
		if !containsFold(names[:i], name) {
			continue
		}
		for containsFold(names, name) {
			name += "_"
		}
		names[i] = name
	}
	names = names[len(fixed):]
	return names[len(h.Values):], names[:len(h.Values)]
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// A columnType is what a column holds. Of the scalar types, each can represent
// the values of those before it.
type columnType int

const (
	integerType columnType = iota
	numberType
	textType
	listType // of numbers
)

// A column is the name and type of one column of a file.
type column struct {
	name string
	typ  columnType
}

// columns returns the columns of a file that holds the given series. An axis is
// text if any of its levels is a word.
func (h *fileHeader) columns(series []*Series) []column {
	axes, values := h.columnNames()
	var columns []column
	for a, name := range axes {
		typ := numberType
		if slices.ContainsFunc(series, func(s *Series) bool { return s.Levels[a].Word != "" }) {
			typ = textType
		}
		columns = append(columns, column{name, typ})
	}
	columns = append(columns, column{replicateColumn, integerType})
	if !h.Data {
		columns = append(columns, column{modelColumn, textType}, column{statusColumn, textType})
	}
	for _, name := range values {
		columns = append(columns, column{name, numberType})
	}
	for _, name := range h.listColumns() {
		columns = append(columns, column{name, listType})
	}
	return append(columns, column{keyColumn, textType})
}

// columnsOf returns the columns of a file's schema.
func columnsOf(schema *parquet.Schema) []column {
	var columns []column
	for _, field := range schema.Fields() {
		typ := numberType
		switch {
		case !field.Leaf():
			typ = listType
		case field.Type().Kind() == parquet.ByteArray:
			typ = textType
		case field.Type().Kind() == parquet.Int32:
			typ = integerType
		}
		columns = append(columns, column{field.Name(), typ})
	}
	return columns
}

// node returns the Parquet type of a column that has no nulls, except within lists.
func (t columnType) node() parquet.Node {
	switch t {
	case integerType:
		return parquet.Encoded(parquet.Leaf(parquet.Int32Type), &parquet.DeltaBinaryPacked)
	case textType:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case listType:
		return parquet.List(parquet.Optional(numberType.node()))
	}
	return parquet.Leaf(parquet.DoubleType)
}

// newSchema returns a schema with the columns in order, and with the Parquet
// type that node gives for each index.
func newSchema(columns []column, node func(i int) parquet.Node) *parquet.Schema {
	group := orderedGroup{Group: parquet.Group{}, position: map[string]int{}}
	for i, c := range columns {
		group.Group[c.name] = node(i)
		group.position[c.name] = i
	}
	return parquet.NewSchema("replicates", group)
}

// An orderedGroup is a group whose fields are in a given order, where those of
// a parquet.Group are in alphabetical order.
type orderedGroup struct {
	parquet.Group
	position map[string]int
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return g.position[a.Name()] - g.position[b.Name()] })
	return fields
}
