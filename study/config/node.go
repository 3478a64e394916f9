package config

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	absent kind = iota
	table
	list
	text
	integer
	float
	boolean
	datetime
)

// A node is a value in the document, or a key that was asked for in vain.
type node struct {
	kind      kind
	depth     uint8
	index     int32 // in the parent, if that is a list
	keyOffset int32 // in File.src
	offset    int32 // of the value, or else of the key
	parent    *node
	key       string // in the parent, if that is not a list
	flag      string // that set the value, if the file did not
	original  *node  // what the file has here, if a flag replaced it

	raw      string // a scalar as TOML
	text     string // a string, decoded
	children []*node
	byKey    map[string]*node
}

// insert adds a key to a table at position i.
func (n *node) insert(i int, child *node) {
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	n.byKey[child.key] = child
	n.children = slices.Insert(n.children, i, child)
}

// name returns the dotted key, which is empty for the root.
func (n *node) name() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == list && n.kind != absent:
		return fmt.Sprintf("%s[%d]", n.parent.name(), n.index+1)
	case n.parent.parent == nil:
		return formatKey(n.key)
	}
	return n.parent.name() + "." + formatKey(n.key)
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func formatKey(key string) string {
	if bareKey.MatchString(key) {
		return key
	}
	return quote(key)
}

// describe says what the node holds, for "expected ..., found ...".
func (n *node) describe() string {
	switch n.kind {
	case table:
		return "a table"
	case list:
		return "a list"
	case text:
		return fmt.Sprintf("the text %.40q", n.text)
	}
	return fmt.Sprintf("%.40s", n.raw)
}

// int returns the value of an integer node. Go's literals include TOML's, and
// the document has been validated.
func (n *node) int() int64 {
	x, _ := strconv.ParseInt(n.raw, 0, 64)
	return x
}

// float returns the value of an integer or float node.
func (n *node) float() float64 {
	if n.kind == integer {
		return float64(n.int())
	}
	x, err := strconv.ParseFloat(n.raw, 64)
	if err != nil {
		return math.NaN() // +nan or -nan
	}
	return x
}

// sourceOffset maps an offset in a decoded string to one in its TOML source.
func (n *node) sourceOffset(offset int) int {
	offset = min(max(offset, 0), len(n.text))
	i := 1
	if strings.HasPrefix(n.raw, `"""`) || strings.HasPrefix(n.raw, "'''") {
		i = 3
		if n.raw[i] == '\n' {
			i++
		}
	}
	if n.raw[0] == '\'' {
		return i + offset
	}
	for {
		width, decoded := 1, 1
		if n.raw[i] == '\\' {
			width, decoded = escapeWidths(n.raw[i:])
		}
		if decoded > offset {
			return i
		}
		i, offset = i+width, offset-decoded
	}
}

// escapeWidths returns the length of the escape that starts s, and the length
// of what it stands for.
func escapeWidths(s string) (width, decoded int) {
	switch s[1] {
	case ' ', '\t', '\n': // a backslash that ends a line swallows the blanks after it
		return len(s) - len(strings.TrimLeft(s[1:], " \t\n")), 0
	case 'x', 'u', 'U':
		r, _, tail, _ := strconv.UnquoteChar(s, '"')
		return len(s) - len(tail), len(string(r))
	}
	return 2, 1
}
