// Compare times mcstudy beside the programs in bench/peers, and prints the
// tables of docs/performance.md. It takes two or three minutes, and needs an
// otherwise idle machine.
//
// Usage:
//
//	go run ./bench/compare [-write] [-python FILE] [-rscript FILE] [-cc FILE]
//
// It says how to install a peer that is missing, and goes on without it. It
// fails if a program does not compute what the others do.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("compare: ")
	var b bench
	write := flag.Bool("write", false, "also put the tables in docs/performance.md")
	flag.StringVar(&b.python, "python", "python3", "the Python `program` that has Numba")
	flag.StringVar(&b.rscript, "rscript", "Rscript", "the Rscript `program` that has lavaan")
	flag.StringVar(&b.cc, "cc", "cc", "the C `compiler`: GCC or Clang")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := compare(&b, *write); err != nil {
		log.Fatal(err)
	}
}

func compare(b *bench, write bool) (err error) {
	if b.scratch, err = os.MkdirTemp("", "mcstudy-compare-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch) //nolint:errcheck // it holds nothing of value
	if err := b.prepare(); err != nil {
		return err
	}
	page := filepath.Join(b.root, "docs", "performance.md")
	if write { // Check the page's markers before spending minutes on the timings.
		if _, err := rewritten(page, ""); err != nil {
			return err
		}
	}
	tables := b.preamble()
	fmt.Print(tables)
	for _, section := range []func() (string, error){b.eulerSection, b.breadthSection, b.fitSection} {
		text, err := section()
		if err != nil {
			return err
		}
		fmt.Print(text)
		tables += text
	}
	if !write {
		return nil
	}
	text, err := rewritten(page, tables)
	if err != nil {
		return err
	}
	return os.WriteFile(page, []byte(text), 0o666)
}
