package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"
)

const extension = ".parquet"

// A Store is the rows that a folder held when it was opened.
type Store struct {
	// Damaged lists the files that were left out. They are still in place.
	Damaged []Damage

	series map[string]*stored
	cache  cache
}

// A Damage is a file that cannot be trusted, and why.
type Damage struct {
	Path  string
	Cause error
}

// stored is where the rows of one series are.
type stored struct {
	spans Spans
	runs  []run // in order, without overlap
}

// A run is consecutive replicates of a series, in one row group.
type run struct {
	Span
	group  *rowGroup
	q      int // parameters
	row    int // the first one's place in the group
	number int // and that of its first estimate
}

// A keyedRun is a run that has yet to join its series.
type keyedRun struct {
	key string
	run
}

// Open indexes the rows in dir and its subfolders that wanted accepts, and
// verifies each file that holds any. A folder that does not exist is empty. A
// file in a newer format is an error.
func Open(ctx context.Context, dir string, wanted func(key string, s Span) bool) (*Store, error) {
	paths, err := list(dir)
	if err != nil {
		return nil, err
	}
	runs, damage := make([][]keyedRun, len(paths)), make([]error, len(paths))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i, path := range paths {
		g.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				runs[i], damage[i], err = scan(path, wanted)
			}
			if errors.Is(err, fs.ErrNotExist) { // Another process has set it aside.
				return nil
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	s := &Store{series: map[string]*stored{}}
	for i, path := range paths {
		if damage[i] != nil {
			s.Damaged = append(s.Damaged, Damage{path, damage[i]})
		}
		for _, r := range runs[i] {
			if s.series[r.key] == nil {
				s.series[r.key] = &stored{}
			}
			s.series[r.key].runs = append(s.series[r.key].runs, r.run)
		}
	}
	for _, series := range s.series {
		series.merge()
	}
	return s, nil
}

// list returns the store's files in order. Hidden ones are still being written.
func list(dir string) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && d.IsDir() && strings.HasPrefix(d.Name(), "."):
			return fs.SkipDir
		case !d.IsDir() && strings.HasSuffix(name, extension) && !strings.HasPrefix(d.Name(), "."):
			paths = append(paths, filepath.Join(dir, name))
		}
		return nil
	})
	if err != nil && (paths != nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	return paths, nil
}

// merge orders the runs and trims those that repeat replicates.
func (s *stored) merge() {
	slices.SortStableFunc(s.runs, func(a, b run) int { return cmp.Compare(a.First, b.First) })
	distinct, last := s.runs[:0], 0
	for _, r := range s.runs {
		if r.Last > last {
			distinct = append(distinct, r.from(last+1))
			s.spans, last = s.spans.with(r.from(last+1).Span), r.Last
		}
	}
	s.runs = distinct
}

// from returns the part of the run from a replicate on.
func (r run) from(replicate int) run {
	skip := max(replicate-r.First, 0)
	r.First, r.row, r.number = r.First+skip, r.row+skip, r.number+skip*r.q
	return r
}

// scan returns a file's wanted runs, or its damage.
func scan(path string, wanted func(string, Span) bool) (runs []keyedRun, damage, err error) {
	tail, err := readFooter(path)
	if err != nil {
		return nil, nil, err
	}
	f, damage := parseFooter(tail)
	if damage != nil {
		return nil, damage, nil
	}
	version, _ := f.Lookup(formatKey)
	if v, _ := strconv.Atoi(version); v > Format {
		return nil, nil, fmt.Errorf("%s is in format %d, but this version of mcstudy reads only up to %d; upgrade mcstudy", path, v, Format)
	} else if v < 1 {
		return nil, errors.New("mcstudy did not write it"), nil
	}
	text, _ := f.Lookup(contentsKey)
	sums, _ := f.Lookup(checksumKey)
	sum, _, _ := strings.Cut(sums, "-")
	var c contents
	if sum != checksum([]byte(text)) || json.Unmarshal([]byte(text), &c) != nil {
		return nil, errors.New("its list of contents is corrupt"), nil
	}
	if runs = c.locate(path, wanted); len(runs) == 0 {
		return nil, nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	if field, want := sealOf(data, sum); string(field) != want {
		return nil, errors.New("its checksum is wrong"), nil
	}
	return runs, nil, nil
}

// readFooter returns the metadata, their length and the magic number that end a
// Parquet file, or less if the file cannot hold them. Reading them apart from
// parsing keeps a failing disk from passing for a damaged file.
func readFooter(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil || size < 8 {
		return nil, err
	}
	tail := make([]byte, 8)
	if _, err := f.ReadAt(tail, size-8); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail)) + 8
	if string(tail[4:]) != "PAR1" || length > size {
		return nil, nil
	}
	tail = make([]byte, length)
	_, err = f.ReadAt(tail, size-length)
	return tail, err
}

func parseFooter(tail []byte) (f *parquet.File, damage error) {
	if tail == nil {
		return nil, errors.New("it is cut short, or is not a Parquet file")
	}
	defer func() {
		if recover() != nil { // The library trusts parts of the footer.
			f, damage = nil, errors.New("its footer is corrupt")
		}
	}()
	return openParquet(bytes.NewReader(tail), int64(len(tail)))
}

func openParquet(r io.ReaderAt, size int64) (*parquet.File, error) {
	return parquet.OpenFile(r, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

// locate returns the wanted runs of the file at path.
func (c *contents) locate(path string, wanted func(string, Span) bool) []keyedRun {
	var runs []keyedRun
	for index, list := range c.Runs {
		g := &rowGroup{path: path, index: index, values: c.Values}
		for _, item := range list {
			s := c.Series[item[0]]
			r := run{Span{item[1], item[2]}, g, len(c.Parameters[s.Parameters]), g.rows, g.numbers}
			if wanted(s.Key, r.Span) {
				runs = append(runs, keyedRun{s.Key, r})
			}
			g.rows += r.Last - r.First + 1
			g.numbers += (r.Last - r.First + 1) * r.q
		}
	}
	return runs
}

// SetAside moves a damaged file into dir, and returns its new path.
func (d Damage) SetAside(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	to := filepath.Join(dir, filepath.Base(d.Path))
	if _, err := os.Lstat(to); err == nil {
		to += "." + rand.Text()[:8]
	}
	if err := os.Rename(d.Path, to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return to, nil
}
