package datafile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Open opens path, or stdin if path is "-", and returns the name to use
// for it in error messages. Closing r leaves stdin open.
func Open(path string, stdin io.Reader) (name string, r io.ReadCloser, err error) {
	if path == "-" {
		return "standard input", io.NopCloser(stdin), nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", nil, &Error{File: path, Msg: cause(err)}
	}
	return path, f, nil
}

// cause describes a failure to read, without repeating the file's name.
func cause(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err.Error()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "the compressed file is cut short"
	}
	return err.Error()
}

// decode turns a file's bytes into text.
func decode(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(r); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// wrongKind says why a file that begins with head is no table, or returns "".
func wrongKind(head []byte) string {
	switch {
	case len(bytes.TrimSpace(head)) == 0:
		return "the file is empty"
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return "this is a workbook or a zip archive; save the table as CSV"
	}
	return ""
}
