package mh

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// A wideReference stands in for a prior: a Student-t in the user's parameters,
// several times as wide as all that is known of the Target. The Target to a
// small power would not serve, as heavy tails make that improper.
type wideReference struct {
	Centre, Scale []float64
}

const (
	referenceNu = 4
	// referenceWidth is the scale of the reference over the range that holds
	// 90% of the Target: ten standard deviations of a Gaussian.
	referenceWidth = 3
)

func (w *wideReference) hasGradient() bool           { return true }
func (w *wideReference) moveTo([]float64)            {}
func (w *wideReference) logProb(x []float64) float64 { return w.logProbGrad(nil, x) }

func (w *wideReference) logProbGrad(grad, x []float64) float64 {
	power, spread := (referenceNu+float64(len(x)))/2, float64(referenceNu)
	for i, v := range x {
		z := (v - w.Centre[i]) / w.Scale[i]
		spread += z * z
	}
	for i := range grad {
		grad[i] = -2 * power * (x[i] - w.Centre[i]) / w.Scale[i] / w.Scale[i] / spread
	}
	return -power * math.Log(min(spread, math.MaxFloat64))
}

// An extent is a box that grows to hold points.
type extent struct{ lo, hi []float64 }

func (e *extent) include(x []float64) {
	if e.lo == nil {
		e.lo, e.hi = slices.Clone(x), slices.Clone(x)
	}
	for i, v := range x {
		e.lo[i], e.hi[i] = min(e.lo[i], v), max(e.hi[i], v)
	}
}

// bulkOf returns the corners of the box that holds 90% of a mode's Gaussian
// along each free coordinate.
func bulkOf(mode *climb.Peak) (lo, hi []float64) {
	lo, hi = slices.Clone(mode.At), slices.Clone(mode.At)
	widths := mode.Axes.T().RowNorms()
	vec.Axpy(lo, -1.645, widths)
	vec.Axpy(hi, 1.645, widths)
	return lo, hi
}

// includeModes grows e, in the user's parameters, to hold the bulk of the modes.
func (e *extent) includeModes(w *walker, modes []climb.Peak) {
	x := make([]float64, len(w.x))
	for m := range modes {
		lo, hi := bulkOf(&modes[m])
		for _, u := range [][]float64{modes[m].At, lo, hi} {
			if !math.IsInf(w.space.ToUser(x, u), -1) {
				e.include(x)
			}
		}
	}
}

// includeTrace grows e to hold 90% of a window's points along each parameter.
func (e *extent) includeTrace(t *trace) {
	from, to := t.settled()
	lo, hi := make([]float64, t.dim), make([]float64, t.dim)
	var column []float64
	for i := range t.dim {
		column = column[:0]
		for k := range t.paths {
			for row := from; row < to; row++ {
				column = append(column, t.paths[k].row(row)[1+i])
			}
		}
		slices.Sort(column)
		lo[i], hi[i] = stat.Quantile(0.05, stat.Empirical, column, nil), stat.Quantile(0.95, stat.Empirical, column, nil)
	}
	e.include(lo)
	e.include(hi)
}

// cover fits the reference to e along the parameters where it is clearly too
// narrow or far too wide, and tells whether there were any.
func (w *wideReference) cover(e extent) (changed bool) {
	if w.Scale == nil {
		w.Centre, w.Scale = slices.Clone(e.lo), make([]float64, len(e.lo))
	}
	for i, lo := range e.lo {
		centre, scale := lo/2+e.hi[i]/2, referenceWidth*(e.hi[i]-lo)
		switch old := w.Scale[i]; {
		case scale == 0 && old == 0:
			w.Scale[i] = referenceWidth * max(1, math.Abs(lo)/10)
		case scale > 2*old || 0 < scale && scale < old/8 || scale > 0 && math.Abs(centre-w.Centre[i]) > old:
			w.Centre[i], w.Scale[i], changed = centre, scale, true
		}
	}
	return changed
}

// An outline is a rough picture of the reference in free coordinates, from
// which the first rungs and their first tuning are guessed.
type outline struct {
	centre, width []float64
}

// outlineOfPrior takes the medians and quartiles of draws from the prior.
func outlineOfPrior(w *walker, prior Prior, rng *rand.Rand) (o outline, ok bool) {
	const draws = 200
	x, u := make([]float64, len(w.x)), make([]float64, w.space.Free())
	columns := make([][]float64, len(u))
	for range draws {
		if prior.Draw(x, rng); w.space.Explain(x) == nil {
			w.space.ToFree(u, x)
			for i, v := range u {
				columns[i] = append(columns[i], v)
			}
		}
	}
	for _, column := range columns {
		slices.Sort(column)
		n := len(column)
		if n < draws/10 || column[n/4] == column[3*n/4] {
			return o, false
		}
		o.centre, o.width = append(o.centre, column[n/2]), append(o.width, (column[3*n/4]-column[n/4])/1.35)
	}
	return o, true
}

// outlineAround pictures a wideReference about the modes. A bound keeps it from
// spreading far in a coordinate that is a logarithm.
func outlineAround(m *model, modes []climb.Peak) (o outline) {
	var e extent
	for i := range modes {
		lo, hi := bulkOf(&modes[i])
		e.include(lo)
		e.include(hi)
	}
	for i, lo := range e.lo {
		width, name := referenceWidth*(e.hi[i]-lo), m.space.FreeName(i)
		p := m.params[slices.IndexFunc(m.params, func(p diag.Param) bool { return p.Name == name })]
		if from, to := p.Bounds(); !math.IsInf(from, 0) || !math.IsInf(to, 0) {
			width = min(width, max(1.5, (e.hi[i]-lo)/2))
		}
		o.centre, o.width = append(o.centre, lo/2+e.hi[i]/2), append(o.width, width)
	}
	return o
}
