package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Format is the version of the files that this package writes, and the newest
// that it reads.
const Format = 1

// The keys of a file's metadata.
const (
	formatKey   = "mcstudy.format"
	contentsKey = "mcstudy.contents"
	checksumKey = "mcstudy.checksum"
)

// A Header says what all rows of a study have in common.
type Header struct {
	Kind   string `json:"kind"`
	Stream int    `json:"stream_version"`
	Fitter int    `json:"fitter_version"`
	Seed   uint64 `json:"seed"`

	Axes   []string `json:"axes"`   // the names of the design columns
	Values []string `json:"values"` // the names of the numbers that lead each row
}

// A Series is the fits of one model in one cell. Only its Key identifies it;
// the rest is for those who read the files.
type Series struct {
	Key        string
	Levels     []Level // by axis
	Model      string
	Parameters []string
	Definition []string // JSON texts of what determines the rows
}

// A Level is one value of an axis: a word if Word is set, otherwise a number.
type Level struct {
	Number float64
	Word   string
}

// A Row is one replicate of a series.
type Row struct {
	Replicate int
	Status    string

	// Numbers holds the header's values, then an estimate of each parameter,
	// then their standard errors.
	Numbers []float64
}

// contents is a file's description of itself.
type contents struct {
	Header

	// Definitions holds each distinct definition and list of parameters once.
	// A series refers to them by index.
	Definitions []json.RawMessage `json:"definitions"`
	Parameters  [][]string        `json:"parameters"`
	Series      []seriesEntry     `json:"series"`

	// Runs lists the rows of each row group in order, as a series' index and
	// a first and a last replicate.
	Runs [][][3]int `json:"runs"`
}

type seriesEntry struct {
	Key        string `json:"key"`
	Parameters int    `json:"parameters"`
	Definition []int  `json:"definition"`
}

// The columns besides the axes and the values.
const (
	replicateColumn = "replicate"
	modelColumn     = "model"
	statusColumn    = "status"
	estimatesColumn = "estimates"
	seColumn        = "se"
	keyColumn       = "key"
)

// IsColumn reports whether every file has a column of this name.
func IsColumn(name string) bool {
	return slices.Contains([]string{replicateColumn, modelColumn, statusColumn, estimatesColumn, seColumn, keyColumn}, name)
}

// orderedGroup is a group whose fields keep the order in which they were added.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g *orderedGroup) add(name string, node parquet.Node) {
	g.Group[name], g.order = node, append(g.order, name)
}

func (g *orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name()) })
	return fields
}

// schema returns the columns for series whose levels are like those given.
func (h *Header) schema(levels []Level) (*parquet.Schema, error) {
	number := parquet.Leaf(parquet.DoubleType)
	text := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	g := &orderedGroup{Group: parquet.Group{}}
	for a, name := range h.Axes {
		if levels[a].Word != "" {
			g.add(name, text)
		} else {
			g.add(name, parquet.Encoded(number, &parquet.RLEDictionary))
		}
	}
	g.add(replicateColumn, parquet.Encoded(parquet.Leaf(parquet.Int32Type), &parquet.DeltaBinaryPacked))
	g.add(modelColumn, text)
	g.add(statusColumn, text)
	for _, name := range h.Values {
		g.add(name, number)
	}
	g.add(estimatesColumn, parquet.List(number))
	g.add(seColumn, parquet.List(number))
	g.add(keyColumn, text)
	if len(g.Group) != len(g.order) {
		return nil, fmt.Errorf("store: the columns %q do not all have different names", g.order)
	}
	return parquet.NewSchema("replicates", g), nil
}

// Parquet checks its pages but not its footer, so a file carries two checksums
// of its own: of its contents' text, and of all its bytes with the second one
// set to zeros.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

const unsealed = "00000000"

func checksum(data ...[]byte) string {
	var sum uint32
	for _, d := range data {
		sum = crc32.Update(sum, castagnoli, d)
	}
	return fmt.Sprintf("%08x", sum)
}

// sealOf finds in a file the checksum of all its bytes, which follows that of
// its contents. It returns that part of the file and what it ought to hold.
func sealOf(file []byte, contentsSum string) (field []byte, want string) {
	at := bytes.LastIndex(file, []byte(contentsSum+"-"))
	start := at + len(contentsSum) + 1
	end := start + len(unsealed)
	if at < 0 || end > len(file) {
		return nil, unsealed
	}
	return file[start:end], checksum(file[:start], []byte(unsealed), file[end:])
}
