package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `title = "ξ" # a comment
seed = 0x10

[design]
n = [5e4, 100_000]
rho = 0.4

[design.factors]
z = [0, 1]
a = 2

[truth]
model = """
f =~ x1
f =~ x2
"""

[[truth.process]]
jumps = { rate = 2, together = true }
kappa = [[1, 2], [3, 4]]

[[truth.process]]
jumps.law = 'laplace'
`

func mustParse(t *testing.T, src string) *File {
	t.Helper()
	f, err := Parse("c.toml", []byte(src))
	if err != nil {
		t.Fatalf("%.200s\n%v", src, err)
	}
	return f
}

func toJSON(t *testing.T, f *File) string {
	t.Helper()
	data, err := json.Marshal(f)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRead(t *testing.T) {
	f := mustParse(t, sample)
	root := f.Root().Only("title", "seed", "design", "truth", "unused")
	design, processes := root.Get("design"), root.Get("truth").Get("process").List()
	got := fmt.Sprintln(root.Get("title").Text(""), root.Get("seed").Int(0), root.Get("seed").Float(0),
		design.Get("n").List()[0].Int(0), design.Get("n").List()[1].Int(0), design.Get("rho").List()[0].Float(0),
		design.Get("D").Float(10), design.Get("factors").Keys(), root.Get("unused").Only().Get("x").List(),
		processes[0].Get("jumps").Get("together").Bool(false), processes[0].Get("kappa").List()[1].List()[0].Float(0),
		processes[1].Get("jumps").Get("law").Choice("normal", "normal", "laplace"))
	if want := "ξ 16 16 50000 100000 0.4 10 [z a] [] true 3 laplace\n"; got != want || f.Err() != nil {
		t.Errorf("got %s, %v\nwant %s", got, f.Err(), want)
	}
}

func TestZeroValue(t *testing.T) {
	var v Value
	if v.Only().Required().Get("a").Present() || v.List() != nil || v.Int(3) != 3 || v.ErrorAt(5, "bad") == nil {
		t.Error("the zero Value is not absent")
	}
}

func TestErrors(t *testing.T) {
	only := func(v Value) { v.Only("n", "rho") }
	number := func(v Value) { v.Get("n").Float(0) }
	whole := func(v Value) { v.Get("n").Int(0) }
	for _, c := range []struct {
		src  string
		read func(Value)
		want string
	}{
		{"rh0 = 0.4", only, `2:1: d.rh0: unknown key; did you mean "rho"?`},
		{"n = 1\n  N = 5", only, `3:3: d.N: unknown key; did you mean "n"?`},
		{"'a b'.c = 1", only, `2:1: d."a b": unknown key; the keys here are n, rho`},
		{"n = nan", number, "2:5: d.n: expected a finite number, found nan"},
		{"n = -nan", number, "2:5: d.n: expected a finite number, found -nan"},
		{"n = -inf", whole, "2:5: d.n: expected a whole number, found -inf"},
		{"n = 1.5", whole, "2:5: d.n: expected a whole number, found 1.5"},
		{"n = 1e19", whole, "2:5: d.n: 1e19 is too large"},
		{"n = '5'", number, `2:5: d.n: expected a number, found the text "5"`},
		{"n = true", number, "2:5: d.n: expected a number, found true"},
		{"n = 2020-01-02", number, "2:5: d.n: expected a number, found 2020-01-02"},
		{"n = [1]", number, "2:1: d.n: expected a number, found a list"},
		{"n = []", func(v Value) { v.Get("n").List() }, "2:1: d.n: the list is empty"},
		{"n = 1", func(v Value) { v.Get("n").Get("x") }, "2:5: d.n: expected a table, found 1"},
		{"", func(v Value) { v.Get("a").Get("b").Required() }, "1:2: d.a.b: is missing"},
		{"n = ['é', 2]", func(v Value) { v.Get("n").List()[1].Text("") },
			"2:11: d.n[2]: expected text in quotes, found 2"},
		{"n = [[1],\n [2]]", func(v Value) { v.Get("n").List()[1].Int(0) },
			"3:3: d.n[2]: expected a whole number, found a list"},
		{"[[d.p]]\n[[d.p]]", func(v Value) { v.Get("p").List()[1].Get("of").Required() }, "3:3: d.p[2].of: is missing"},
		{"n = 'Normal'", func(v Value) { v.Get("n").Choice("t", "normal", "t") },
			`2:5: d.n: expected "normal" or "t", found the text "Normal"; did you mean "normal"?`},
	} {
		f := mustParse(t, "[d]\n"+c.src)
		c.read(f.Root().Get("d"))
		if later := f.Root().Errorf("later"); later.Error() != "c.toml:1:1: later" {
			t.Errorf("a second error reads %q", later)
		}
		if got := f.Err().Error(); got != "c.toml:"+c.want {
			t.Errorf("%q:\n got %s\nwant c.toml:%s", c.src, got, c.want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	var manyKeys strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&manyKeys, "k%d = 1\n", i)
	}
	for _, c := range []struct{ src, want string }{
		{"a = 1\nb = ['é', ?]", "c.toml:2:11: invalid TOML"},
		{"a = 1\na = 2", "c.toml:2:1: invalid TOML: key a is already defined"},
		{"[t]\n[t]", "c.toml:2:2: invalid TOML"},
		{"a = 1\n[[a.b]]", "c.toml:2:3: invalid TOML"},
		{"a = 99999999999999999999", "c.toml:1:5: invalid TOML"},
		{"a = 1\n# caf\xe9\n", "c.toml:2:6: invalid TOML: invalid UTF-8"},
		{"a = 1\rb = 2", "c.toml:1:6: a line must end in LF or CR LF"},
		{"a = " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than"},
		{"a = " + strings.Repeat("[", 1e6), "c.toml:1:"},
		{strings.Repeat("a.", 1000) + "a = 1", "nested more than"},
		{strings.Repeat("a", 1000) + " = 1", "at most 256 bytes"},
		{manyKeys.String(), "c.toml:20001:1: the file has more than 20000 keys"},
		{"a = [" + strings.Repeat("[1],", maxKeys) + "]", "more than 20000 keys, tables and rows"},
		{strings.Repeat("#", MaxSize+1), "c.toml: the file is larger than 16 MB"},
	} {
		_, err := Parse("c.toml", []byte(c.src))
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.src, err, c.want)
		}
	}
}

// savedForms returns src as the editors of Unix and Windows save it.
func savedForms(t *testing.T, src string) []string {
	t.Helper()
	crlf := strings.ReplaceAll(src, "\n", "\r\n")
	forms := []string{src, crlf, "\uFEFF" + crlf}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		forms = append(forms, wide)
	}
	return forms
}

func TestWindowsFiles(t *testing.T) {
	want := toJSON(t, mustParse(t, sample))
	for i, src := range savedForms(t, sample) {
		if got := toJSON(t, mustParse(t, src)); got != want {
			t.Errorf("form %d: got %s, want %s", i, got, want)
		}
	}
}

func TestErrorAt(t *testing.T) {
	for _, literal := range []string{
		`"@"`, `'ξ\n@'`, `"ξ\t\"\\\u00e9\U0001F600\xe9\e @ x"`,
		"'''\nξ\\\n @'''", "'''@'''", "'''\n\n''@'''''",
		"\"\"\"\na\n\"ξ\\n @\"\"\"", "\"\"\"a \\  \n\n\t @\n\"\"\"", "\"\"\"\\\n  @\"\"\"",
		"'''" + strings.Repeat("ξξξ\n", 100) + strings.Repeat("ξ", 300) + "@'''",
	} {
		src := "# ξ\nm = " + literal + "\n"
		before, _, _ := strings.Cut(src, "@")
		lines := strings.Split(before, "\n")
		want := fmt.Sprintf("c.toml:%d:%d: m: here", len(lines), 1+len([]rune(lines[len(lines)-1])))
		for i, form := range savedForms(t, src) {
			f := mustParse(t, form)
			m := f.Root().Get("m")
			if err := m.ErrorAt(strings.Index(m.Text(""), "@"), "here"); err.Error() != want ||
				!errors.Is(f.Err(), err) {
				t.Errorf("%q, form %d: got %v, want %s", literal, i, err, want)
			}
		}
	}
}

func TestOverride(t *testing.T) {
	f := mustParse(t, "[design]\nn = 1\nT = 2\n[design.factors]\na = 1")
	f.Override("-n", "1e4, 100_000", "design", "n")
	f.Override("-D", "2.", "design", "D")
	f.Override("-seed", "9007199254740993", "seed")
	f.Override("-law", `a"b`, "x", "y", "law")
	const want = `{"seed":9007199254740993,"x":{"y":{"law":"a\"b"}},"design":{"n":[10000,100000],"T":2,"D":2,` +
		`"factors":{"a":1}}}`
	if got := toJSON(t, f); got != want || f.Err() != nil {
		t.Errorf("got %s, %v\nwant %s", got, f.Err(), want)
	}

	for _, c := range []struct{ src, value, want string }{
		{"", "5,x", `-n: expected a whole number, found the text "x"`},
		{"", "5,", `-n: expected a whole number, found the text ""`},
		{"", "NaN", "-n: expected a whole number, found nan"},
		{"", "10,000", "-n: commas separate the values of a list"},
		{"design = 3", "5", "c.toml:1:10: design: expected a table, found 3"},
	} {
		f := mustParse(t, c.src)
		f.Override("n", c.value, "design", "n")
		for _, n := range f.Root().Get("design").Get("n").List() {
			n.Int(0)
		}
		if f.Err() == nil || !strings.HasPrefix(f.Err().Error(), c.want) {
			t.Errorf("-n %s: got %v, want %s", c.value, f.Err(), c.want)
		}
	}
}

func TestKeysKeepTheirOrder(t *testing.T) {
	f := mustParse(t, sample)
	if got := f.Root().Get("design").Get("factors").Keys(); !slices.Equal(got, []string{"z", "a"}) {
		t.Errorf("the factors are %v", got)
	}
}

func BenchmarkParseMatrix(b *testing.B) {
	row := "[" + strings.Repeat("0.25, ", 1000) + "],\n"
	data := []byte("kappa = [\n" + strings.Repeat(row, 1000) + "]")
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := Parse("c.toml", data); err != nil {
			b.Fatal(err)
		}
	}
}
