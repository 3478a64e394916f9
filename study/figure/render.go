package figure

import (
	"bytes"
	"fmt"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Drawing is anything that knows its size and can draw itself.
type Drawing interface {
	Size() (w, h vg.Length)
	Draw(c draw.Canvas)
}

// Render makes a drawing, and returns it as SVG and as PDF. The plotting library
// reports bad data by panicking, so Render turns a panic into an error.
func Render(newDrawing func() (Drawing, error)) (svg, pdf []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	d, err := newDrawing()
	if err != nil {
		return nil, nil, err
	}
	svg, err = SVG(d)
	if err != nil {
		return nil, nil, err
	}
	pdf, err = PDF(d)
	return svg, pdf, err
}

// SVG returns the drawing as an SVG document.
func SVG(d Drawing) ([]byte, error) {
	c := vgsvg.New(d.Size())
	paint(d, c)
	var b bytes.Buffer
	_, err := c.WriteTo(&b)
	// Arial and Helvetica have the widths for which the text was laid out.
	const family = `style="font-family:Liberation Sans`
	return bytes.ReplaceAll(b.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")), err
}

// PDF returns the drawing as a PDF document of one page, with its font embedded.
func PDF(d Drawing) ([]byte, error) {
	c, err := newPDF(d.Size())
	if err != nil {
		return nil, err
	}
	paint(d, c)
	var b bytes.Buffer
	err = c.doc.Output(&b)
	return b.Bytes(), err
}

// paint draws on white.
func paint(d Drawing, to vg.CanvasSizer) {
	c := draw.New(to)
	c.SetColor(color.White)
	c.Fill(c.Path())
	d.Draw(c)
}
