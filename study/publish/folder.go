package publish

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mcstudy/internal/atomicfile"
)

const (
	figureFolder = "figures"
	// Stale folders of this name are removed, so it must be none that a user would choose.
	stagingPrefix = ".mcstudy-staging-"
)

// A File is a name within a folder, and a function that writes the contents.
type File struct {
	Name  string // with slashes
	Write func(io.Writer) error
}

func bytesFile(name string, data []byte) File {
	return File{name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// replaceFiles makes the files the outputs of dir, in place of the earlier ones. It
// writes all of them aside first, so a failure leaves the earlier ones as they were.
func replaceFiles(dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	removeStaleStaging(dir)
	staging, err := os.MkdirTemp(dir, stagingPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }() // What is left there is of no use.
	staged, err := stage(staging, files)
	if err != nil {
		return fmt.Errorf("the results in %s are unchanged: %w", dir, err)
	}

	defer lock(dir)()
	earlier, err := readManifest(dir)
	if err != nil {
		return err
	}
	if err := earlier.check(dir, staged.names()); err != nil {
		return err
	}
	// Whenever the process stops from here on, the manifest covers every file, and all
	// of them are of one run.
	if err := earlier.keepUnverified(dir); err != nil {
		return err
	}
	if err := append(earlier, staged...).write(dir); err != nil {
		return err
	}
	for _, name := range earlier.names() {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range staged.names() {
		to := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(staging, name), to); err != nil {
			return err
		}
	}
	return staged.write(dir)
}

// removeStaleStaging removes the staging folders that crashes left over an hour ago.
// It does no harm if any stays.
func removeStaleStaging(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// stage writes the files into dir concurrently, and returns their checksums.
func stage(dir string, files []File) (manifest, error) {
	if err := os.Mkdir(filepath.Join(dir, figureFolder), 0o777); err != nil {
		return nil, err
	}
	staged := make(manifest, len(files))
	var group errgroup.Group
	for i, f := range files {
		group.Go(func() error {
			hash := sha256.New()
			err := atomicfile.Write(filepath.Join(dir, f.Name), func(w io.Writer) error {
				return f.Write(io.MultiWriter(w, hash))
			})
			staged[i] = entry{name: f.Name, checksum: hex.EncodeToString(hash.Sum(nil))}
			return err
		})
	}
	return staged, group.Wait()
}

// lock keeps other processes from checking or replacing the outputs of dir, until the
// function that it returns is called. That takes moments, so a lock that has lasted
// for seconds was left by a crash.
func lock(dir string) (unlock func()) {
	const patience = 10 * time.Second
	path := filepath.Join(dir, ".writing")
	for started := time.Now(); time.Since(started) < patience; time.Sleep(5 * time.Millisecond) {
		// Any other error means that the folder cannot be written, and so needs no lock.
		if err := os.Mkdir(path, 0o777); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return func() { _ = os.Remove(path) } // If it stays, the next process waits for it.
}
