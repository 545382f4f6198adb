package figure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// maxPoints is the most data points, and points of a curve, in a figure.
const maxPoints = 200_000

// Data are the measurements that [Fit] draws.
type Data struct {
	X, Y  []float64
	Sigma []float64 // optional: the error bars

	// Pulls are the residuals in units of their errors. Nil means (Y - curve) /
	// Sigma, with the curve interpolated; without Sigma, plain residuals are shown.
	Pulls []float64

	XLabel, YLabel string
	LogY           bool
}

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

func (d Data) pulls(fitted Curve) (pulls []float64, label string, err error) {
	if d.Pulls != nil {
		return d.Pulls, "pull", nil
	}
	var line interp.PiecewiseLinear
	if err := line.Fit(fitted.X, fitted.Y); err != nil {
		return nil, "", invalid("the curve cannot be interpolated: %v", err)
	}
	first, last := fitted.X[0], fitted.X[len(fitted.X)-1]
	slack := 1e-9 * (last - first)
	pulls, label = make([]float64, len(d.X)), "residual"
	for i, x := range d.X {
		if x < first-slack || x > last+slack {
			return nil, "", invalid("data point %d is at %g, outside the curve's %g to %g; extend the curve, or give Pulls", i, x, first, last)
		}
		if pulls[i] = d.Y[i] - line.Predict(x); d.Sigma != nil {
			if d.Sigma[i] == 0 {
				return nil, "", invalid("Sigma[%d] is 0, so its pull is undefined; give Pulls", i)
			}
			pulls[i], label = pulls[i]/d.Sigma[i], "pull"
		}
	}
	return pulls, label, nil
}

func checkFit(d Data, curves []Curve) error {
	if len(d.X) == 0 || len(d.X) > maxPoints {
		return invalid("there are %d data points; a figure takes 1 to %d, so bin them if there are more", len(d.X), maxPoints)
	}
	if err := checkColumns("the data", []string{"X", "Y", "Sigma", "Pulls"}, d.X, d.Y, d.Sigma, d.Pulls); err != nil {
		return err
	}
	if i := slices.IndexFunc(d.Sigma, func(s float64) bool { return s < 0 }); i >= 0 {
		return invalid("Sigma[%d] is %g; errors cannot be negative", i, d.Sigma[i])
	}
	if d.LogY && slices.Max(d.Y) <= 0 {
		return invalid("LogY is set, but no Y is positive")
	}
	for k, c := range curves {
		if len(c.X) < 2 || len(c.X) > maxPoints || (c.Lo == nil) != (c.Hi == nil) || c.Lo == nil && c.Band != "" {
			return invalid("curve %d needs 2 to %d points, and both Lo and Hi if it has a band", k, maxPoints)
		}
		if err := checkColumns("the curve", []string{"X", "Y", "Lo", "Hi"}, c.X, c.Y, c.Lo, c.Hi); err != nil {
			return err
		}
		for i := 1; i < len(c.X); i++ {
			if c.X[i] <= c.X[i-1] {
				return invalid("X[%d] of curve %d is %g, after %g; give the curve at rising X", i, k, c.X[i], c.X[i-1])
			}
		}
	}
	return nil
}

// checkColumns demands finite columns of one length. All but two may be nil.
func checkColumns(owner string, names []string, columns ...[]float64) error {
	for k, column := range columns {
		if len(column) != len(columns[0]) && (k < 2 || column != nil) {
			return invalid("%s: %s has %d values but X has %d", owner, names[k], len(column), len(columns[0]))
		}
		if i := slices.IndexFunc(column, func(v float64) bool { return !finite(v) }); i >= 0 {
			return invalid("%s: %s[%d] is %g; it must be finite", owner, names[k], i, column[i])
		}
	}
	return nil
}
