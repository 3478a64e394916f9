package store

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Store is the rows that a folder held when it was opened. The zero Store is
// empty.
type Store struct {
	// Damaged lists the files that were left out. They are still in place.
	Damaged []Damage

	dir    string
	lazy   bool
	opened index // says which rows the store has
	cache  groupCache

	latest     atomic.Pointer[index] // says where they are now
	reindexing sync.Mutex
}

// Open indexes the rows in dir and its subfolders that wanted accepts, and
// verifies each file that holds any. Of the other files it reads only the
// footer. It calls wanted from several goroutines, and not after it returns.
//
// A folder that does not exist is empty. A file in a newer format is an error.
func Open(ctx context.Context, dir string, wanted func(ID, Span) bool) (*Store, error) {
	return openStore(ctx, dir, query{wanted: wanted})
}

// OpenLazily is like [Open], but leaves each row group to be verified when it is
// read, which saves reading it twice. So [Rows.Read] may return an error for which
// [IsDamage] holds. Open then finds every damaged file.
func OpenLazily(ctx context.Context, dir string, wanted func(ID, Span) bool) (*Store, error) {
	return openStore(ctx, dir, query{wanted: wanted, lazy: true})
}

func openStore(ctx context.Context, dir string, q query) (*Store, error) {
	x, err := buildIndex(ctx, dir, q, nil)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, lazy: q.lazy, opened: *x}
	s.latest.Store(&s.opened)
	for path, f := range x.files {
		if f.damage != nil {
			s.Damaged = append(s.Damaged, Damage{path, f.damage})
		}
	}
	slices.SortFunc(s.Damaged, func(a, b Damage) int { return strings.Compare(a.Path, b.Path) })
	return s, nil
}

// Versions returns the distinct versions in which a series is stored, in
// increasing order. The caller must not change them.
func (s *Store) Versions(id ID) []Versions {
	var distinct []Versions
	for _, r := range s.opened.runs[id] {
		if !slices.ContainsFunc(distinct, r.series.versions.Equal) {
			distinct = append(distinct, r.series.versions)
		}
	}
	slices.SortFunc(distinct, Versions.compare)
	return distinct
}

// reindex replaces an index that has proved out of date, unless another
// goroutine has done so. It reads the files that are new to the index or for
// which reread is true.
func (s *Store) reindex(outdated *index, reread func(*indexedFile) bool) error {
	s.reindexing.Lock()
	defer s.reindexing.Unlock()
	if s.latest.Load() != outdated {
		return nil
	}
	var known []*indexedFile
	for _, f := range outdated.files {
		if !reread(f) {
			known = append(known, f)
		}
	}
	x, err := buildIndex(context.Background(), s.dir, query{wanted: s.opened.overlaps, lazy: s.lazy}, known)
	if err != nil {
		return err
	}
	x.rereadAll = len(known) == 0
	s.latest.Store(x)
	return nil
}

// A Damage is a file that cannot be trusted, and why.
type Damage struct {
	Path  string
	Cause error
}

// SetAside moves a damaged file into dir, and returns its new path.
func (d Damage) SetAside(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	to := filepath.Join(dir, filepath.Base(d.Path))
	if _, err := os.Lstat(to); err == nil {
		to += "." + rand.Text()[:8]
	}
	if err := os.Rename(d.Path, to); err != nil && !isGone(err) {
		return "", err
	}
	return to, nil
}
