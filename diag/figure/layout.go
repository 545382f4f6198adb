package figure

import (
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
)

const (
	pageMargin = vg.Length(5)
	joinedGap  = vg.Length(3)
	panelGap   = vg.Length(9)
)

// A panel is a copy of a plot, adapted to the place of its data area.
type panel struct {
	plot.Plot
	title    string
	row, col int
	area     vg.Rectangle
}

// Draw draws the figure on any canvas. gonum's plot.Align is not used, because
// it neither lets panels touch nor gives rows different heights.
func (f *Figure) Draw(c draw.Canvas) {
	if _, ok := backend(c).(*vgpdf.Canvas); ok {
		c.Canvas = straightAlpha{c.Canvas}
	}
	c = draw.Crop(c, pageMargin, -pageMargin, pageMargin, -pageMargin)
	inCorner := f.joined && len(f.Plots) > 1 && len(f.Plots[0]) > 1
	if !inCorner {
		c.Max.Y -= f.drawLegendAbove(c)
	}
	var panels []*panel
	for r, row := range f.Plots {
		for col, p := range row {
			if p != nil {
				size := vg.Point{X: c.Size().X / vg.Length(len(row)), Y: c.Size().Y / vg.Length(len(f.Plots))}
				panels = append(panels, &panel{row: r, col: col, area: vg.Rectangle{Max: size}})
			}
		}
	}
	// The ticks depend on the size of a panel, and that on the ticks' labels.
	for range 3 {
		for _, p := range panels {
			p.adapt(f.Plots[p.row][p.col])
		}
		f.evenTitles(panels)
		f.arrange(c, panels)
	}
	alignLabels(c, panels)
	for _, p := range panels {
		p.Draw(p.canvas(c))
		drawFrame(draw.Canvas{Canvas: c.Canvas, Rectangle: p.area}, &p.Plot, f.Plots[p.row][p.col].X.LineStyle)
		f.drawTitle(c, p)
	}
	if inCorner && len(panels) > 0 {
		f.drawLegendInCorner(c, panels[0].area)
	}
}

func (p *panel) adapt(original *plot.Plot) {
	p.Plot = *original
	p.title, p.Title.Text = p.Title.Text, "" // gonum would centre it over the labels too
	size := p.area.Size()
	p.Title.TextStyle = shrunk(p.Title.TextStyle, p.title, 0.96*size.X)
	for a, length := range map[*plot.Axis]vg.Length{&p.X: size.X, &p.Y: size.Y} {
		a.Width = 0 // the frame takes the place of the axis's line
		if round, ok := a.Tick.Marker.(roundTicks); ok {
			var suffix string
			a.Tick.Marker, suffix = round.fitted(*a, length, a == &p.Y)
			a.Label.Text += suffix
		}
		a.Label.TextStyle = shrunk(a.Label.TextStyle, a.Label.Text, length)
	}
}

// evenTitles shrinks all titles as far as the longest was shrunk, within reason.
func (f *Figure) evenTitles(panels []*panel) {
	factor := vg.Length(1)
	for _, p := range panels {
		factor = min(factor, max(0.72, p.Title.TextStyle.Font.Size/f.Plots[p.row][p.col].Title.TextStyle.Font.Size))
	}
	for _, p := range panels {
		p.Title.TextStyle.Font.Size = min(p.Title.TextStyle.Font.Size, factor*f.Plots[p.row][p.col].Title.TextStyle.Font.Size)
	}
}

// canvas returns the canvas on which gonum puts the data in the panel's area.
func (p *panel) canvas(c draw.Canvas) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: p.area.Min.Sub(vg.Point{X: 30, Y: 20}), Max: p.area.Max}
	for range 20 {
		data := p.DataCanvas(c)
		low, high := p.area.Min.Sub(data.Min), p.area.Max.Sub(data.Max)
		c.Min, c.Max = c.Min.Add(low), c.Max.Add(high)
		if low.Dot(low)+high.Dot(high) < 1e-4 {
			break
		}
	}
	return c
}

// margins returns the room that a panel takes left of and below its area, and
// right of and above it.
func (p *panel) margins(c draw.Canvas) (before, after vg.Point) {
	outer := p.canvas(c)
	before, after = p.area.Min.Sub(outer.Min), outer.Max.Sub(p.area.Max)
	after.Y = min(after.Y, p.Y.Tick.Label.Font.Size/2) // gonum asks for more than a label sticks out
	if p.title != "" {
		after.Y = max(after.Y, p.Title.TextStyle.Height(p.title)+p.Title.Padding+1)
	}
	return before, after
}

// arrange gives every panel its area.
func (f *Figure) arrange(c draw.Canvas, panels []*panel) {
	rows, cols := len(f.Plots), 0
	for _, p := range panels {
		cols = max(cols, p.col+1)
	}
	// left[k] is the room before column k, and above[k] that before row k.
	left, right := make([]vg.Length, cols+1), make([]vg.Length, cols+1)
	above, below := make([]vg.Length, rows+1), make([]vg.Length, rows+1)
	for _, p := range panels {
		before, after := p.margins(c)
		left[p.col], right[p.col+1] = max(left[p.col], before.X), max(right[p.col+1], after.X)
		above[p.row], below[p.row+1] = max(above[p.row], after.Y), max(below[p.row+1], before.Y)
	}
	x := f.divide(c.Size().X, left, right, nil)
	y := f.divide(c.Size().Y, above, below, f.rowShares)
	for _, p := range panels {
		p.area.Min = vg.Point{X: c.Min.X + x[p.col][0], Y: c.Max.Y - y[p.row][1]}
		p.area.Max = vg.Point{X: c.Min.X + x[p.col][1], Y: c.Max.Y - y[p.row][0]}
	}
}

// divide returns where each row or column starts and ends along a length.
func (f *Figure) divide(length vg.Length, before, after []vg.Length, shares []float64) [][2]vg.Length {
	n := len(before) - 1
	gaps, total := make([]vg.Length, n+1), 0.0
	share := func(k int) float64 {
		if len(shares) != n {
			return 1
		}
		return shares[k]
	}
	for k := range gaps {
		switch gaps[k] = before[k] + after[k]; {
		case k == 0 || k == n:
		case f.joined:
			gaps[k] = joinedGap
		default:
			gaps[k] += panelGap
		}
		if length -= gaps[k]; k < n {
			total += share(k)
		}
	}
	spans, at := make([][2]vg.Length, n), vg.Length(0)
	for k := range spans {
		start := at + gaps[k]
		at = start + max(length*vg.Length(share(k)/total), 10)
		spans[k] = [2]vg.Length{start, at}
	}
	return spans
}

// alignLabels moves the vertical labels of each column into one line.
func alignLabels(c draw.Canvas, panels []*panel) {
	own, widest := make([]vg.Length, len(panels)), map[int]vg.Length{}
	for i, p := range panels {
		if p.Y.Label.Text != "" {
			before, _ := p.margins(c)
			own[i], widest[p.col] = before.X, max(widest[p.col], before.X)
		}
	}
	for i, p := range panels {
		if p.Y.Label.Text != "" {
			p.Y.Label.Padding += widest[p.col] - own[i]
		}
	}
}

func (f *Figure) drawTitle(c draw.Canvas, p *panel) {
	style := p.Title.TextStyle
	style.XAlign, style.YAlign = draw.XCenter, draw.YBottom
	at := vg.Point{X: (p.area.Min.X + p.area.Max.X) / 2, Y: p.area.Max.Y + p.Title.Padding + 1}
	lines := strings.Split(p.title, "\n")
	for k := len(lines) - 1; k >= 0 && p.title != ""; k-- {
		if len(lines) == len(f.titleColours) {
			style.Color = f.titleColours[k]
		}
		c.FillText(style, at, lines[k])
		at.Y += style.Height(lines[k])
	}
}
