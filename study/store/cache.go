package store

import (
	"errors"
	"slices"
	"sync"
)

// cachedGroups is how many row groups stay decoded. A study reads in about the
// order in which it wrote, so it needs one for each writer whose rows it uses.
const cachedGroups = 24

// A groupCache holds the row groups that were used last.
type groupCache struct {
	mu      sync.Mutex
	entries []cacheEntry // the most recent last
}

type cacheEntry struct {
	group  *rowGroup
	decode func() (*decodedGroup, error)
}

// get returns a row group, which it decodes unless it has it. Different groups
// are decoded concurrently.
func (c *groupCache) get(g *rowGroup) (*decodedGroup, error) {
	c.mu.Lock()
	var entry cacheEntry
	if i := slices.IndexFunc(c.entries, func(e cacheEntry) bool { return e.group == g }); i >= 0 {
		entry = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	} else {
		entry = cacheEntry{g, sync.OnceValues(g.load)}
	}
	if len(c.entries) == cachedGroups {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, entry)
	c.mu.Unlock()
	return entry.decode()
}

// errReplaced means that a path no longer leads to the file that was indexed.
var errReplaced = errors.New("it has been replaced")

// load opens the group's file again and decodes the group.
func (g *rowGroup) load() (*decodedGroup, error) {
	f, err := openFile(g.file.path)
	if isDamage(err) {
		return nil, errReplaced
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.checksums != g.file.checksums {
		return nil, errReplaced
	}
	return f.decode(g)
}
