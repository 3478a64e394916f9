package figure

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"strings"
	"time"
	"unicode"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas is a vg.Canvas on the library that vgpdf uses. It exists because
// vgpdf sets only Windows-1252 text, which has no Greek, and embeds whole fonts.
//
// The library's y axis points down, so each y is flipped on the way in.
type pdfCanvas struct {
	doc   *fpdf.Fpdf
	w, h  vg.Length
	pen   pen
	stack []pen
}

// A pen is the drawing state. It is sent to the library before each mark, because the library does not track the
// state that PDF restores on Pop.
type pen struct {
	colour color.Color
	width  vg.Length
	dashes []float64
}

func newPDF(w, h vg.Length) (*pdfCanvas, error) {
	var face bytes.Buffer
	if _, err := font.DefaultCache.Lookup(sans, 0).Face.WriteSourceTo(nil, &face); err != nil {
		return nil, err
	}
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: w.Points(), Ht: h.Points()}})
	doc.AddUTF8FontFromBytes("LiberationSans", "", face.Bytes())
	epoch := time.Unix(0, 0).UTC() // The same results give the same bytes.
	doc.SetCreationDate(epoch)
	doc.SetModificationDate(epoch)
	doc.SetCatalogSort(true)
	doc.SetAutoPageBreak(false, 0)
	doc.AddPage()
	return &pdfCanvas{doc: doc, w: w, h: h, pen: pen{colour: color.Black, width: 1}}, doc.Error()
}

func (c *pdfCanvas) Size() (w, h vg.Length)   { return c.w, c.h }
func (c *pdfCanvas) SetLineWidth(w vg.Length) { c.pen.width = w }

func (c *pdfCanvas) SetColor(colour color.Color) {
	c.pen.colour = colour
	if colour == nil {
		c.pen.colour = color.Black
	}
}

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, _ vg.Length) {
	c.pen.dashes = nil
	for _, l := range pattern {
		c.pen.dashes = append(c.pen.dashes, l.Points())
	}
}

func (c *pdfCanvas) Rotate(radians float64) {
	c.doc.TransformRotate(radians*180/math.Pi, 0, c.h.Points())
}
func (c *pdfCanvas) Translate(p vg.Point) { c.doc.TransformTranslate(p.X.Points(), -p.Y.Points()) }
func (c *pdfCanvas) Scale(x, y float64)   { c.doc.TransformScale(100*x, 100*y, 0, c.h.Points()) }

func (c *pdfCanvas) Push() {
	c.stack = append(c.stack, c.pen)
	c.doc.TransformBegin()
}

func (c *pdfCanvas) Pop() {
	last := len(c.stack) - 1
	c.pen = c.stack[last]
	c.stack = c.stack[:last]
	c.doc.TransformEnd()
}

func (c *pdfCanvas) rgb() (r, g, b int) {
	n, _ := color.NRGBAModel.Convert(c.pen.colour).(color.NRGBA)
	return int(n.R), int(n.G), int(n.B)
}

func (c *pdfCanvas) Stroke(p vg.Path) {
	if c.pen.width > 0 {
		c.doc.SetDrawColor(c.rgb())
		c.doc.SetLineWidth(c.pen.width.Points())
		c.doc.SetDashPattern(c.pen.dashes, 0)
		c.path(p, "D")
	}
}

func (c *pdfCanvas) Fill(p vg.Path) {
	c.doc.SetFillColor(c.rgb())
	c.path(p, "F")
}

func (c *pdfCanvas) xy(p vg.Point) (x, y float64) { return p.X.Points(), (c.h - p.Y).Points() }

func (c *pdfCanvas) path(p vg.Path, style string) {
	for i, part := range p {
		x, y := c.xy(part.Pos)
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			r := part.Radius.Points()
			if i == 0 {
				c.doc.MoveTo(x+r*math.Cos(part.Start), y-r*math.Sin(part.Start))
			}
			c.doc.ArcTo(x, y, r, r, 0, part.Start*180/math.Pi, (part.Start+part.Angle)*180/math.Pi)
		case vg.CurveComp:
			x1, y1 := c.xy(part.Control[0])
			if len(part.Control) == 1 { // quadratic: raise it to a cubic
				x0, y0 := c.doc.GetXY()
				c.doc.CurveBezierCubicTo((x0+2*x1)/3, (y0+2*y1)/3, (x+2*x1)/3, (y+2*y1)/3, x, y)
			} else {
				x2, y2 := c.xy(part.Control[1])
				c.doc.CurveBezierCubicTo(x1, y1, x2, y2, x, y)
			}
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.doc.SetFont("LiberationSans", "", face.Font.Size.Points())
	c.doc.SetFillColor(c.rgb())
	c.doc.SetTextColor(c.rgb())
	x, y := c.xy(at)
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if r > 0xffff { // beyond both the font and the library
			return unicode.ReplacementChar
		}
		return r
	}, s))
}

func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) {
	c.doc.SetErrorf("figure: images are not supported")
}
