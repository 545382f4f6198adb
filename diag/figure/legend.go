package figure

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Key is an entry of a figure's legend.
type Key struct {
	Text string
	Mark plot.Thumbnailer // nil: text alone
}

const keyWidth = vg.Length(16)

// drawKey draws an entry of the legend from its top left corner.
func drawKey(c draw.Canvas, key Key, at vg.Point, size vg.Length) {
	if key.Mark != nil {
		mark := c
		mark.Rectangle = vg.Rectangle{Min: at.Sub(vg.Point{Y: 0.95 * size}), Max: at.Add(vg.Point{X: keyWidth, Y: -0.2 * size})}
		key.Mark.Thumbnail(&mark)
		at.X += keyWidth + size/2
	}
	c.FillText(textStyle(size), at.Sub(vg.Point{Y: size}), key.Text)
}

func (k Key) width(size vg.Length) vg.Length {
	if k.Mark == nil {
		return textStyle(size).Width(k.Text)
	}
	return keyWidth + size/2 + textStyle(size).Width(k.Text)
}

// drawLegendAbove draws the legend in centred lines, and returns its height.
func (f *Figure) drawLegendAbove(c draw.Canvas) (height vg.Length) {
	const size, between = titleSize, 1.2 * titleSize
	for keys := f.Legend; len(keys) > 0; height += 1.5 * size {
		n, width := 1, keys[0].width(size)
		for ; n < len(keys) && width+between+keys[n].width(size) <= c.Size().X; n++ {
			width += between + keys[n].width(size)
		}
		at := vg.Point{X: max(c.Center().X-width/2, c.Min.X), Y: c.Max.Y - height}
		for _, key := range keys[:n] {
			drawKey(c, key, at, size)
			at.X += key.width(size) + between
		}
		keys = keys[n:]
	}
	return height
}

// drawLegendInCorner draws the legend in the empty half of a corner plot, whose
// first panel has the given area.
func (f *Figure) drawLegendInCorner(c draw.Canvas, first vg.Rectangle) {
	n := len(f.Plots)
	size := titleSize + vg.Length(min(n-2, 12))/2
	room := vg.Point{X: first.Size().X*vg.Length((n+1)/2) - panelGap, Y: (c.Max.Y - first.Min.Y) * vg.Length(n/2) * 0.7}
	if n == 2 {
		room.X = first.Size().X - panelGap
	} else if n%2 == 1 {
		room.Y = max(room.Y*0.7, first.Size().Y*0.8)
	}
	size = min(size, room.Y/(1.4*vg.Length(len(f.Legend))))
	var width vg.Length
	for range 3 { // the marks do not shrink with the text
		width = 0
		for _, key := range f.Legend {
			width = max(width, key.width(size))
		}
		if width > room.X {
			size *= room.X / width
		}
	}
	for k, key := range f.Legend {
		drawKey(c, key, vg.Point{X: c.Max.X - width, Y: c.Max.Y - 2 - 1.4*size*vg.Length(k)}, size)
	}
}
