// Release builds the archives of mcstudy that users download, and their checksums.
//
// Run it at the root of the repository:
//
//	go run ./tools/release [-out DIR] [OS/ARCH ...]
//
// Without targets it builds for Linux, macOS and Windows, on amd64 and arm64.
// The same source and the same version of Go give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"mcstudy/study"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("out", "dist", "write the archives into this `folder`")
	flag.Usage = func() {
		fmt.Fprintln(flag.CommandLine.Output(), "usage: go run ./tools/release [-out DIR] [OS/ARCH ...]")
		flag.PrintDefaults()
	}
	flag.Parse()

	targets, err := chooseTargets(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	if err := release(*out, study.Release, targets, contents); err != nil {
		log.Fatal(err)
	}
}

// release writes into dir an archive of each target's contents, and a file of
// their checksums in the format of sha256sum.
func release(dir, version string, targets []target, contents func(target) ([]file, error)) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, t := range targets {
		files, err := contents(t)
		if err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		name, archive, err := pack(t, version, files)
		if err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "mcstudy-"+version+"-checksums.txt"), sums.Bytes(), 0o666)
}
