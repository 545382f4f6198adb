package figure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// A Curve is a fitted function, given at rising X.
type Curve struct {
	Name   string // for the legend; "fit" for the first curve if empty
	X, Y   []float64
	Lo, Hi []float64 // optional: a band around Y
	Band   string    // what the band is, for the legend, such as "95% credible band"
}

// Fit draws data with a fitted curve and its band, above a panel of the pulls.
// Further curves, such as a model's components, are dashed.
func Fit(path string, data Data, fitted Curve, more ...Curve) (*Figure, error) {
	curves := append([]Curve{fitted}, more...)
	data, err := data.asPoints()
	if err != nil {
		return nil, err
	}
	if err := checkFit(data, curves); err != nil {
		return nil, err
	}
	pulls, pullLabel, err := data.pulls(fitted)
	if err != nil {
		return nil, err
	}
	lo, hi := extent(data.X, fitted.X)
	xView := widened(lo, hi, 0.01)
	top, hidden := data.panel(xView, fitted)
	f := &Figure{Width: 5.2 * vg.Inch, Height: 4.2 * vg.Inch, joined: true, rowShares: []float64{3, 1}}
	if hidden > 0 {
		f.Notes = append(f.Notes, "points that are not positive appear only among the pulls, for the axis is logarithmic")
	}
	radius := vg.Length(min(1.6, max(0.5, 20/math.Sqrt(float64(len(data.X))))))
	points := newDots(zip(data.X, data.Y), ink, radius)
	f.Legend = []Key{{"data", newDots(nil, ink, 1.6)}}
	var lines []plot.Plotter
	for k, c := range curves {
		line := curve(colourOf(k), 1.2, zip(c.X, c.Y))
		if k == 0 {
			c.Name = cmp.Or(c.Name, "fit")
		} else {
			line.pen.Width, line.pen.Dashes = 1, []vg.Length{4, 2}
		}
		if lines = append(lines, line); c.Name != "" {
			f.Legend = append(f.Legend, Key{c.Name, line})
		}
		if c.Lo != nil {
			band := between(c.X, c.Lo, c.Hi, faded(colourOf(k), 0.3))
			top.Add(band)
			f.Legend = append(f.Legend, Key{cmp.Or(c.Band, "band"), band})
		}
	}
	bars := curve(grey, radius/2.5)
	for i, sigma := range data.Sigma {
		bars.lines = append(bars.lines, plotter.XYs{{X: data.X[i], Y: data.Y[i] - sigma}, {X: data.X[i], Y: data.Y[i] + sigma}})
	}
	top.Add(bars, points)
	top.Add(lines...)

	lo, hi = extent(pulls)
	reach := 1.15 * max(-lo, hi)
	bottom := newPanel(xView, widened(-reach, reach, 0))
	if pullLabel == "pull" {
		bottom.Y.Min, bottom.Y.Max = -max(reach, 3.4), max(reach, 3.4)
		for _, n := range []float64{2, 1} {
			bottom.Add(between(xView[:], []float64{-n, -n}, []float64{n, n}, faded(grey, 0.12)))
		}
	}
	bottom.Add(curve(colourOf(0), 1, horizontal(0).lines...), newDots(zip(data.X, pulls), ink, radius))
	bottom.X.Label.Text, bottom.Y.Label.Text, bottom.Y.Tick.Marker = data.XLabel, pullLabel, roundTicks{flanked: true}
	if pullLabel == "pull" && reach < 5 {
		bottom.Y.Tick.Marker = plot.ConstantTicks{{Value: -4}, {Value: -3}, {Value: -2, Label: "−2"}, {Value: -1}, {Label: "0"}, {Value: 1}, {Value: 2, Label: "2"}, {Value: 3}, {Value: 4}}
	}
	f.Plots = [][]*plot.Plot{{top}, {bottom}}
	return f.finish(path)
}

// panel returns the empty upper panel, and how many points it cannot show.
func (d Data) panel(xView [2]float64, fitted Curve) (p *plot.Plot, hidden int) {
	values := slices.Concat(d.Y, fitted.Y, fitted.Lo, fitted.Hi)
	for i, sigma := range d.Sigma {
		values = append(values, d.Y[i]+sigma)
		if !d.LogY || sigma < 0.9*d.Y[i] {
			values = append(values, d.Y[i]-sigma)
		}
	}
	if d.LogY {
		for i, v := range values {
			if values[i] = math.Log(v); v <= 0 && i < len(d.Y) {
				hidden++
			}
		}
	}
	lo, hi := extent(values)
	if least, _ := extent(values[:len(d.Y)]); d.LogY && finite(least) {
		lo = max(lo, least-math.Ln10) // a curve may fall without end
	}
	p = newPanel(xView, widened(lo, hi, 0.05))
	p.Y.Label.Text, p.X.Tick.Marker, p.Y.Tick.Marker = d.YLabel, roundTicks{hidden: true}, roundTicks{flanked: true}
	if d.LogY {
		p.Y.Min, p.Y.Max = max(math.Exp(p.Y.Min), 1e-300), min(math.Exp(p.Y.Max), math.MaxFloat64)
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, logTicks{}
	}
	return p, hidden
}
