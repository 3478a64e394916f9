package figure

import (
	"bytes"
	"math"
	"math/rand/v2"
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
		c.boxes, c.texts = append(c.boxes, vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: f.Width(s), Y: 0.7 * f.Font.Size})}), append(c.texts, s)
	}
}

func TestTextNeitherOverlapsNorIsClipped(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	name := func() string { return strings.Repeat("ξ<long> name ", rng.IntN(4)) + "x" }
	for trial := range 60 {
		scale := math.Pow10(rng.IntN(17) - 8)
		chart := &Chart{Columns: 1 + rng.IntN(4)}
		if trial%4 == 0 {
			chart.Rows, chart.Columns = []string{name(), name(), name()}, 2
		}
		for range 1 + rng.IntN(6) {
			p := Panel{Title: name(), X: Axis{Label: "x", Log: trial%2 == 1}}
			for g := range 1 + rng.IntN(Groups) {
				s := Series{Name: name() + string(rune('a'+g)), Group: g}
				for i := range 3 {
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
