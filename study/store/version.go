package store

import (
	"cmp"
	"slices"

	"mcstudy/study/design"
)

// Versions lists the versions of the components that computed a series, in any
// order. A component that is not listed has version 1, so that giving one a
// name for the first time leaves the stored rows in use.
type Versions []design.Version

// Get returns the version of a component: 1 if it is unlisted or below 1.
func (v Versions) Get(name string) int {
	for _, version := range v {
		if version.Name == name {
			return max(version.Number, 1)
		}
	}
	return 1
}

// Equal reports whether v and w give every component the same version.
func (v Versions) Equal(w Versions) bool {
	differs := func(x design.Version) bool { return v.Get(x.Name) != w.Get(x.Name) }
	return !slices.ContainsFunc(v, differs) && !slices.ContainsFunc(w, differs)
}

// compare orders versions by the first component, alphabetically, that differs.
func (v Versions) compare(w Versions) int {
	for _, name := range slices.Concat(v, w).names() {
		if order := cmp.Compare(v.Get(name), w.Get(name)); order != 0 {
			return order
		}
	}
	return 0
}

// names returns the distinct names in alphabetical order.
func (v Versions) names() []string {
	names := make([]string, len(v))
	for i, version := range v {
		names[i] = version.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}
