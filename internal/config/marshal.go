package config

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// The libraries' encoders would sort the keys of a map, and order matters: it
// is that of the axes of a design. So both documents are written from the tree.

// MarshalJSON returns the document, with its overrides, as JSON with the keys
// in file order. What JSON lacks (nan, inf, dates) becomes a string.
func (f *File) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	jsonNotation.write(&b, f.root)
	return b.Bytes(), nil
}

// TOML returns the document with its overrides and without its comments. It
// parses back to the same values in the same order.
func (f *File) TOML() ([]byte, error) {
	var b bytes.Buffer
	writeSection(&b, f.root, "")
	return bytes.TrimLeft(b.Bytes(), "\n"), nil
}

// A notation is how a format writes a value on one line.
type notation struct {
	key    func(string) string
	assign string
	scalar func(*node) string
}

var (
	tomlNotation = notation{formatKey, " = ", func(n *node) string { return n.raw }}
	jsonNotation = notation{quote, ": ", jsonScalar}
)

func jsonScalar(n *node) string {
	switch {
	case n.kind == text:
		return quote(n.text)
	case n.kind == boolean:
		return n.raw
	case n.kind == integer:
		return strconv.FormatInt(n.int(), 10)
	case n.kind == float && finite(n.float()):
		number, _ := json.Marshal(n.float()) // fails only if it is not finite
		return string(number)
	}
	return quote(n.raw)
}

// quote returns a string literal that is valid in both JSON and TOML.
func quote(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // cannot fail on a string
	return strings.ReplaceAll(strings.TrimSuffix(b.String(), "\n"), "\x7f", `\u007f`)
}

func (nt notation) write(b *bytes.Buffer, n *node) {
	brackets := "[]"
	if n.kind == table {
		brackets = "{}"
	} else if n.kind != list {
		b.WriteString(nt.scalar(n))
		return
	}
	b.WriteByte(brackets[0])
	for i, child := range n.children {
		if i > 0 {
			b.WriteString(", ")
		}
		if n.kind == table {
			b.WriteString(nt.key(child.key) + nt.assign)
		}
		nt.write(b, child)
	}
	b.WriteByte(brackets[1])
}

// isSection reports whether n can be written under [headers] or [[headers]].
func (n *node) isSection() bool {
	notTable := func(child *node) bool { return child.kind != table }
	return n.kind == table || n.kind == list && len(n.children) > 0 && !slices.ContainsFunc(n.children, notTable)
}

// firstSection returns the index from which all of a table's keys are sections.
// A subtable before that must be written inline to keep its place.
func (n *node) firstSection() int {
	i := len(n.children)
	for i > 0 && n.children[i-1].isSection() {
		i--
	}
	return i
}

func writeSection(b *bytes.Buffer, n *node, prefix string) {
	split := n.firstSection()
	for _, child := range n.children[:split] {
		b.WriteString(formatKey(child.key) + " = ")
		tomlNotation.write(b, child)
		b.WriteByte('\n')
	}
	for _, child := range n.children[split:] {
		name := prefix + formatKey(child.key)
		header, tables := "["+name+"]", []*node{child}
		if child.kind == list {
			header, tables = "["+header+"]", child.children
		}
		for _, t := range tables {
			b.WriteString("\n" + header + "\n")
			writeSection(b, t, name+".")
		}
	}
}
