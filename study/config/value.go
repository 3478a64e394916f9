package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcstudy/internal/fmath"
	"mcstudy/internal/suggest"
)

// A Value is a value in a File, or a key that is absent from it. An absent key
// has the position of its table. The zero Value is absent and belongs to no
// file, so its errors are recorded nowhere.
type Value struct {
	file *File
	node *node
}

func (v Value) kind() kind {
	if v.node == nil {
		return absent
	}
	return v.node.kind
}

// Present reports whether the value was given.
func (v Value) Present() bool { return v.kind() != absent }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.kind() == text }

// IsList reports whether the value is an array, or an array of tables.
func (v Value) IsList() bool { return v.kind() == list }

// IsEmpty reports whether the value is an array without elements.
func (v Value) IsEmpty() bool { return v.IsList() && len(v.node.children) == 0 }

// IsTable reports whether the value is a table.
func (v Value) IsTable() bool { return v.kind() == table }

// Required records an error if v is absent, and returns v.
func (v Value) Required() Value {
	if !v.Present() {
		v.Failf("is missing")
	}
	return v
}

// is reports whether v has one of the kinds. If it is present with another, is
// records an error.
func (v Value) is(want string, kinds ...kind) bool {
	ok := slices.Contains(kinds, v.kind())
	if !ok && v.Present() {
		v.Failf("expected %s, found %s", want, v.node.describe())
	}
	return ok
}

// Get returns the value of a key of v, which must be a table or absent.
func (v Value) Get(key string) Value {
	if v.node == nil {
		return Value{}
	}
	if v.is("a table", table) && v.node.byKey[key] != nil {
		return Value{v.file, v.node.byKey[key]}
	}
	return Value{v.file, &node{parent: v.node, key: key, offset: v.node.offset, flag: v.node.flag}}
}

// Keys returns the keys of v, which must be a table or absent, in file order.
func (v Value) Keys() []string {
	if !v.is("a table", table) {
		return nil
	}
	keys := make([]string, len(v.node.children))
	for i, child := range v.node.children {
		keys[i] = child.key
	}
	return keys
}

// Only records an error unless v is absent, or a table with no keys but those
// listed. It returns v.
func (v Value) Only(keys ...string) Value {
	for _, key := range v.Keys() {
		if v.file == nil || v.file.err != nil {
			break
		}
		if slices.Contains(keys, key) {
			continue
		}
		child := v.Get(key)
		hint := suggest.Hint(key, keys)
		if hint == "" && len(keys) > 0 {
			hint = "; the keys here are " + strings.Join(keys, ", ")
		}
		msg := "unknown key" + hint
		if child.node.flag != "" {
			msg = "does not apply to this config"
		}
		v.file.record(child.newError(int(child.node.keyOffset), msg))
	}
	return v
}

// List returns the elements of an array or an array of tables. Any other value
// is a list of one, and an absent value is nil. An empty array is an error.
func (v Value) List() []Value {
	switch {
	case !v.Present():
		return nil
	case !v.IsList():
		return []Value{v}
	case len(v.node.children) == 0:
		v.Failf("the list is empty")
		return nil
	}
	values := make([]Value, len(v.node.children))
	for i, child := range v.node.children {
		values[i] = Value{v.file, child}
	}
	return values
}

// Float returns a finite number, or def if v is absent or anything else.
func (v Value) Float(def float64) float64 {
	if !v.is("a number", integer, float) {
		return def
	}
	x := v.node.float()
	if !fmath.IsFinite(x) {
		v.Failf("expected a finite number, found %s", v.node.describe())
		return def
	}
	return x
}

// Int returns a whole number, which may be written like 1e5, or def if v is
// absent or anything else.
func (v Value) Int(def int64) int64 {
	if !v.is("a whole number", integer, float) {
		return def
	}
	if v.kind() == integer {
		return v.node.int()
	}
	switch x := v.node.float(); {
	case !fmath.IsFinite(x) || x != math.Trunc(x):
		v.Failf("expected a whole number, found %s", v.node.describe())
	case math.Abs(x) >= 1<<53: // it may have been rounded
		v.Failf("%s is too large", v.node.describe())
	default:
		return int64(x)
	}
	return def
}

// Text returns a string, or def if v is absent or anything else.
func (v Value) Text(def string) string {
	if !v.is("text in quotes", text) {
		return def
	}
	return v.node.text
}

// Bool returns a boolean, or def if v is absent or anything else.
func (v Value) Bool(def bool) bool {
	if !v.is("true or false", boolean) {
		return def
	}
	return v.node.raw == "true"
}

// Choice returns a string that is one of the options, or def if v is absent or
// anything else.
func (v Value) Choice(def string, options ...string) string {
	if !v.Present() {
		return def
	}
	if v.IsString() && slices.Contains(options, v.node.text) {
		return v.node.text
	}
	quoted := make([]string, len(options))
	for i, option := range options {
		quoted[i] = strconv.Quote(option)
	}
	hint := suggest.Hint(v.node.text, options)
	v.Failf("expected %s, found %s%s", strings.Join(quoted, " or "), v.node.describe(), hint)
	return def
}

// Errorf returns an *Error at v, whose message is v's dotted key, a colon and
// the formatted text. It records the error if it is the file's first.
func (v Value) Errorf(format string, args ...any) error {
	return v.report(0, fmt.Sprintf(format, args...))
}

// ErrorAt is like Errorf, but places the error at a byte offset within the
// string that Text returns. If v is not a string, the offset is ignored.
func (v Value) ErrorAt(offset int, format string, args ...any) error {
	if !v.IsString() {
		return v.Errorf(format, args...)
	}
	return v.report(v.node.sourceOffset(offset), fmt.Sprintf(format, args...))
}

// Failf is Errorf for callers that read on, and check [File.Err] afterwards.
func (v Value) Failf(format string, args ...any) {
	if v.file != nil && v.file.err == nil {
		v.file.err = v.Errorf(format, args...)
	}
}

// report records an error that lies skip bytes into the source of v.
func (v Value) report(skip int, msg string) error {
	if v.file == nil {
		return &Error{File: "config", Msg: msg}
	}
	err := v.newError(int(v.node.offset)+skip, msg)
	v.file.record(err)
	return err
}

func (v Value) newError(offset int, msg string) *Error {
	if v.node.flag != "" {
		return &Error{File: v.node.flag, Msg: msg}
	}
	if name := v.node.name(); name != "" {
		msg = name + ": " + msg
	}
	return v.file.errorAt(offset, msg)
}
