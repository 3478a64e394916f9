package selection_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"mcstudy/fit/selection"
)

func parse(t *testing.T, text string) *selection.Criterion {
	t.Helper()
	c, err := selection.ParseCriterion(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return c
}

func TestEachNameIsItsOwnInput(t *testing.T) {
	in := selection.Inputs{H: 1, ChiSq: 2, DF: 3, Q: 4, Increments: 5, Size: 6, Effective: 7, LogDet: 8, Kept: 9}
	names := []string{"H", "chisq", "df", "q", "n", "N", "t", "logdet", "k"}
	inputs := []selection.Input{
		selection.H, selection.ChiSq, selection.DF, selection.Q,
		selection.Increments, selection.Size, selection.Effective, selection.LogDet, selection.Kept,
	}
	for i, name := range names {
		c := parse(t, " mine =  "+name+" ")
		if c.Name != "mine" || c.Formula != name || c.BuiltIn || c.Value(in) != float64(i+1) {
			t.Errorf("%s is read as %+v, with the value %v", name, c, c.Value(in))
		}
		for j, input := range inputs {
			if c.Needs(input) != (i == j) {
				t.Errorf("%s needs %s: %v", name, names[j], c.Needs(input))
			}
		}
	}
}

func TestBuiltInCriteria(t *testing.T) {
	in := selection.Inputs{H: -100, Q: 7, Increments: 1000, Size: 900}
	for name, want := range map[string]float64{"QAIC": 214, "qbic": 200 + 7*math.Log(1000)} {
		c := parse(t, name)
		if !c.BuiltIn || !(math.Abs(c.Value(in)-want) < 1e-12) {
			t.Errorf("%s is %v, want %v", name, c.Value(in), want)
		}
	}
}

func TestTICAndGBIC(t *testing.T) {
	paper := selection.Inputs{H: -100, Q: 7, Effective: 7, Increments: 1000, Kept: 900, Size: 900}
	windowed := selection.Inputs{H: -100, Q: 7, Effective: 11, Increments: 1000, Kept: 900, Size: 180}
	for i, c := range []struct{ got, want float64 }{
		{parse(t, "TIC").Value(paper), selection.QAIC.Value(paper)},
		{parse(t, "GBIC").Value(paper), selection.QBIC.Value(paper)},
		{selection.TIC.Value(windowed), 222},
		{selection.GBIC.Value(windowed), 200 + 11*math.Log(200)},
	} {
		if !(math.Abs(c.got-c.want) < 1e-12) {
			t.Errorf("case %d gives %v, want %v", i, c.got, c.want)
		}
	}
}

func TestParseErrorsHaveOffsets(t *testing.T) {
	for _, test := range []struct {
		text    string
		offset  int
		message string
	}{
		{" QAIK", 1, `did you mean "QAIC"`},
		{"-2*H + q", 0, "NAME = formula"},
		{"qbic = -2*H", 0, "QBIC is built in"},
		{"  a/b = H", 2, "a criterion's name"},
		{"= H", 0, "a criterion's name"},
		{strings.Repeat("a", 41) + " = H", 0, "a criterion's name"},
		{"A = -2*H + chisqq", 11, `did you mean "chisq"`},
		{"A = H + * q", 8, "*"},
	} {
		_, err := selection.ParseCriterion(test.text)
		e, ok := errors.AsType[*selection.SyntaxError](err)
		if !ok || e.Offset != test.offset || !strings.Contains(e.Msg, test.message) {
			t.Errorf("%q gives %#v, want %q at %d", test.text, err, test.message, test.offset)
		}
	}
}

func TestSelect(t *testing.T) {
	type fits = []selection.Inputs
	nan := math.NaN()
	for _, test := range []struct {
		name string
		fits fits
		best int
		tied bool
	}{
		{"the least", fits{{H: -9, Q: 1}, {H: -5, Q: 2}, {H: -4.5, Q: 3}}, 1, false},
		{"NaN first", fits{{H: nan}, {H: -1}, {H: -2}}, selection.None, false},
		{"NaN last", fits{{H: -1}, {H: -2}, {H: nan}}, selection.None, false},
		{"an exact tie", fits{{H: -5, Q: 1}, {H: -4, Q: 2}}, selection.None, true},
		{"equivalent models", fits{{H: -5, Q: 1}, {H: -5 + 1e-8, Q: 1}}, selection.None, true},
		{"a near tie of different fits", fits{{H: -5, Q: 1}, {H: -4 + 1e-8, Q: 2}}, 1, false},
		{"a tie for second place", fits{{H: -5}, {H: -5}, {H: -1}}, 2, false},
	} {
		best, tied := selection.QAIC.Select(test.fits)
		if best != test.best || tied != test.tied {
			t.Errorf("%s: got %d and %v, want %d and %v", test.name, best, tied, test.best, test.tied)
		}
	}
}
