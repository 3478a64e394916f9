package figure

import (
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	pageWidth  vg.Length = 468
	pageHeight vg.Length = 560 // which leaves room for a legend and a caption
	margin     vg.Length = 6
	gap        vg.Length = 12
	textSize   vg.Length = 9
	tickSize   vg.Length = 8
	lineHeight vg.Length = 12
)

// Groups is the number of distinct combinations of colour, marker and dash. Higher groups reuse them.
const Groups = 6

var (
	sans = font.Font{Typeface: "Liberation", Variant: "Sans"}
	grey = color.Gray{Y: 110}
	pale = color.Gray{Y: 200}

	colours = [Groups]color.Color{
		color.RGBA{0, 114, 178, 255}, color.RGBA{213, 94, 0, 255}, color.RGBA{0, 158, 115, 255},
		color.Black, color.RGBA{204, 121, 167, 255}, color.RGBA{230, 159, 0, 255},
	}
	dashes = [Groups][]vg.Length{nil, {5, 2}, {1.5, 1.5}, {6, 2, 1.5, 2}, {3, 3}, {9, 2}}
)

func textStyle(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{
		Color:   color.Black,
		Font:    font.From(sans, size),
		XAlign:  x,
		YAlign:  y,
		Handler: plot.DefaultTextHandler,
	}
}

func textWidth(s string, size vg.Length) vg.Length { return textStyle(size, 0, 0).Width(s) }

// wrap breaks s into lines no wider than width, within words if it must.
func wrap(s string, width vg.Length) string {
	var lines []string
	line := []rune{}
	for _, r := range s {
		line = append(line, r)
		if len(line) == 1 || textWidth(string(line), textSize) <= width {
			continue
		}
		cut := len(line) - 1
		for i := cut; i > 0; i-- {
			if line[i] == ' ' {
				cut = i
				break
			}
		}
		lines = append(lines, string(line[:cut]))
		line = []rune(strings.TrimLeft(string(line[cut:]), " "))
	}
	return strings.Join(append(lines, string(line)), "\n")
}

// markerShapes holds each group's regular polygon: its number of corners, its rotation as a fraction of a turn,
// and a factor on its radius that evens out the apparent sizes.
var markerShapes = [Groups]struct{ corners, turn, scale float64 }{
	{},              // circle
	{3, 0.25, 1.3},  // triangle
	{4, 0.125, 1.2}, // square
	{4, 0, 1.3},     // diamond
	{3, 0.75, 1.3},  // inverted triangle
	{5, 0.25, 1.15}, // pentagon
}

// marker draws the shape of a group, filled or open.
func marker(c *draw.Canvas, at vg.Point, group int, radius vg.Length, open bool) {
	var path vg.Path
	shape := markerShapes[group%Groups]
	if shape.corners == 0 {
		path.Move(vg.Point{X: at.X + radius, Y: at.Y})
		path.Arc(at, radius, 0, 2*math.Pi)
	} else {
		for i := 0.0; i < shape.corners; i++ {
			sin, cos := math.Sincos(2 * math.Pi * (i/shape.corners + shape.turn))
			path.Line(at.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(radius * vg.Length(shape.scale))))
		}
		path[0].Type = vg.MoveComp
	}
	path.Close()
	c.SetLineStyle(draw.LineStyle{Color: colours[group%Groups], Width: 0.8})
	if open {
		c.Stroke(path)
	} else {
		c.Fill(path)
	}
}

// newPlot returns an empty panel whose title fits the given width.
func newPlot(title string, width vg.Length) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text = wrap(title, width)
	p.Title.TextStyle.Font = font.From(sans, textSize)
	p.Title.Padding = 4
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font = font.From(sans, textSize)
		a.Label.Padding = 3
		a.Tick.Label.Font = font.From(sans, tickSize)
		a.Tick.Length = 3
		a.Padding = 0
	}
	return p
}

// drawGrid draws plots in rows of the given length, with their axes aligned.
// It returns the area of each plot's data.
func drawGrid(c draw.Canvas, plots []*plot.Plot, columns int) (areas []draw.Canvas) {
	rows := make([][]*plot.Plot, (len(plots)+columns-1)/columns)
	for i := range rows {
		rows[i] = make([]*plot.Plot, columns)
		copy(rows[i], plots[i*columns:])
	}
	canvases := plot.Align(rows, draw.Tiles{
		Rows: len(rows), Cols: columns,
		PadX: gap, PadY: gap,
		PadTop: margin, PadBottom: margin, PadLeft: margin, PadRight: margin,
	}, c)
	for i, p := range plots {
		// Draw the title here, centred over the data. The library would centre it over the axis labels too.
		canvas := canvases[i/columns][i%columns]
		data := p.DataCanvas(canvas)
		style := textStyle(textSize, text.XCenter, text.YTop)
		half := style.Width(p.Title.Text) / 2
		canvas.FillText(style, vg.Point{X: min(data.Center().X, canvas.Max.X-half), Y: canvas.Max.Y}, p.Title.Text)
		if p.Title.Text != "" {
			canvas.Max.Y -= p.Title.TextStyle.Rectangle(p.Title.Text).Size().Y + p.Title.Padding
			p.Title.Text = ""
		}
		p.Draw(canvas)
		areas = append(areas, p.DataCanvas(canvas))
	}
	return areas
}
