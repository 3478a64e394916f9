package config

import (
	"errors"
	"math"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"mcstudy/internal/fmath"
)

// checkValue compares v with what go-toml's own decoder makes of it.
func checkValue(t *testing.T, v Value, decoded any) {
	t.Helper()
	same := true
	switch want := decoded.(type) {
	case map[string]any:
		same = v.IsTable() && len(v.Keys()) == len(want)
		for key, item := range want {
			checkValue(t, v.Get(key), item)
		}
	case []any:
		items := v.List()
		same = v.IsList() && len(items) == len(want)
		for i := 0; same && i < len(want); i++ {
			checkValue(t, items[i], want[i])
		}
	case string:
		same = v.IsString() && v.Text("") == want
		for offset := range min(len(want)+2, 100) {
			same = same && v.ErrorAt(offset, "here") != nil
		}
	case int64:
		same = v.Int(^want) == want
	case bool:
		same = v.Bool(!want) == want
	case float64:
		got := v.Float(math.NaN())
		same = got == want || !fmath.IsFinite(want) && math.IsNaN(got)
	}
	if !same {
		t.Fatal(v.Errorf("differs from %v", decoded))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample, "1e4,5")
	f.Add("\uFEFFa.b = \"\"\"\\\r\n \\u00e9\"\"\"\r\n[a.c]\n[[x]]\n[x.y]\n[[x]]\n[[x.z]]\n''=1", "word")
	f.Add(`a = [{b = 1_0.0_1e+0_1}, [], {}, 0o17, 0b1, -0.0, +inf, -nan, 07:32:00, 1979-05-27 07:32:00Z]`, "-inf")
	f.Fuzz(func(t *testing.T, src, flag string) {
		file, err := Parse("c.toml", []byte(src))
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Line < 1 || e.Column < 1 {
				t.Fatalf("error without a position: %v", err)
			}
			return
		}
		var decoded map[string]any
		if err := toml.Unmarshal([]byte(file.src), &decoded); err != nil {
			t.Fatal(err)
		}
		checkValue(t, file.Root(), decoded)
		file.Override("-n", flag, "design", "n")
		toJSON(t, file) // It must be valid.
	})
}
