package figure

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ergodic/ergodic/diag"
)

// opacity returns how strongly the contour at a level is filled. The fills of
// the levels add up.
func (p *posterior) opacity(level float64) float64 {
	if level == slices.Max(p.Levels) && len(p.Levels) > 1 {
		return 0.3
	}
	return 0.6 / float64(max(1, len(p.Levels)-1))
}

func (p *posterior) jointPanel(x, y int) (panel *plot.Plot, notes []string) {
	panel = newPanel(p.views[x], p.views[y])
	var outlines []plot.Plotter
	for k, run := range p.runs {
		mx, my := p.marginals[x][k], p.marginals[y][k]
		if mx.index < 0 || my.index < 0 {
			continue
		}
		density, err := run.Draws.Density2D(mx.index, my.index)
		if err != nil || run.Draws.Len() < minForContours {
			if err != nil && mx.err == nil && my.err == nil {
				notes = append(notes, p.note(k, err))
			}
			panel.Add(newDots(someDraws(run.Draws, mx.index, my.index), faded(colourOf(k), 0.7), 1.2))
			continue
		}
		for l, height := range density.Levels(p.Levels...) {
			loops := contours(density.X, density.Y, density.Z, height)
			panel.Add(drawing{lines: loops, fill: faded(colourOf(k), p.opacity(p.Levels[l]))})
			outlines = append(outlines, curve(colourOf(k), 0.6, loops...))
		}
	}
	panel.Add(outlines...) // above every fill, so that no run is hidden
	trueX, hasX := p.truth(x)
	trueY, hasY := p.truth(y)
	if hasX {
		panel.Add(vertical(trueX))
	}
	if hasY {
		panel.Add(horizontal(trueY))
	}
	if hasX && hasY {
		panel.Add(dots{plotter.XYs{{X: trueX, Y: trueY}}, draw.GlyphStyle{Color: ink, Radius: 1.8, Shape: draw.BoxGlyph{}}})
	}
	return panel, notes
}

func someDraws(d *diag.Draws, i, j int) (points plotter.XYs) {
	for k := range d.NumChains() {
		c := d.Chain(k)
		for row := 0; row < len(c.Values[i]); row += len(c.Values[i])*d.NumChains()/maxDots + 1 {
			points = append(points, plotter.XY{X: c.Values[i][row], Y: c.Values[j][row]})
		}
	}
	return points
}
