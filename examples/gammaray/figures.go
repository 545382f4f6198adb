package main

import (
	"errors"
	"image"
	"image/color"
	"math"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/figure"
	"github.com/ergodic/ergodic/examples/gammaray/sky"
	"github.com/ergodic/ergodic/mh/sphere"
)

// drawFigures shows the first of the judged quantities, or with nil all parameters.
func drawFigures(dir string, s *sky.Sky, d *diag.Draws, judged []string, sites []sky.Site) error {
	first := func(n int) figure.Options { return figure.Options{Params: judged[:min(n, len(judged))]} }
	_, marginals := figure.Marginals(filepath.Join(dir, "marginals.png"), d, first(16))
	_, corner := figure.Corner(filepath.Join(dir, "corner.png"), d, first(6))
	return errors.Join(marginals, corner, drawSky(filepath.Join(dir, "sky.png"), s, sites))
}

// drawSky has the Galactic centre in the middle and longitude rising to the left.
func drawSky(path string, s *sky.Sky, sites []sky.Site) error {
	const perDegree = 2
	light := image.NewGray(image.Rect(0, 0, 360*perDegree, 180*perDegree))
	for _, photon := range s.Photons {
		l, b := sphere.LonLat(photon)
		x, y := int((180-math.Remainder(l, 360))*perDegree), int((90-b)*perDegree)
		was := light.GrayAt(x, y).Y
		light.SetGray(x, y, color.Gray{Y: was + (255-was)/4})
	}
	places := make(plotter.XYs, len(sites))
	for i, site := range sites {
		places[i] = plotter.XY{X: -math.Remainder(site.L, 360), Y: site.B}
	}
	rings, err := plotter.NewScatter(places)
	if err != nil {
		return err
	}
	rings.GlyphStyleFunc = func(i int) draw.GlyphStyle {
		radius := vg.Points(1.5 * math.Log10(1e4*sites[i].Flux+10))
		return draw.GlyphStyle{Shape: draw.RingGlyph{}, Radius: radius, Color: color.RGBA{R: 255, G: 190, A: 255}}
	}
	p := plot.New()
	p.Title.Text = "Photons, and the sources found (larger rings are brighter)"
	p.X.Label.Text, p.Y.Label.Text = "l (degrees)", "b (degrees)"
	p.X.Tick.Marker = plot.ConstantTicks{
		{Value: -180, Label: "180"}, {Value: -90, Label: "90"}, {Label: "0"}, {Value: 90, Label: "270"}, {Value: 180, Label: "180"},
	}
	p.Add(plotter.NewImage(light, -180, -90, 180, 90), rings)
	return (&figure.Figure{Plots: [][]*plot.Plot{{p}}, Width: 30 * vg.Centimeter, Height: 16 * vg.Centimeter}).Save(path)
}
