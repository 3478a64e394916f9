package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"mcstudy/study/report"
)

// A HeatMap is panels of one quantity over two axes, on one colour scale.
type HeatMap struct {
	Quantity string
	X, Y     Axis // from Categories
	Panels   []HeatPanel

	// Counts sets a scale from zero that is logarithmic above 1, for values
	// that span many orders of size.
	Counts bool

	// Peers are other maps whose values the colour scale covers too, so that they can be compared.
	Peers []*HeatMap
}

// A HeatPanel holds a value for each y and x, in that order. NaN is left blank.
type HeatPanel struct {
	Title  string
	Values [][]float64
}

const scaleHeight vg.Length = 42

func (m *HeatMap) columns() int { return min(len(m.Panels), 2) }

func (m *HeatMap) panelSize() (w, h vg.Length) {
	w = min((pageWidth-2*margin)/vg.Length(m.columns())-gap, 300)
	h = min(vg.Length(len(m.Y.Ticks))*20, 200) + 50
	return w, h
}

// Size implements [Drawing].
func (m *HeatMap) Size() (w, h vg.Length) {
	w, h = m.panelSize()
	columns := vg.Length(m.columns())
	rows := vg.Length((len(m.Panels) + 1) / 2)
	return 2*margin + columns*(w+gap), scaleHeight + 2*margin + rows*(h+gap) - gap
}

// A heatScale maps values to shades from 0 to 1.
type heatScale struct {
	lo, hi float64
	counts bool
}

func (m *HeatMap) scale() heatScale {
	s := heatScale{lo: math.Inf(1), hi: math.Inf(-1), counts: m.Counts}
	panels := slices.Clone(m.Panels)
	for _, peer := range m.Peers {
		panels = append(panels, peer.Panels...)
	}
	for _, p := range panels {
		for _, row := range p.Values {
			for _, v := range row {
				if !math.IsNaN(v) {
					s.lo, s.hi = min(s.lo, v), max(s.hi, v)
				}
			}
		}
	}
	if m.Counts || !(s.lo < s.hi) {
		s.lo, s.hi = 0, max(s.hi, 1)
	}
	return s
}

func (s heatScale) shade(v float64) float64 {
	if s.counts {
		return math.Log1p(v) / math.Log1p(s.hi)
	}
	return (v - s.lo) / (s.hi - s.lo)
}

func (s heatScale) ticks() []Tick {
	if !s.counts || s.hi < 10 {
		return roundTicks(s.lo, s.hi, false)
	}
	return append([]Tick{{0, "0"}}, roundTicks(0, max(math.Log10(s.hi), 2), true)...)
}

// blue returns the colour of a shade between 0 (light) and 1 (dark).
func blue(shade float64) color.Color {
	mix := func(light, dark float64) uint8 { return uint8(light + shade*(dark-light)) }
	return color.RGBA{mix(240, 8), mix(246, 56), mix(252, 120), 255}
}

// Draw implements [Drawing].
func (m *HeatMap) Draw(c draw.Canvas) {
	scale := m.scale()
	m.drawScale(c, scale)
	c.Max.Y -= scaleHeight
	w, h := m.panelSize()
	plots := make([]*plot.Plot, len(m.Panels))
	for i, panel := range m.Panels {
		p := newPlot(panel.Title, w-gap)
		p.Add(tiles{panel.Values, scale})
		m.X.apply(&p.X, nil, 0, w-45, false)
		m.Y.apply(&p.Y, nil, 0, h-50, true)
		plots[i] = p
	}
	drawGrid(c, plots, m.columns())
}

// drawScale draws the colour bar, with the quantity's name above it and ticks below.
func (m *HeatMap) drawScale(c draw.Canvas, s heatScale) {
	const length, thickness, steps = 220, 8, 44
	left, top := c.Center().X-length/2, c.Max.Y-margin-lineHeight
	c.FillText(textStyle(textSize, text.XCenter, text.YTop), vg.Point{X: c.Center().X, Y: c.Max.Y - margin}, m.Quantity)
	// Each step is painted up to the right end, over the one before, so that no seams show.
	for i := range steps {
		c.SetColor(blue((float64(i) + 0.5) / steps))
		step := vg.Rectangle{
			Min: vg.Point{X: left + vg.Length(i)*length/steps, Y: top - thickness},
			Max: vg.Point{X: left + length, Y: top},
		}
		c.Fill(step.Path())
	}
	for _, t := range s.ticks() {
		if shade := s.shade(t.At); shade <= 1 {
			x := left + length*vg.Length(shade)
			c.StrokeLine2(draw.LineStyle{Color: color.Black, Width: 0.5}, x, top-thickness, x, top-thickness-2)
			c.FillText(textStyle(tickSize, text.XCenter, text.YTop), vg.Point{X: x, Y: top - thickness - 2}, t.Label)
		}
	}
}

// tiles draws a panel's values, each with its number if there is room.
type tiles struct {
	values [][]float64
	scale  heatScale
}

// Plot implements [plot.Plotter].
func (t tiles) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	corner := func(x, y int) vg.Point { return vg.Point{X: toX(float64(x) - 0.5), Y: toY(float64(y) - 0.5)} }
	for y, row := range t.values {
		for x, v := range row {
			if math.IsNaN(v) {
				continue
			}
			tile := vg.Rectangle{Min: corner(x, y), Max: corner(x+1, y+1)}
			shade := t.scale.shade(v)
			c.SetColor(blue(shade))
			c.Fill(tile.Path())
			style := textStyle(tickSize, text.XCenter, text.YCenter)
			label := report.Number(v, 2).Text
			if 10 <= v && v < 1e5 {
				label = report.Fixed(v, 0).Text
			}
			if shade > 0.55 {
				style.Color = color.White
			}
			size := tile.Size()
			if size.X >= max(style.Width(label)+2, 22) && size.Y >= lineHeight {
				c.FillText(style, tile.Min.Add(size.Scale(0.5)).Add(vg.Point{Y: 1}), label)
			}
		}
	}
}
