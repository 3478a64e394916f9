package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// must returns v, and panics if err is not nil.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// list describes each member of an archive in a line.
func list(name string, archive []byte) []string {
	var lines []string
	add := func(name string, info fs.FileInfo, r io.Reader) {
		year := info.ModTime().UTC().Year()
		lines = append(lines, fmt.Sprintf("%s %v %d %s", name, info.Mode(), year, must(io.ReadAll(r))))
	}
	if strings.HasSuffix(name, ".zip") {
		for _, f := range must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File {
			add(f.Name, f.FileInfo(), must(f.Open()))
		}
		return lines
	}
	r := tar.NewReader(must(gzip.NewReader(bytes.NewReader(archive))))
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		add(header.Name, header.FileInfo(), r)
	}
	return lines
}

func TestRelease(t *testing.T) {
	small := func(t target) ([]file, error) {
		return []file{{t.program(), 0o755, []byte(t.String())}, {"docs/guide.md", 0o644, []byte("text")}}, nil
	}
	dir := t.TempDir()
	if err := release(dir, "1.2.3", must(chooseTargets(nil)), small); err != nil {
		t.Fatal(err)
	}
	var sums strings.Builder
	for _, c := range []struct{ folder, extension, program, target string }{
		{"mcstudy-1.2.3-linux-amd64", ".tar.gz", "mcstudy", "linux/amd64"},
		{"mcstudy-1.2.3-linux-arm64", ".tar.gz", "mcstudy", "linux/arm64"},
		{"mcstudy-1.2.3-macos-amd64", ".tar.gz", "mcstudy", "darwin/amd64"},
		{"mcstudy-1.2.3-macos-arm64", ".tar.gz", "mcstudy", "darwin/arm64"},
		{"mcstudy-1.2.3-windows-amd64", ".zip", "mcstudy.exe", "windows/amd64"},
		{"mcstudy-1.2.3-windows-arm64", ".zip", "mcstudy.exe", "windows/arm64"},
	} {
		name := c.folder + c.extension
		archive := must(os.ReadFile(filepath.Join(dir, name)))
		want := []string{
			c.folder + "/" + c.program + " -rwxr-xr-x 2000 " + c.target,
			c.folder + "/docs/guide.md -rw-r--r-- 2000 text",
		}
		if got := list(name, archive); !slices.Equal(got, want) {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	if got := string(must(os.ReadFile(filepath.Join(dir, "mcstudy-1.2.3-checksums.txt")))); got != sums.String() {
		t.Errorf("the checksums are\n%swant\n%s", got, &sums)
	}
}

func TestChooseTargets(t *testing.T) {
	if got := must(chooseTargets([]string{"windows/arm64"})); !slices.Equal(got, []target{{"windows", "arm64"}}) {
		t.Errorf("got %v", got)
	}
	if _, err := chooseTargets([]string{"linux"}); err == nil {
		t.Error("a target without a processor was accepted")
	}
}

func TestReadLicences(t *testing.T) {
	source := fstest.MapFS{
		"License.txt": {}, "licenses/ftl.txt": {}, "zstd/NOTICE": {},
		"README.md": {}, "license.go": {}, "testdata/LICENSE": {},
	}
	var got []string
	for _, f := range must(readLicences("m", source)) {
		got = append(got, f.name)
	}
	want := []string{"licences/m/License.txt", "licences/m/licenses/ftl.txt", "licences/m/zstd/NOTICE"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := readLicences("m", fstest.MapFS{"README.md": {}}); err == nil {
		t.Error("a module without a licence was accepted")
	}
}

func TestShippedFilesExist(t *testing.T) {
	if _, err := readShipped(os.DirFS(filepath.Join("..", ".."))); err != nil {
		t.Error(err)
	}
}
