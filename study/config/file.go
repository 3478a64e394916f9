package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that Parse accepts.
const MaxSize = 16 << 20

const (
	// maxKeys is well above what 1,000 variables need. It is not higher because
	// go-toml's search for repeated keys is quadratic.
	maxKeys      = 20_000
	maxKeyLength = 256
	maxDepth     = 16
)

// An Error is a fault in a file, or in a flag that overrides part of one.
type Error struct {
	File         string // the file's name, or the flag
	Line, Column int    // from 1, with columns in characters; 0 if there is no position
	Msg          string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Msg
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Msg)
}

// A File is a parsed TOML document and the first error found in reading it.
type File struct {
	name string
	src  string // in UTF-8, with LF line ends
	root *node
	err  error

	marks []mark // made for the first error
}

// Text returns the document as it was typed, in UTF-8 with LF line ends.
func (f *File) Text() string { return f.src }

// Parse reads a TOML document, which is in UTF-8 unless a byte-order mark says
// UTF-16. CR LF is read as LF, within strings too. The name is used in errors,
// which are of type *Error.
func Parse(name string, data []byte) (*File, error) {
	if len(data) > MaxSize {
		return nil, &Error{File: name, Msg: fmt.Sprintf("the file is larger than %d MB", MaxSize>>20)}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{File: name, Msg: err.Error()}
	}
	f := &File{name: name, src: strings.ReplaceAll(string(data), "\r\n", "\n"), root: &node{kind: table}}
	if i := strings.IndexByte(f.src, '\r'); i >= 0 {
		return nil, f.errorAt(i, "a line must end in LF or CR LF, not in CR alone")
	}
	// The tree comes first because it enforces the limits.
	data = []byte(f.src)
	f.buildTree(data)
	if f.err != nil {
		return nil, f.err
	}
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, f.invalid(err)
	}
	return f, nil
}

// Root returns the document's top-level table.
func (f *File) Root() Value { return Value{f, f.root} }

// Err returns the first error recorded, which is of type *Error, or nil.
func (f *File) Err() error { return f.err }

func (f *File) record(err error) {
	if f.err == nil {
		f.err = err
	}
}

// A mark is a position in the file. With one kept every markSpacing bytes, even
// an error for each element of a long list takes linear time in all.
type mark struct{ line, column int }

const markSpacing = 256

func (m mark) after(s string) mark {
	for i := range len(s) {
		if s[i] == '\n' {
			m = mark{m.line + 1, 1}
		} else if utf8.RuneStart(s[i]) {
			m.column++
		}
	}
	return m
}

func (f *File) errorAt(offset int, msg string) *Error {
	if f.marks == nil {
		at := mark{1, 1}
		for start := 0; start <= len(f.src); start += markSpacing {
			f.marks = append(f.marks, at)
			at = at.after(f.src[start:min(start+markSpacing, len(f.src))])
		}
	}
	at := f.marks[offset/markSpacing].after(f.src[offset-offset%markSpacing : offset])
	return &Error{f.name, at.line, at.column, msg}
}

// invalid restates an error of go-toml, whose columns count bytes.
func (f *File) invalid(err error) *Error {
	msg := "invalid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return &Error{File: f.name, Msg: msg}
	}
	line, column := decodeErr.Position()
	offset := 0
	for range line - 1 {
		offset += strings.IndexByte(f.src[offset:], '\n') + 1
	}
	return f.errorAt(min(offset+column-1, len(f.src)), msg)
}

// A treeBuilder turns go-toml's expressions into nodes. It assumes nothing about
// the document, and leaves it to toml.Unmarshal to find what is invalid.
type treeBuilder struct {
	*File
	keys int
}

func (f *File) buildTree(data []byte) {
	var parser unstable.Parser
	parser.Reset(data)
	b := treeBuilder{File: f}
	current := f.root
	for f.err == nil && parser.NextExpression() {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			b.fill(b.descend(current, e), e.Value())
		case unstable.Table:
			current = b.descend(f.root, e)
		case unstable.ArrayTable:
			array := b.descend(f.root, e)
			array.kind = list
			key := e.Key()
			key.Next()
			current = b.element(array, int(key.Node().Raw.Offset))
		}
	}
}

// descend follows the dotted key of e from n, creating tables on the way.
func (b *treeBuilder) descend(n *node, e *unstable.Node) *node {
	for parts := e.Key(); parts.Next() && b.err == nil; {
		if n.kind == list && len(n.children) > 0 {
			n = n.children[len(n.children)-1]
		}
		key, offset := string(parts.Node().Data), int(parts.Node().Raw.Offset)
		if n.byKey[key] == nil || parts.IsLast() {
			b.countKey(offset)
		}
		if n.byKey[key] == nil {
			child := b.newNode(n, offset)
			child.key = key
			n.insert(len(n.children), child)
		}
		n = n.byKey[key]
		if len(key) > maxKeyLength {
			b.record(b.errorAt(offset, fmt.Sprintf("a key may be at most %d bytes long", maxKeyLength)))
		}
	}
	return n
}

func (b *treeBuilder) countKey(offset int) {
	b.keys++
	if b.keys > maxKeys {
		b.record(b.errorAt(offset, fmt.Sprintf("the file has more than %d keys, tables and rows", maxKeys)))
	}
}

func (b *treeBuilder) newNode(parent *node, offset int) *node {
	n := &node{kind: table, parent: parent, depth: parent.depth + 1, keyOffset: int32(offset), offset: int32(offset)}
	if n.depth > maxDepth {
		b.record(b.errorAt(offset, fmt.Sprintf("tables and lists are nested more than %d deep", maxDepth)))
	}
	return n
}

func (b *treeBuilder) element(array *node, offset int) *node {
	n := b.newNode(array, offset)
	n.index = int32(len(array.children))
	array.children = append(array.children, n)
	return n
}

// fill gives n the value of e.
func (b *treeBuilder) fill(n *node, e *unstable.Node) {
	switch e.Kind {
	case unstable.Array:
		// An array has no range of its own: it stands at its key or, within
		// another array, at its first element.
		n.kind = list
		for items := e.Children(); items.Next() && b.err == nil; {
			item := b.element(n, int(n.offset))
			b.fill(item, items.Node())
			if item.kind == list || item.kind == table {
				b.countKey(int(item.offset)) // go-toml searches these as it does keys
			}
		}
		if n.parent != nil && n.parent.kind == list && len(n.children) > 0 {
			n.offset = n.children[0].offset
		}
	case unstable.InlineTable:
		n.offset = int32(e.Raw.Offset)
		for items := e.Children(); items.Next() && b.err == nil; {
			b.fill(b.descend(n, items.Node()), items.Node().Value())
		}
	default:
		n.kind, n.offset = scalarKind(e.Kind), int32(e.Raw.Offset)
		n.raw = b.src[e.Raw.Offset:][:e.Raw.Length]
		if n.kind == text {
			n.text = string(e.Data)
		}
	}
}

func scalarKind(k unstable.Kind) kind {
	switch k {
	case unstable.String:
		return text
	case unstable.Integer:
		return integer
	case unstable.Float:
		return float
	case unstable.Bool:
		return boolean
	}
	return datetime
}
