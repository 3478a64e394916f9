package study

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcstudy/internal/atomicfile"
	"mcstudy/study/figure"
	"mcstudy/study/report"
)

// manifest lists the files that mcstudy wrote in a folder, so that it can
// remove those of an earlier design and leave users' own alone.
const manifest = ".written"

// A folder writes files concurrently, each in one step. One failure stops no other.
type folder struct {
	dir   string
	group errgroup.Group

	mu    sync.Mutex
	names []string
}

func newFolder(dir string) (*folder, error) { return &folder{dir: dir}, os.MkdirAll(dir, 0o777) }

func (f *folder) write(name string, contents func(io.Writer) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names = append(f.names, name)
	f.group.Go(func() error { return atomicfile.Write(filepath.Join(f.dir, name), contents) })
}

func (f *folder) writeBytes(name string, data []byte) {
	f.write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// replaceEarlier waits for the files, and removes those that its last call in
// this folder listed and that were not written again.
func (f *folder) replaceEarlier() error {
	if err := f.group.Wait(); err != nil {
		return err
	}
	earlier, _ := os.ReadFile(filepath.Join(f.dir, manifest)) // A new folder has none.
	for name := range strings.FieldsSeq(string(earlier)) {
		if !slices.Contains(f.names, name) {
			if err := os.Remove(filepath.Join(f.dir, filepath.Base(name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	f.writeBytes(manifest, []byte(strings.Join(slices.Sorted(slices.Values(f.names)), "\n")+"\n"))
	return f.group.Wait()
}

// Publish writes a document into dir, which it creates, as tables.md,
// tables.tex and report.html, with the figures in the report and under
// figures/. A figure that cannot be drawn is named in the report, and in the
// messages returned, but is no error.
func Publish(dir string, d *report.Document, figures []Figure) (undrawn []string, err error) {
	out, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	out.write("tables.md", d.WriteMarkdown)
	out.write("tables.tex", d.WriteLaTeX)

	page := *d
	drawn, err := writeFigures(filepath.Join(dir, "figures"), figures)
	for i, f := range drawn {
		if f.Err != "" {
			undrawn = append(undrawn, fmt.Sprintf("the figure %s was not drawn: %s", f.Name, f.Err))
		}
		if figures[i].DOT != nil {
			page.Diagrams = append(page.Diagrams, f)
		} else {
			page.Figures = append(page.Figures, f)
		}
	}
	out.write("report.html", page.WriteHTML)
	return undrawn, cmp.Or(out.group.Wait(), err)
}

func writeFigures(dir string, figures []Figure) ([]report.Figure, error) {
	out, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	drawn := make([]report.Figure, len(figures))
	var drawing errgroup.Group
	drawing.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, f := range figures {
		drawing.Go(func() error {
			svg, err := f.write(out)
			if drawn[i] = (report.Figure{Name: f.Name, Caption: f.Caption, SVG: svg}); err != nil {
				drawn[i].Err = err.Error()
			}
			return nil
		})
	}
	return drawn, cmp.Or(drawing.Wait(), out.replaceEarlier())
}

// write draws the figure into its files, and returns its SVG.
func (f *Figure) write(out *folder) (svg []byte, err error) {
	defer func() {
		if r := recover(); r != nil { // A figure must never cost the tables.
			svg, err = nil, fmt.Errorf("%v", r)
		}
	}()
	if f.DOT != nil {
		out.write(f.Name+".dot", f.DOT)
	}
	d, err := f.Draw()
	if err != nil {
		return nil, err
	}
	if svg, err = figure.SVG(d); err != nil {
		return nil, err
	}
	pdf, err := figure.PDF(d)
	if err != nil {
		return nil, err
	}
	out.writeBytes(f.Name+".svg", svg)
	out.writeBytes(f.Name+".pdf", pdf)
	return svg, nil
}
