package store

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Compact merges the small files of format 2 in dir and in its folder of data,
// and drops the rows that are exact repeats within a merged file. It also unites
// the columns files, and removes the temporary files that crashes have left.
//
// It leaves alone a folder that is read-only or missing, and files that are
// damaged. With fewer than two small files it only lists the folder.
func Compact(ctx context.Context, dir string) error {
	return compact(ctx, realDisk{}, dir)
}

func compact(ctx context.Context, d disk, dir string) error {
	for _, dir := range []string{dir, filepath.Join(dir, dataFolder)} {
		err := folder{dir, d}.compact(ctx)
		readOnly := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
		if err != nil && !readOnly && !isGone(err) {
			return err
		}
	}
	return nil
}

func (f folder) compact(ctx context.Context) error {
	names, err := f.list()
	if err != nil {
		return err
	}
	var small []string
	columnsFiles := 0
	for _, name := range names {
		if isColumnsFile(name) {
			columnsFiles++
		} else if strings.HasSuffix(name, smallSuffix) {
			small = append(small, name)
		}
	}
	sets, err := f.mergeable(ctx, small)
	if err != nil {
		return err
	}
	for _, set := range sets {
		if err := f.merge(ctx, set); err != nil {
			return err
		}
	}
	// These are the signs that files were added, perhaps by copying. A folder
	// with only files of format 1 shows none, and so stays as it is.
	if len(sets) > 0 || columnsFiles > 1 || columnsFiles == 0 && len(small) > 0 {
		return f.declareColumns(nil, true)
	}
	return nil
}

// A fileSet is the names of files with the same layout: the same header and columns.
type fileSet struct {
	layout string
	names  []string
}

// mergeable returns the sets that have two or more of the named files.
func (f folder) mergeable(ctx context.Context, names []string) ([]fileSet, error) {
	if len(names) < 2 {
		return nil, nil
	}
	var sets []fileSet
	index := map[string]int{}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		layout, err := readLayout(f.path(name))
		if isUnusable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		i := intern(index, layout, &sets, fileSet{layout: layout})
		sets[i].names = append(sets[i].names, name)
	}
	return slices.DeleteFunc(sets, func(set fileSet) bool { return len(set.names) < 2 }), nil
}

// merge replaces a set of files by full ones and at most one small one.
func (f folder) merge(ctx context.Context, set fileSet) error {
	names := set.names
	var e encoder
	for len(names) > 0 {
		m := newMerger(set.layout)
		for len(names) > 0 && m.bytes < fileBytes {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := m.addFile(f.path(names[0])); err != nil && !isUnusable(err) {
				return err
			}
			names = names[1:]
		}
		if len(m.sources) < 2 {
			continue
		}
		data, _, err := e.encode(m.header, m.sortedRows())
		if err != nil {
			return err
		}
		if err := f.replace(m.sources, m.fileName(), data); err != nil {
			return err
		}
	}
	return nil
}
