package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	tickSize  = vg.Length(9)
	labelSize = vg.Length(11)
	titleSize = vg.Length(10)
)

var (
	ink  = color.NRGBA{A: 255}
	grey = color.NRGBA{90, 90, 90, 255}

	// palette is Okabe and Ito's, which colour-blind readers tell apart, without
	// its yellow.
	palette = []color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
		{230, 159, 0, 255}, {86, 180, 233, 255}, {40, 40, 40, 255}}

	guide = draw.LineStyle{Color: grey, Width: 0.6, Dashes: []vg.Length{3, 2}}
)

func colourOf(k int) color.NRGBA { return palette[k%len(palette)] }

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// newPanel returns a plot in the style of all figures, with a fixed view.
func newPanel(x, y [2]float64) *plot.Plot {
	p := plot.New()
	p.BackgroundColor, p.TextHandler, p.Legend.TextStyle.Handler = nil, lettering{}, lettering{}
	p.Title.TextStyle.Handler, p.Title.TextStyle.Font.Size, p.Title.Padding = lettering{}, titleSize, 2
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Padding, a.Width, a.Tick.Length, a.Tick.Marker = 1.5, 0.6, 0, roundTicks{}
		a.Label.TextStyle.Handler, a.Label.TextStyle.Font.Size, a.Label.Padding = lettering{}, labelSize, 1
		a.Tick.Label.Handler, a.Tick.Label.Font.Size = lettering{}, tickSize
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = x[0], x[1], y[0], y[1]
	return p
}

// drawFrame boxes a panel, with ticks that point inwards from all four sides.
func drawFrame(c draw.Canvas, p *plot.Plot, pen draw.LineStyle) {
	c.StrokeLines(pen, []vg.Point{c.Min, {X: c.Max.X, Y: c.Min.Y}, c.Max, {X: c.Min.X, Y: c.Max.Y}, c.Min})
	var path vg.Path
	mark := func(a plot.Axis, ends func(at float64, length vg.Length) [4]vg.Point) {
		ticks := a.Tick.Marker.Ticks(a.Min, a.Max)
		if round, ok := a.Tick.Marker.(roundTicks); ok {
			ticks = round.all(a.Min, a.Max)
		}
		for _, t := range ticks {
			length := vg.Length(3.2)
			if t.IsMinor() {
				length /= 2
			}
			if t.Value >= a.Min && t.Value <= a.Max {
				e := ends(a.Norm(t.Value), length)
				path.Move(e[0])
				path.Line(e[1])
				path.Move(e[2])
				path.Line(e[3])
			}
		}
	}
	mark(p.X, func(at float64, l vg.Length) [4]vg.Point {
		x := c.X(at)
		return [4]vg.Point{{X: x, Y: c.Min.Y}, {X: x, Y: c.Min.Y + l}, {X: x, Y: c.Max.Y}, {X: x, Y: c.Max.Y - l}}
	})
	mark(p.Y, func(at float64, l vg.Length) [4]vg.Point {
		y := c.Y(at)
		return [4]vg.Point{{X: c.Min.X, Y: y}, {X: c.Min.X + l, Y: y}, {X: c.Max.X, Y: y}, {X: c.Max.X - l, Y: y}}
	})
	if path != nil {
		c.SetLineStyle(p.X.Tick.LineStyle)
		c.Stroke(path)
	}
}

// project maps a point to the canvas. What lies far outside, or below zero on a
// logarithmic axis, is brought to a distance that can be clipped.
func project(c draw.Canvas, p *plot.Plot, at plotter.XY) vg.Point {
	norm := func(a *plot.Axis, v float64) float64 {
		if _, log := a.Scale.(plot.LogScale); log && v <= 0 {
			return -1e3
		}
		return min(max(a.Norm(v), -1e3), 1e3)
	}
	return vg.Point{X: c.X(norm(&p.X, at.X)), Y: c.Y(norm(&p.Y, at.Y))}
}

func finite(v float64) bool { return v-v == 0 }

func zip(x, y []float64) plotter.XYs {
	points := make(plotter.XYs, len(x))
	for i := range points {
		points[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return points
}

// A drawing is a set of lines, or of outlines that are filled together, so that
// one that runs the other way is a hole. Unlike gonum's plotters it leaves the
// view alone, and a NaN is a gap.
type drawing struct {
	lines []plotter.XYs
	pen   draw.LineStyle
	fill  color.Color
}

func curve(colour color.Color, width vg.Length, lines ...plotter.XYs) drawing {
	return drawing{lines: lines, pen: draw.LineStyle{Color: colour, Width: width}}
}

func vertical(x float64) drawing {
	return drawing{lines: []plotter.XYs{{{X: x, Y: math.Inf(-1)}, {X: x, Y: math.Inf(1)}}}, pen: guide}
}

func horizontal(y float64) drawing {
	return drawing{lines: []plotter.XYs{{{X: math.Inf(-1), Y: y}, {X: math.Inf(1), Y: y}}}, pen: guide}
}

// between returns the area between two curves.
func between(x, lo, hi []float64, fill color.Color) drawing {
	outline := zip(x, lo)
	for i := len(x) - 1; i >= 0; i-- {
		outline = append(outline, plotter.XY{X: x[i], Y: hi[i]})
	}
	return drawing{lines: []plotter.XYs{outline}, fill: fill}
}

func (d drawing) Plot(c draw.Canvas, p *plot.Plot) {
	var lines [][]vg.Point
	for _, line := range d.lines {
		var points []vg.Point
		for _, at := range line {
			if !math.IsNaN(at.X) && !math.IsNaN(at.Y) {
				points = append(points, project(c, p, at))
			} else if d.fill == nil {
				lines, points = append(lines, points), nil
			}
		}
		lines = append(lines, points)
	}
	var area, strokes vg.Path
	for _, line := range lines {
		if d.fill != nil && len(line) > 2 {
			extend(&area, c.ClipPolygonXY(line))
		}
		if d.pen.Width > 0 && len(line) > 1 {
			for _, part := range c.ClipLinesXY(line) {
				extend(&strokes, part)
			}
		}
	}
	if area != nil {
		c.SetColor(d.fill)
		c.Fill(area)
	}
	if strokes != nil {
		c.SetLineStyle(d.pen)
		c.Stroke(strokes)
	}
}

func extend(path *vg.Path, points []vg.Point) {
	for i, at := range points {
		if i == 0 {
			path.Move(at)
		} else {
			path.Line(at)
		}
	}
}

// Thumbnail implements plot.Thumbnailer.
func (d drawing) Thumbnail(c *draw.Canvas) {
	if d.fill != nil {
		c.SetColor(d.fill)
		c.Fill(c.Rectangle.Path())
	} else {
		c.StrokeLine2(d.pen, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	}
}

// dots marks the points that are in view.
type dots struct {
	at    plotter.XYs
	style draw.GlyphStyle
}

func newDots(at plotter.XYs, colour color.Color, radius vg.Length) dots {
	return dots{at, draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}}
}

func (d dots) Plot(c draw.Canvas, p *plot.Plot) {
	for _, at := range d.at {
		c.DrawGlyph(d.style, project(c, p, at))
	}
}

// Thumbnail implements plot.Thumbnailer.
func (d dots) Thumbnail(c *draw.Canvas) { c.DrawGlyph(d.style, c.Center()) }

// A remark stands in the middle of a panel for what cannot be drawn.
type remark string

func (r remark) Plot(c draw.Canvas, _ *plot.Plot) {
	style := shrunk(textStyle(tickSize), string(r), 0.9*c.Size().X)
	style.Color, style.XAlign, style.YAlign = grey, draw.XCenter, draw.YCenter
	c.FillText(style, c.Center(), string(r))
}

// widened returns the view of values from lo to hi, with a margin as a share of
// their range.
func widened(lo, hi, margin float64) [2]float64 {
	if !(lo <= hi) || !finite(hi-lo) {
		return [2]float64{0, 1}
	}
	pad := margin * (hi - lo)
	if hi-lo <= 1e-14*math.Abs(lo) {
		if pad = 0.1 * math.Abs(lo); pad == 0 {
			pad = 1
		}
	}
	return [2]float64{lo - pad, hi + pad}
}

// extent returns the least and greatest of the finite values.
func extent(columns ...[]float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, column := range columns {
		for _, v := range column {
			if finite(v) {
				lo, hi = min(lo, v), max(hi, v)
			}
		}
	}
	return lo, hi
}
