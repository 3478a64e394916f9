package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"time"
)

// modified is the time of every file, so that an archive does not depend on when it was made.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// pack returns the name and the bytes of the target's archive, in the format that its system opens unaided.
func pack(t target, version string, files []file) (name string, archive []byte, err error) {
	write, extension := writeTarGz, ".tar.gz"
	if t.os == "windows" {
		write, extension = writeZip, ".zip"
	}
	folder := t.folder(version)
	var buf bytes.Buffer
	err = write(&buf, folder, files)
	return folder + extension, buf.Bytes(), err
}

func writeTarGz(w io.Writer, folder string, files []file) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{
			Name: path.Join(folder, f.name), Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified,
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, folder string, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: path.Join(folder, f.name), Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		member, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := member.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
