package store

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcstudy/internal/atomicfile"
)

const (
	// A row group is what a reader holds in memory, and a file what a writer does.
	groupBytes    = 1 << 20
	groupsPerFile = 8
	rowOverhead   = 64

	// The wait between files doubles from the first to the longest, which
	// bounds the work that a kill can lose. An early file also shows at once
	// if the folder cannot be written.
	firstWait   = 125 * time.Millisecond
	longestWait = 8 * time.Second
)

// A Writer adds rows to a folder. It writes a file in the background whenever
// it has about 8 MB, and at least every 8 seconds if it has anything.
type Writer struct {
	dir    string
	header Header
	full   chan [][]entry // closed by Close
	done   chan struct{}

	mu     sync.Mutex // guards the rest against the background
	groups [][]entry
	slab   []float64 // the numbers of the last group
	bytes  int       // of the last group
	err    error
}

// NewWriter creates dir if need be. The caller must call Close.
func NewWriter(dir string, h Header) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, header: h, full: make(chan [][]entry), done: make(chan struct{})}
	go w.background()
	return w, nil
}

// Add queues a copy of a row. The series must not change afterwards. The error
// is that of any earlier file.
func (w *Writer) Add(s *Series, r Row) error {
	w.mu.Lock()
	var full [][]entry
	if len(w.groups) == 0 || w.bytes >= groupBytes {
		if len(w.groups) == groupsPerFile {
			full, w.groups = w.groups, nil
		}
		w.groups, w.bytes, w.slab = append(w.groups, nil), 0, make([]float64, 0, groupBytes/8+len(r.Numbers))
	}
	w.slab = append(w.slab, r.Numbers...)
	r.Numbers = w.slab[len(w.slab)-len(r.Numbers):]
	last := &w.groups[len(w.groups)-1]
	*last, w.bytes = append(*last, entry{s, r}), w.bytes+8*len(r.Numbers)+rowOverhead
	err := w.err
	w.mu.Unlock()
	if full != nil {
		w.full <- full // This waits if the disk is slower than the work.
	}
	return err
}

// Close writes the remaining rows, and returns the first error.
func (w *Writer) Close() error {
	close(w.full)
	<-w.done
	return w.err
}

func (w *Writer) background() {
	defer close(w.done)
	wait := firstWait
	ticker := time.NewTicker(wait)
	defer ticker.Stop()
	var buffer bytes.Buffer
	for open := true; open; {
		var groups [][]entry
		select {
		case groups, open = <-w.full:
		case <-ticker.C:
			wait = min(2*wait, longestWait)
			ticker.Reset(wait)
		}
		if groups == nil {
			w.mu.Lock()
			groups, w.groups = w.groups, nil
			w.mu.Unlock()
		}
		if err := w.write(&buffer, groups); err != nil {
			w.mu.Lock()
			if w.err == nil {
				w.err = err
			}
			w.mu.Unlock()
		}
	}
}

func (w *Writer) write(buffer *bytes.Buffer, groups [][]entry) error {
	if len(groups) == 0 {
		return nil
	}
	buffer.Reset()
	if err := encode(buffer, &w.header, groups); err != nil {
		return err
	}
	name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:13]) + extension
	return atomicfile.Write(filepath.Join(w.dir, name), func(f io.Writer) error {
		_, err := buffer.WriteTo(f)
		return err
	})
}
