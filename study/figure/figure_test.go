package figure

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// textBoxes records where the unrotated text of a drawing lands.
type textBoxes struct {
	recorder.Canvas
	rotated bool
	boxes   []vg.Rectangle
	texts   []string
}

func (c *textBoxes) Rotate(float64) { c.rotated = true }
func (c *textBoxes) Pop()           { c.rotated = false }

func (c *textBoxes) FillString(f font.Face, at vg.Point, s string) {
	if !c.rotated && s != "" {
		size := vg.Point{X: f.Width(s), Y: 0.7 * f.Font.Size}
		c.boxes = append(c.boxes, vg.Rectangle{Min: at, Max: at.Add(size)})
		c.texts = append(c.texts, s)
	}
}

// wantAllText checks that every title, axis label, legend entry and row name of a chart was drawn, and tick labels too.
func wantAllText(t *testing.T, trial int, chart *Chart, drawn []string) {
	t.Helper()
	// Lines may wrap anywhere, so the texts are compared without their spaces.
	squeeze := func(s string) string { return strings.ReplaceAll(s, " ", "") }
	all := squeeze(strings.Join(drawn, ""))
	wants := slices.Clone(chart.Rows)
	for _, p := range chart.Panels {
		wants = append(wants, p.Title, p.X.Label)
		for _, s := range p.Series {
			wants = append(wants, s.Name)
		}
	}
	for _, want := range wants {
		if !strings.Contains(all, squeeze(want)) {
			t.Fatalf("trial %d: %q is not among %q", trial, want, drawn)
		}
	}
	ticks := 0
	for _, s := range drawn {
		if _, err := strconv.ParseFloat(strings.Replace(s, "−", "-", 1), 64); err == nil {
			ticks++
		}
	}
	if ticks < len(chart.Panels) {
		t.Fatalf("trial %d: %d panels have only %d tick labels", trial, len(chart.Panels), ticks)
	}
}

func TestTextNeitherOverlapsNorIsClipped(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	// Each name ends in its own number, so that none is found within another.
	names := 0
	name := func() string {
		names++
		return fmt.Sprintf("%s#%d.", strings.Repeat("ξ<long> name ", rng.IntN(4)), names)
	}
	for trial := range 60 {
		scale := math.Pow10(rng.IntN(17) - 8)
		chart := &Chart{Columns: 1 + rng.IntN(4)}
		if trial%4 == 0 {
			chart.Rows, chart.Columns = []string{name(), name(), name()}, 2
		}
		for range 1 + rng.IntN(6) {
			p := Panel{Title: name(), X: Axis{Label: fmt.Sprintf("x%d.", len(chart.Panels)), Log: trial%2 == 1}}
			for g := range 1 + rng.IntN(Groups) {
				s := Series{Name: name(), Group: g}
				for i := range 3 {
					// Most values are positive, and the rest are zero or NaN.
					x := scale * []float64{rng.ExpFloat64(), 0, math.NaN()}[rng.IntN(6)/4+rng.IntN(8)/7]
					s.Add(x, float64(i), 0, 1)
				}
				p.Series = append(p.Series, s)
			}
			chart.Panels = append(chart.Panels, p)
		}
		var c textBoxes
		w, h := chart.Size()
		chart.Draw(draw.NewCanvas(&c, w, h))
		wantAllText(t, trial, chart, c.texts)
		for i, a := range c.boxes {
			if !(a.Min.X >= 0 && a.Min.Y >= 0 && a.Max.X <= w && a.Max.Y <= h) {
				t.Fatalf("trial %d: %q is clipped", trial, c.texts[i])
			}
			for j, b := range c.boxes[:i] {
				if a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y {
					t.Fatalf("trial %d: %q overlaps %q", trial, c.texts[i], c.texts[j])
				}
			}
		}
	}
}

func TestAnAxisOverDecadesIsLogarithmic(t *testing.T) {
	for _, c := range []struct {
		values []float64
		log    bool
	}{
		{[]float64{0, 0.001, 0.01, 0.1, 1}, true}, {[]float64{-100, -10, -1, 0, 1, 10}, true},
		{[]float64{1e3, 1e4, 1e5}, true}, {[]float64{0, 0.01, 0.02, 0.03, 0.04}, false}, {[]float64{0, 1}, false},
	} {
		var a Axis
		a.ChooseScale(c.values)
		p := newPlot("", 100)
		a.apply(&p.X, c.values, 0, 100, false)
		// On the right scale, each of these sets is about evenly spaced.
		for i, v := range c.values {
			even := float64(i) / float64(len(c.values)-1)
			if at := p.X.Norm(v); a.Log != c.log || !a.shows(v) || !(math.Abs(at-even) < 0.1) {
				t.Errorf("%v: log is %v, and %g is at %g of the axis", c.values, a.Log, v, at)
			}
		}
	}
}

func TestPeersShareAColourScale(t *testing.T) {
	low := &HeatMap{Panels: []HeatPanel{{Values: [][]float64{{70, 85}}}}}
	high := &HeatMap{Panels: []HeatPanel{{Values: [][]float64{{95, 100}}}}, Peers: []*HeatMap{low}}
	if s := high.scale(); s.lo != 70 || s.hi != 100 {
		t.Errorf("the scale runs from %g to %g", s.lo, s.hi)
	}
}

func TestPDFRepeatsExactly(t *testing.T) {
	m := &HeatMap{
		Quantity: "ξ 日本 😀", X: Categories("x", []string{"a", "b"}), Y: Categories("y", []string{"c"}),
		Panels: []HeatPanel{{Values: [][]float64{{1, math.NaN()}}}},
	}
	a, err := PDF(m)
	if b, _ := PDF(m); err != nil || len(a) == 0 || !bytes.Equal(a, b) {
		t.Errorf("two renderings differ, or failed: %v", err)
	}
}
