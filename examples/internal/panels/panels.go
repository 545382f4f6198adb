// Package panels draws the chains of several runs side by side, for the examples.
package panels

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ergodic/ergodic/diag/figure"
)

// shown is the number of draws of each chain that a panel has room for.
const shown = 1000

var colours = []color.Color{
	color.RGBA{0, 114, 178, 255}, color.RGBA{230, 159, 0, 255}, color.RGBA{0, 158, 115, 255}, color.RGBA{204, 121, 167, 255},
}

// Save draws a column for each run: above, the first draws of its first two
// parameters, within the outlines if there are any; below, the trace of the first.
// The panels of a row share their axes.
func Save(path string, runs []figure.Run, outlines ...plotter.XYer) error {
	var clouds, traces []*plot.Plot
	for _, run := range runs {
		cloud, trace, names := newPlot(), newPlot(), run.Draws.Names()
		cloud.Title.Text, cloud.X.Label.Text, trace.X.Label.Text = run.Name, names[0], "draw"
		if clouds == nil {
			cloud.Y.Label.Text, trace.Y.Label.Text = names[1], names[0]
		}
		for _, outline := range outlines {
			line, err := plotter.NewLine(outline)
			if err != nil {
				return err
			}
			cloud.Add(line)
		}
		ys := run.Draws.Param(1)
		for k, xs := range run.Draws.Param(0) {
			if err := addChain(cloud, trace, xs[:min(len(xs), shown)], ys[k], colours[k%len(colours)]); err != nil {
				return err
			}
		}
		clouds, traces = append(clouds, cloud), append(traces, trace)
	}
	shareAxes(clouds)
	shareAxes(traces)
	const side = 7 * vg.Centimeter
	f := figure.Figure{Plots: [][]*plot.Plot{clouds, traces}, Width: side * vg.Length(len(runs)), Height: 2 * side}
	return f.Save(path)
}

// newPlot leaves the frame and the tick marks to the Figure.
func newPlot() *plot.Plot {
	p := plot.New()
	p.Title.Padding = 4
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding, axis.Tick.Length = 2, 0
	}
	return p
}

func addChain(cloud, trace *plot.Plot, xs, ys []float64, colour color.Color) error {
	points, path := make(plotter.XYs, len(xs)), make(plotter.XYs, len(xs))
	for i, x := range xs {
		points[i], path[i] = plotter.XY{X: x, Y: ys[i]}, plotter.XY{X: float64(i), Y: x}
	}
	dots, err := plotter.NewScatter(points)
	if err != nil {
		return err
	}
	line, err := plotter.NewLine(path)
	if err != nil {
		return err
	}
	dots.GlyphStyle = draw.GlyphStyle{Color: colour, Radius: 0.7, Shape: draw.CircleGlyph{}}
	line.Color, line.Width = colour, 0.3
	cloud.Add(dots)
	trace.Add(line)
	return nil
}

func shareAxes(row []*plot.Plot) {
	for _, p := range row {
		for _, q := range row {
			p.X.Min, p.X.Max = min(p.X.Min, q.X.Min), max(p.X.Max, q.X.Max)
			p.Y.Min, p.Y.Max = min(p.Y.Min, q.Y.Min), max(p.Y.Max, q.Y.Max)
		}
	}
}
