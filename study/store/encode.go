package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// An entry is a row that waits to be written.
type entry struct {
	series *Series
	Row
}

// An encoder turns groups of entries into one file.
type encoder struct {
	contents
	series      map[*Series]int
	definitions map[string]int
	parameters  map[string]int // by the names, joined

	w      *parquet.GenericWriter[any] // The columns are known only at run time.
	values []parquet.Value
}

// encode writes a file with a row group for each group, which it sorts.
func encode(out *bytes.Buffer, h *Header, groups [][]entry) error {
	schema, err := h.schema(groups[0][0].series.Levels)
	if err != nil {
		return err
	}
	e := &encoder{
		contents: contents{Header: *h},
		series:   map[*Series]int{}, definitions: map[string]int{}, parameters: map[string]int{},
		w: parquet.NewGenericWriter[any](out, schema, parquet.DataPageStatistics(false),
			parquet.SkipPageBounds(estimatesColumn, "list", "element"), parquet.SkipPageBounds(seColumn, "list", "element")),
	}
	for _, group := range groups {
		e.index(group)
		if err := cmp.Or(e.columns(group), e.w.Flush()); err != nil {
			return err
		}
	}
	text, err := json.Marshal(&e.contents)
	if err != nil {
		return err
	}
	sum := checksum(text)
	e.w.SetKeyValueMetadata(formatKey, strconv.Itoa(Format))
	e.w.SetKeyValueMetadata(contentsKey, string(text))
	e.w.SetKeyValueMetadata(checksumKey, sum+"-"+unsealed)
	if err := e.w.Close(); err != nil {
		return err
	}
	field, seal := sealOf(out.Bytes(), sum)
	copy(field, seal)
	return nil
}

// index sorts a group by series and replicate, and adds it to the contents.
func (e *encoder) index(group []entry) {
	for _, en := range group {
		e.describe(en.series)
	}
	slices.SortFunc(group, func(a, b entry) int {
		if a.series != b.series {
			return e.series[a.series] - e.series[b.series]
		}
		return a.Replicate - b.Replicate
	})
	var runs [][3]int
	for i, en := range group {
		if i > 0 && group[i-1].series == en.series && group[i-1].Replicate+1 == en.Replicate {
			runs[len(runs)-1][2]++
		} else {
			runs = append(runs, [3]int{e.series[en.series], en.Replicate, en.Replicate})
		}
	}
	e.Runs = append(e.Runs, runs)
}

func (e *encoder) describe(s *Series) {
	if _, ok := e.series[s]; ok {
		return
	}
	e.series[s] = len(e.Series)
	described := seriesEntry{Key: s.Key, Parameters: intern(e.parameters, strings.Join(s.Parameters, "\n"), &e.Parameters, s.Parameters)}
	for _, d := range s.Definition {
		if _, ok := e.definitions[d]; !ok { // Spare the copy of a long text.
			intern(e.definitions, d, &e.Definitions, json.RawMessage(d))
		}
		described.Definition = append(described.Definition, e.definitions[d])
	}
	e.Series = append(e.Series, described)
}

// intern returns the index in list of the item with the given name, which it
// appends if the name is new.
func intern[T any](index map[string]int, name string, list *[]T, item T) int {
	if _, ok := index[name]; !ok {
		index[name], *list = len(*list), append(*list, item)
	}
	return index[name]
}

// columns writes a group, column by column in the order of the schema.
func (e *encoder) columns(group []entry) error {
	var err error
	column := 0
	write := func(add func(en *entry)) {
		w := e.w.ColumnWriters()[column]
		for part := range slices.Chunk(group, 64) { // A few rows stay in the cache.
			e.values = e.values[:0]
			for i := range part {
				add(&part[i])
			}
			if _, failed := w.WriteRowValues(e.values); failed != nil {
				err = failed
			}
		}
		column++
	}
	scalar := func(value func(en *entry) parquet.Value) {
		write(func(en *entry) { e.values = append(e.values, value(en).Level(0, 0, column)) })
	}
	text := func(s string) parquet.Value { return parquet.ValueOf(s) }

	for a := range e.Axes {
		scalar(func(en *entry) parquet.Value {
			if l := en.series.Levels[a]; l.Word == "" {
				return parquet.DoubleValue(l.Number)
			}
			return text(en.series.Levels[a].Word)
		})
	}
	scalar(func(en *entry) parquet.Value { return parquet.Int32Value(int32(en.Replicate)) })
	scalar(func(en *entry) parquet.Value { return text(en.series.Model) })
	scalar(func(en *entry) parquet.Value { return text(en.Status) })
	for j := range e.Values {
		scalar(func(en *entry) parquet.Value { return parquet.DoubleValue(en.Numbers[j]) })
	}
	for half := range 2 { // the estimates, then their standard errors
		write(func(en *entry) {
			q := len(en.series.Parameters)
			if q == 0 {
				e.values = append(e.values, parquet.NullValue().Level(0, 0, column))
			}
			for j, x := range en.Numbers[len(e.Values)+half*q:][:q] {
				e.values = append(e.values, parquet.DoubleValue(x).Level(min(j, 1), 1, column))
			}
		})
	}
	scalar(func(en *entry) parquet.Value { return text(en.series.Key) })
	return err
}
