package config

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"mcstudy/internal/fmath"
)

// MarshalJSON returns the document, with its overrides, as JSON. It writes from
// the tree because the library would sort the keys, whose order is that of a
// design's axes. What JSON lacks (nan, inf, dates) becomes a string.
func (f *File) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	f.root.writeJSON(&b)
	return b.Bytes(), nil
}

func (n *node) writeJSON(b *bytes.Buffer) {
	brackets := "[]"
	if n.kind == table {
		brackets = "{}"
	} else if n.kind != list {
		b.WriteString(n.jsonScalar())
		return
	}
	b.WriteByte(brackets[0])
	for i, child := range n.children {
		if i > 0 {
			b.WriteString(", ")
		}
		if n.kind == table {
			b.WriteString(quote(child.key) + ": ")
		}
		child.writeJSON(b)
	}
	b.WriteByte(brackets[1])
}

func (n *node) jsonScalar() string {
	switch {
	case n.kind == text:
		return quote(n.text)
	case n.kind == boolean:
		return n.raw
	case n.kind == integer:
		return strconv.FormatInt(n.int(), 10)
	case n.kind == float && fmath.IsFinite(n.float()):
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
