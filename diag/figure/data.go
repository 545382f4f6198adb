package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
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

	// Edges, in place of X and Sigma, make Y the counts n of a histogram. Their
	// error bars are √n, and their pulls (n - expected) / √expected.
	Edges []float64
	// PerUnit says that the curves of a histogram are in counts per unit of X, not
	// per bin. Each count is then drawn divided by the width of its bin.
	PerUnit bool

	XLabel, YLabel string
	LogY           bool
}

// unit returns what the count of bin i is divided by.
func (d Data) unit(i int) float64 {
	if d.PerUnit {
		return d.Edges[i+1] - d.Edges[i]
	}
	return 1
}

// asPoints returns the data with X, Y and Sigma as they are drawn.
func (d Data) asPoints() (Data, error) {
	switch {
	case d.Edges == nil && d.PerUnit:
		return d, invalid("PerUnit is for a histogram; give Edges in place of X")
	case d.Edges == nil:
		return d, nil
	case d.X != nil || d.Sigma != nil:
		return d, invalid("Edges take the place of X and Sigma; leave those out")
	case len(d.Edges) != len(d.Y)+1:
		return d, invalid("there are %d Edges for %d counts; give one more edge than counts", len(d.Edges), len(d.Y))
	}
	counts := d.Y
	d.Y = nil
	for i, n := range counts {
		lo, hi := d.Edges[i], d.Edges[i+1]
		if !(hi > lo && finite(hi-lo)) {
			return d, invalid("bin %d runs from %g to %g; Edges must be finite and rise", i, lo, hi)
		}
		if n < 0 {
			return d, invalid("Y[%d] is %g; counts cannot be negative", i, n)
		}
		d.X, d.Y, d.Sigma = append(d.X, (lo+hi)/2), append(d.Y, n/d.unit(i)), append(d.Sigma, math.Sqrt(n)/d.unit(i))
	}
	return d, nil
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
		expected := line.Predict(x)
		pulls[i] = d.Y[i] - expected
		switch {
		case d.Edges != nil:
			if expected < 0 || expected == 0 && d.Y[i] > 0 {
				return nil, "", invalid("the curve is %g in bin %d, so that count is impossible; give Pulls", expected, i)
			}
			if label = "pull"; expected > 0 {
				pulls[i] /= math.Sqrt(expected / d.unit(i))
			}
		case d.Sigma != nil:
			if d.Sigma[i] == 0 {
				return nil, "", invalid("Sigma[%d] is 0, so its pull is undefined; give Pulls, or Edges for a histogram", i)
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
