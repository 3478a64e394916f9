package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"sync"

	"github.com/parquet-go/parquet-go"
)

// cachedGroups is how many row groups stay decoded. A study reads in about the
// order in which it wrote, so it needs one for each earlier run that it draws on.
const cachedGroups = 24

// Spans returns the stored replicates of a series.
func (s *Store) Spans(key string) Spans {
	if series := s.series[key]; series != nil {
		return series.spans
	}
	return nil
}

// Read calls visit for each stored row of a series within a span, in order. A
// row's numbers are valid only during the call.
func (s *Store) Read(key string, within Span, visit func(Row)) error {
	series := s.series[key]
	if series == nil {
		return nil
	}
	var numbers []float64
	first := sort.Search(len(series.runs), func(i int) bool { return series.runs[i].Last >= within.First })
	for _, r := range series.runs[first:] {
		if r.First > within.Last {
			break
		}
		d, err := s.cache.get(r.group)
		if err != nil {
			return fmt.Errorf("reading %s: %w", r.group.path, err)
		}
		for r = r.from(within.First); r.First <= min(r.Last, within.Last); r = r.from(r.First + 1) {
			numbers = numbers[:0]
			for _, column := range d.values {
				numbers = append(numbers, column[r.row])
			}
			numbers = append(append(numbers, d.estimates[r.number:][:r.q]...), d.se[r.number:][:r.q]...)
			visit(Row{r.First, d.statuses[r.row], numbers})
		}
	}
	return nil
}

// A rowGroup is the place and size of one row group.
type rowGroup struct {
	path          string
	index         int
	values        []string
	rows, numbers int // numbers counts the estimates
}

// decoded holds the columns of a row group that are not in its file's contents.
type decoded struct {
	statuses      []string
	values        [][]float64
	estimates, se []float64
}

// A cache holds the row groups that were used last.
type cache struct {
	mu      sync.Mutex
	entries []cached // the most recent last
}

type cached struct {
	group  *rowGroup
	decode func() (*decoded, error)
}

func (c *cache) get(g *rowGroup) (*decoded, error) {
	c.mu.Lock()
	var e cached
	if i := slices.IndexFunc(c.entries, func(e cached) bool { return e.group == g }); i >= 0 {
		e = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	} else {
		e = cached{g, sync.OnceValues(g.decode)}
		c.entries = slices.Delete(c.entries, 0, len(c.entries)/cachedGroups)
	}
	c.entries = append(c.entries, e)
	c.mu.Unlock()
	return e.decode()
}

var errShape = errors.New("its columns do not match its list of contents")

func (g *rowGroup) decode() (*decoded, error) {
	f, err := os.Open(g.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	file, err := openParquet(f, size)
	if err != nil {
		return nil, err
	}
	if g.index >= len(file.RowGroups()) {
		return nil, errShape
	}
	c := columnReader{group: file.RowGroups()[g.index]}
	d := &decoded{
		statuses:  c.texts(g.rows, statusColumn),
		estimates: c.doubles(g.numbers, estimatesColumn, "list", "element"),
		se:        c.doubles(g.numbers, seColumn, "list", "element"),
	}
	for _, name := range g.values {
		d.values = append(d.values, c.doubles(g.rows, name))
	}
	return d, c.err
}

// A columnReader reads whole columns of a row group. Its first error sticks.
type columnReader struct {
	group parquet.RowGroup
	err   error
}

func (c *columnReader) check(ok bool) bool {
	if !ok && c.err == nil {
		c.err = errShape
	}
	return c.err == nil
}

func (c *columnReader) pages(path []string, visit func(parquet.Page)) {
	leaf, ok := c.group.Schema().Lookup(path...)
	if !c.check(ok) {
		return
	}
	pages := c.group.ColumnChunks()[leaf.ColumnIndex].Pages()
	defer pages.Close()
	for c.err == nil {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return
		}
		if c.err = err; err == nil {
			visit(page)
			parquet.Release(page)
		}
	}
}

func (c *columnReader) doubles(n int, path ...string) []float64 {
	column := make([]float64, 0, n)
	c.pages(path, func(page parquet.Page) {
		if data := page.Data(); c.check(page.Dictionary() == nil && page.Type().Kind() == parquet.Double) {
			column = append(column, data.Double()...)
		}
	})
	c.check(len(column) == n)
	return column
}

func (c *columnReader) texts(n int, path ...string) []string {
	column := make([]string, 0, n)
	c.pages(path, func(page parquet.Page) {
		dictionary := page.Dictionary()
		if !c.check(dictionary != nil) {
			return
		}
		words := make([]string, dictionary.Len())
		for i := range words {
			words[i] = dictionary.Index(int32(i)).String()
		}
		data := page.Data()
		for _, i := range data.Int32() {
			column = append(column, words[i])
		}
	})
	c.check(len(column) == n)
	return column
}
