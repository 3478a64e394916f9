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

// SVG returns the drawing as an SVG document.
func SVG(d Drawing) ([]byte, error) {
	c := vgsvg.New(d.Size())
	if err := paint(d, c); err != nil {
		return nil, err
	}
	var b bytes.Buffer
	_, err := c.WriteTo(&b)
	// Arial and Helvetica have the widths for which the text was laid out.
	const family = `style="font-family:Liberation Sans`
	return bytes.ReplaceAll(b.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")), err
}

// PDF returns the drawing as a PDF document of one page, with its font embedded.
func PDF(d Drawing) ([]byte, error) {
	c, err := newPDF(d.Size())
	if err == nil {
		err = paint(d, c)
	}
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = c.doc.Output(&b)
	return b.Bytes(), err
}

// paint draws on white. The plotting library reports bad data by panicking.
func paint(d Drawing, to vg.CanvasSizer) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	c := draw.New(to)
	c.SetColor(color.White)
	c.Fill(c.Path())
	d.Draw(c)
	return nil
}
