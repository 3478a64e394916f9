package publish

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcstudy/internal/atomicfile"
)

// manifest lists the files that mcstudy wrote in a folder, so that it can
// remove those of an earlier design and leave users' own alone.
const manifest = ".written"

// A File is a name within a folder, and a function that writes the contents.
type File struct {
	Name  string
	Write func(io.Writer) error
}

func bytesFile(name string, data []byte) File {
	return File{name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// replaceFiles writes the files into dir, each in one step, and then removes
// those that its last call there wrote and this one does not. The files are
// written concurrently, and one failure stops no other.
func replaceFiles(dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	write := func(f File) error { return atomicfile.Write(filepath.Join(dir, f.Name), f.Write) }
	var group errgroup.Group
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
		group.Go(func() error { return write(f) })
	}
	if err := group.Wait(); err != nil {
		return err
	}

	earlier, _ := os.ReadFile(filepath.Join(dir, manifest)) // A new folder has none.
	for name := range strings.FieldsSeq(string(earlier)) {
		if slices.Contains(names, name) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, filepath.Base(name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	slices.Sort(names)
	return write(bytesFile(manifest, []byte(strings.Join(names, "\n")+"\n")))
}
