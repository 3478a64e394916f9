package series_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"mcstudy/series"
)

// total is a sink that adds up each series.
type total []float64

func (t total) Write(b series.Block) error {
	for i := range b.Len() {
		for k, x := range b.Row(i) {
			t[k] += x
		}
	}
	return nil
}

func ExampleTable_Copy() {
	table, err := series.NewTable([]string{"x", "y"},
		series.Block{Width: 2, Values: []float64{1, 10, 2, 20}},
		series.Block{Width: 2, Values: []float64{3, 30}})
	if err != nil {
		log.Fatal(err)
	}
	sum := make(total, 2)
	if err := table.Copy(sum); err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Len(), "increments add up to", sum)
	// Output: 3 increments add up to [6 60]
}

func TestRowsAreNumberedAcrossBlocks(t *testing.T) {
	var blocks []series.Block
	rows := 0
	for _, length := range []int{0, 3, 0, 0, 1, 2, 0} {
		b := series.Block{Width: 2}
		for range length {
			b.Values = append(b.Values, float64(rows), -float64(rows))
			rows++
		}
		blocks = append(blocks, b)
	}
	table, err := series.NewTable([]string{"x", "y"}, blocks...)
	if err != nil {
		t.Fatal(err)
	}
	if shape := table.Shape(3); shape != (series.Shape{Width: 2, N: 6, T: 3}) || shape.Step() != 0.5 {
		t.Errorf("the shape is %+v", shape)
	}
	if table.Start(5) != 4 {
		t.Errorf("block 5 starts at row %d, want 4", table.Start(5))
	}
	for i := range rows {
		if got := table.Row(i); !slices.Equal(got, []float64{float64(i), -float64(i)}) {
			t.Errorf("row %d is %v", i, got)
		}
	}
}

type failingSink struct{ calls int }

var errFull = errors.New("full")

func (s *failingSink) Write(series.Block) error {
	s.calls++
	return errFull
}

func TestCopyStopsAtAnError(t *testing.T) {
	b := series.Block{Width: 1, Values: []float64{1}}
	table, err := series.NewTable([]string{"x"}, b, b)
	if err != nil {
		t.Fatal(err)
	}
	var sink failingSink
	if err := table.Copy(&sink); !errors.Is(err, errFull) || sink.calls != 1 {
		t.Errorf("got %v after %d calls", err, sink.calls)
	}
}

func TestErrors(t *testing.T) {
	table := func(b series.Block, names ...string) error {
		_, err := series.NewTable(names, b)
		return err
	}
	for want, err := range map[string]error{
		"at least one series": table(series.Block{}),
		"has 2 series, but 1": table(series.Block{Width: 2}, "x"),
		"not whole rows":      table(series.Block{Width: 2, Values: []float64{1}}, "x", "y"),
		"says of 0 whether":   table(series.Block{Width: 1, Values: []float64{1}, Jumped: []bool{}}, "x"),
		"there are 0 series":  series.Shape{N: 1, T: 1}.Validate(),
		"n is 0":              series.Shape{Width: 1, T: 1}.Validate(),
		"T is 0":              series.Shape{Width: 1, N: 1}.Validate(),
		"T is +Inf":           series.Shape{Width: 1, N: 1, T: math.Inf(1)}.Validate(),
		"T is NaN":            series.Shape{Width: 1, N: 1, T: math.NaN()}.Validate(),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
