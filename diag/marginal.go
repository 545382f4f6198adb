package diag

import (
	"fmt"
	"math"
	"slices"
)

// marginal is what histograms and densities need to know of one parameter.
type marginal struct {
	x      []float64 // pooled rows
	param  Param
	lo, hi float64 // the range of the draws, far outliers aside
	spread float64 // a standard deviation that ignores the tails
	count  float64 // of independent draws that would give a density as noisy
}

// marginal describes parameter i. A corner plot asks for each many times, and
// only the first takes a sort.
func (d *Draws) marginal(i int) (*marginal, error) {
	if err := d.checkIndex(i); err != nil {
		return nil, err
	}
	if known, ok := d.marginals.Load(i); ok {
		m := known.(marginal)
		m.x = d.pooled(nil, i)
		return &m, nil
	}
	a := d.distribution(i)
	defer a.release()
	m, err := a.marginal(i)
	if err == nil {
		m.x = slices.Clone(m.x)
	}
	return m, err
}

// marginal describes the distribution in hand. It is valid as long as that is.
func (a *analysis) marginal(i int) (*marginal, error) {
	m := &marginal{x: a.y, param: a.d.params[i]}
	switch {
	case a.d.draws == 0:
		return nil, invalid("%s has no draws", m.param.Name)
	case !a.finite():
		return nil, a.d.notFiniteError(i)
	case len(a.value) == 1:
		return nil, fmt.Errorf("diag: %s has %w: every draw is %g", m.param.Name, ErrConstant, a.value[0])
	}
	least, greatest := a.value[0], a.value[len(a.value)-1]
	lo, hi := a.quantile(0.001), a.quantile(0.999)
	if lo == hi {
		lo, hi = least, greatest
	}
	m.lo, m.hi = max(least, lo-(hi-lo)/2), min(greatest, hi+(hi-lo)/2)
	if width := m.hi - m.lo; !(width < 1e300 && width > 1e-300) {
		return nil, invalid("%s spans %g to %g, which is too wide or narrow for a density; change its unit", m.param.Name, m.lo, m.hi)
	}
	if m.spread = (a.quantile(0.84) - a.quantile(0.16)) / 2; m.spread == 0 {
		m.spread = (hi - lo) / 6
	}
	m.count = a.smoothingCount(m)

	// A bound that draws cross by more than rounding is not a hard one.
	if !m.param.Periodic {
		slack := 1e-4 * (m.hi - m.lo)
		m.param.Lo, m.param.Hi = m.param.Bounds()
		if least < m.param.Lo-slack {
			m.param.Lo = math.Inf(-1)
		}
		if greatest > m.param.Hi+slack {
			m.param.Hi = math.Inf(1)
		}
	}
	known := *m
	known.x = nil
	a.d.marginals.Store(i, known)
	return m, nil
}

func (d *Draws) notFiniteError(i int) error {
	p := d.firstNotFinite(i)
	return invalid("%s is not finite: %s", d.params[i].Name, fmt.Sprintf(p.format, p.args...))
}

// smoothingCount allows for repeats and weights in full. It allows for the
// remaining autocorrelation in part, since a chain crosses a kernel's width
// sooner than the whole distribution's.
func (a *analysis) smoothingCount(m *marginal) float64 {
	const kernelShare = 0.3
	mass := a.d.rowMass()
	a.table = resize(a.table, len(m.x))
	scale, run, squares := 1/(m.hi-m.lo), 0.0, 0.0
	for t, v := range m.x {
		if t > 0 && v != m.x[t-1] {
			squares, run = squares+run*run, 0
		}
		run += massAt(mass, t)
		a.table[t] = (v - m.lo) * scale
		if v < m.lo || v > m.hi {
			a.table[t] = float64(count(v > m.hi))
		}
	}
	inverse := (squares + run*run) / (a.total() * a.total())

	var spans []span
	for k, s := range a.d.rowSpans() {
		if !a.d.chains[k].Unordered && s.len() > 0 {
			spans = append(spans, s)
		}
	}
	if tau := a.timeWithin(a.table, spans); tau > 1 {
		inverse += kernelShare * (tau - 1) / float64(len(m.x))
	}
	return 1 / inverse
}

// timeWithin centres the spans of y and returns the autocorrelation time within
// them, whatever the differences between them.
func (a *analysis) timeWithin(y []float64, spans []span) float64 {
	a.parts = centreSpans(a.parts, y, nil, spans)
	all, squares, _ := pool(a.parts)
	a.lags.reset(y, spans)
	return geyer(a.lags.at, squares/all.mass, squares/all.mass, all.n, longest(spans))
}

// rowSpans returns each chain's place among the pooled rows.
func (d *Draws) rowSpans() []span {
	spans, lo := make([]span, len(d.chains)), 0
	for k := range d.chains {
		spans[k] = span{lo, lo + d.chains[k].rows()}
		lo = spans[k].hi
	}
	return spans
}

// axis is the range that a histogram or density covers.
type axis struct {
	lo, hi   float64
	wraps    bool    // it is the whole circle of a periodic parameter
	hardEnds [2]bool // which ends are hard bounds
}

// axis widens the draws' range by the margin, but not past a hard bound.
func (m *marginal) axis(margin float64) axis {
	lo, hi, p := m.lo-margin, m.hi+margin, m.param
	if p.Periodic {
		if hi-lo >= p.Hi-p.Lo {
			return axis{lo: p.Lo, hi: p.Hi, wraps: true}
		}
		return axis{lo: lo, hi: hi}
	}
	return axis{lo: max(lo, p.Lo), hi: min(hi, p.Hi), hardEnds: [2]bool{lo <= p.Lo, hi >= p.Hi}}
}

// place returns where x lies along the axis, from 0 to 1, if it is on it.
func (ax *axis) place(x float64) (float64, bool) {
	u := (x - ax.lo) / (ax.hi - ax.lo)
	switch {
	case u >= 0 && u <= 1:
		return u, true
	case ax.wraps:
		return u - math.Floor(u), true
	case u < 0:
		return 0, ax.hardEnds[0]
	}
	return 1, ax.hardEnds[1]
}

// points returns n evenly spaced points from end to end.
func (ax *axis) points(n int) []float64 {
	x := make([]float64, n)
	for j := range x {
		x[j] = ax.lo + (ax.hi-ax.lo)*float64(j)/float64(n-1)
	}
	x[n-1] = ax.hi
	return x
}
