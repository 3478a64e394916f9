package study

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mcstudy/internal/config"
	"mcstudy/study/report"
)

// maxConfig is more bytes than the config reader accepts, so that it is the
// one to refuse a file that is too long.
const maxConfig = 32 << 20

// A Value is a place in a config. Its methods decode it, and record the first
// error with its file, line and column.
type Value = config.Value

// A ConfigError says where and why a config is wrong.
type ConfigError = config.Error

// A Config is a TOML file that describes a study. This package decodes the
// keys that all kinds share, and each kind decodes the rest.
type Config struct {
	Path   string
	Source []byte // the file as it was read

	file  *config.File
	typed *config.File // without overrides
}

// ReadConfig reads the config file at path.
func ReadConfig(path string) (*Config, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxConfig))
	if err != nil {
		return nil, err
	}
	return ParseConfig(path, data)
}

// ParseConfig parses a config. Errors name it by path.
func ParseConfig(path string, data []byte) (*Config, error) {
	file, err := config.Parse(path, data)
	if err != nil {
		return nil, err
	}
	typed, err := config.Parse(path, data)
	return &Config{Path: path, Source: data, file: file, typed: typed}, err
}

// Name returns the file's name without its folder and extension.
func (c *Config) Name() string {
	base := filepath.Base(c.Path)
	return strings.TrimSuffix(base, filepath.Ext(base))
}

// Override replaces the value at a path of keys by a comma-separated list.
// Errors about it name the flag instead of a line.
func (c *Config) Override(flag, list string, path ...string) { c.file.Override(flag, list, path...) }

// OverrideAxis is Override for an axis of the design, or one of its factors.
func (c *Config) OverrideAxis(flag, list, axis string) {
	if c.typed.Root().Get("design").Get("factors").Get(axis).Present() {
		c.Override(flag, list, "design", "factors", axis)
	} else {
		c.Override(flag, list, "design", axis)
	}
}

// Root returns the top-level table.
func (c *Config) Root() Value { return c.file.Root() }

// Err returns the first error found while decoding, which is a *ConfigError.
func (c *Config) Err() error { return c.file.Err() }

// Kind returns the kind of study, which must be one of kinds. The first is the
// default.
func (c *Config) Kind(kinds ...string) string {
	return c.Root().Get("kind").Choice(kinds[0], kinds...)
}

// NewPlan decodes the keys that all kinds share. The top-level table may have
// no others but the given ones.
func (c *Config) NewPlan(keys ...string) *Plan {
	root := c.Root().Only(slices.Concat([]string{"title", "note", "kind", "seed", "replicates"}, keys)...)
	return &Plan{
		Title:      root.Get("title").Text(c.Name()),
		Note:       root.Get("note").Text(""),
		Seed:       uint64(DecodeInt(root.Get("seed"), 1, 0, 1<<63-1)),
		Replicates: int(DecodeInt(root.Get("replicates"), 1000, 1, MaxReplicates)),
	}
}

// DecodeInt decodes a whole number from lo to hi, or returns def.
func DecodeInt(v Value, def, lo, hi int64) int64 {
	n := v.Int(def)
	if n < lo || n > hi {
		_ = v.Errorf("must be from %s to %s, not %s", report.Count(lo), report.Count(hi), report.Count(n))
		return def
	}
	return n
}

// DecodeChoice decodes the name of one of the options. The first is the default.
func DecodeChoice[T fmt.Stringer](v Value, options ...T) T {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = o.String()
	}
	return options[slices.Index(names, v.Choice(names[0], names...))]
}

// DecodeName decodes a name that will appear in tables and is not yet taken.
func DecodeName(v Value, taken []string) string {
	name := v.Required().Text("")
	switch {
	case strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl):
		_ = v.Errorf("must be one line of text")
	case name == Undecided:
		_ = v.Errorf("%q is kept for the replicates that select no model", name)
	case slices.Contains(taken, name):
		_ = v.Errorf("%q is used twice", name)
	}
	return name
}

// AddAxis decodes one value or a list as a further axis of the grid. If v is
// absent, level is called once with it, to give the default or complain.
func (p *Plan) AddAxis(name string, v Value, level func(Value) Level) {
	items := v.List()
	if len(items) == 0 {
		items = []Value{v}
	}
	if cells := p.Grid.Size() * float64(len(items)); cells > MaxCells {
		_ = v.Errorf("makes a grid of %s cells or more; the limit is %s", report.Count(int64(cells)), report.Count(MaxCells))
		items = items[:1]
	}
	axis, seen := Axis{Name: name}, map[Level]bool{}
	for _, item := range items {
		l := level(item)
		if seen[l] {
			_ = item.Errorf("%v is listed twice", l)
		}
		seen[l] = true
		axis.Levels = append(axis.Levels, l)
	}
	p.Grid = append(p.Grid, axis)
}

// PositiveLevel returns a decoder of positive numbers for AddAxis. If def is
// zero the axis is required.
func PositiveLevel(def float64) func(Value) Level {
	return func(v Value) Level {
		if def == 0 {
			v.Required()
		}
		x := v.Float(def)
		if x <= 0 {
			_ = v.Errorf("must be positive, not %v", x)
		}
		return Level{Number: x}
	}
}

// CountLevel returns a decoder of required whole numbers for AddAxis.
func CountLevel(lo, hi int64) func(Value) Level {
	return func(v Value) Level { return Level{Number: float64(DecodeInt(v.Required(), lo, lo, hi))} }
}
