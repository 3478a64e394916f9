// Package configs holds the configs that are built into mcstudy.
package configs

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed *.toml
var files embed.FS

// Names returns the names of the built-in configs in alphabetical order,
// without ".toml".
func Names() []string {
	names, _ := fs.Glob(files, "*.toml") // The pattern is valid.
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".toml")
	}
	slices.Sort(names)
	return names
}

// Get returns the text of a built-in config, and whether there is one.
func Get(name string) ([]byte, bool) {
	data, err := files.ReadFile(name + ".toml")
	return data, err == nil
}
