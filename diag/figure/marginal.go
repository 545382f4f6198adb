package figure

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"

	"github.com/ergodic/ergodic/diag"
)

// A marginal is what one run says about one parameter.
type marginal struct {
	index   int // -1 if the run lacks the parameter
	density *diag.Density
	err     error         // why there is no density
	limits  diag.Interval // the one source of the title and the shading
	centre  float64
	ends    []float64 // of the range worth showing
	period  float64   // 0 if there is none
}

func newMarginal(d *diag.Draws, name string, levels []float64) marginal {
	m := marginal{index: d.Index(name)}
	if m.index < 0 {
		return m
	}
	if m.density, m.err = d.Density(m.index); m.err != nil {
		lo, hi := extent(columnsOf(d, m.index)...)
		view := widened(lo, hi, 0.05)
		m.ends, m.centre = view[:], d.Quantile(m.index, 0.5)
		return m
	}
	if p := d.Params()[m.index]; p.Periodic {
		m.period = p.Hi - p.Lo
	}
	m.limits, m.centre = d.Interval(m.index, levels[0]), d.Quantile(m.index, 0.5)
	if !(m.centre >= m.limits.Lo && m.centre <= m.limits.Hi) {
		m.centre = m.density.Mode()
	}
	// The view takes in the tails, unless they are so heavy that the peak would be
	// lost, and stops at the end of the density, which may be a hard bound.
	outer := max(slices.Max(levels), 0.95)
	body, tails := d.EqualTail(m.index, outer), d.EqualTail(m.index, 1-(1-outer)/25)
	width, grid := body.Hi-body.Lo, m.density.X
	m.ends = []float64{
		max(tails.Lo-0.1*width, body.Lo-0.7*width, grid[0]),
		min(tails.Hi+0.1*width, body.Hi+0.7*width, grid[len(grid)-1]),
	}
	return m
}

// unwrap moves an angle to the turn on which the density is drawn.
func (m marginal) unwrap(v float64) float64 {
	if m.period == 0 {
		return v
	}
	return v - m.period*math.Round((v-(m.ends[0]+m.ends[1])/2)/m.period)
}

// sample returns the density from lo to hi, as far as it reaches, as a share of
// its peak.
func (m marginal) sample(lo, hi float64) (x, y []float64) {
	grid := m.density.X
	if lo, hi = max(lo, grid[0]), min(hi, grid[len(grid)-1]); !(lo < hi) {
		return nil, nil
	}
	// Of a fine grid, the highest point of each stretch is kept, so that no narrow
	// peak is missed; its neighbours keep it narrow.
	first, _ := slices.BinarySearch(grid, lo)
	end, _ := slices.BinarySearch(grid, hi)
	x = []float64{lo}
	for stride := 1 + (end-first)/300; first < end; first += stride {
		last := min(first+stride, end) - 1
		x = append(x, grid[first], grid[first+floats.MaxIdx(m.density.Y[first:last+1])], grid[last])
	}
	x = slices.Compact(append(x, hi))
	peak := slices.Max(m.density.Y)
	for _, v := range x {
		y = append(y, m.density.At(v)/peak)
	}
	return x, y
}

// statement returns what follows the parameter's label in a title.
func (m marginal) statement() string {
	v := m.limits
	switch {
	case m.index < 0:
		return " not in this run"
	case errors.Is(m.err, diag.ErrConstant):
		return Math("=" + mathNumber(diag.Format(m.centre, 0)))
	case m.err != nil:
		return " has no density"
	case v.LoOpen && v.HiOpen:
		return " unconstrained"
	case v.LoOpen:
		return Math("<" + mathNumber(diag.Format(v.Hi, (v.Hi-v.Lo)/2)))
	case v.HiOpen:
		return Math(">" + mathNumber(diag.Format(v.Lo, (v.Hi-v.Lo)/2)))
	}
	centre, below, above := m.centre, m.centre-v.Lo, v.Hi-m.centre
	power := 0
	if size := max(math.Abs(centre), below, above); size > 0 && (size < 1e-3 || size >= 1e5 && below+above > 100) {
		power = int(math.Floor(math.Log10(size)))
		unit := math.Pow10(power)
		centre, below, above = centre/unit, below/unit, above/unit
	}
	scale := max(min(below, above), (below+above)/10)
	place := 1 - int(math.Floor(math.Log10(scale)))
	digits := func(x float64) string {
		if !(scale > 0) {
			return diag.Format(x, 0)
		}
		if place < 0 {
			x = math.Round(x*math.Pow10(place)) / math.Pow10(place)
		}
		text := fmt.Sprintf("%.*f", max(place, 0), x)
		if strings.Trim(text, "-0.") == "" {
			return strings.TrimPrefix(text, "-")
		}
		return text
	}
	latex := fmt.Sprintf("%s^{+%s}_{-%s}", digits(centre), digits(above), digits(below))
	if digits(above) == digits(below) {
		latex = digits(centre) + `\pm` + digits(above)
	}
	if power != 0 {
		latex = fmt.Sprintf(`(%s)\times10^{%d}`, latex, power)
	}
	return Math("=" + latex)
}

func (p *posterior) marginalPanel(s int) *plot.Plot {
	view, label := p.views[s], p.subjects[s].label()
	panel := newPanel(view, [2]float64{0, 1.1})
	panel.X.Label.Text, panel.Y.Tick.Marker = label, plot.ConstantTicks{}
	var title []string
	for k, m := range p.marginals[s] {
		title = append(title, label+m.statement())
		switch {
		case m.density != nil:
			x, y := m.sample(m.limits.Lo, m.limits.Hi)
			panel.Add(between(x, make([]float64, len(x)), y, faded(colourOf(k), 0.25)))
			panel.Add(curve(colourOf(k), 1.2, zip(m.sample(view[0], view[1]))))
		case errors.Is(m.err, diag.ErrConstant):
			panel.Add(curve(colourOf(k), 1.2, vertical(m.centre).lines...))
		}
	}
	panel.Title.Text = strings.Join(title, "\n")
	if truth, ok := p.truth(s); ok {
		panel.Add(vertical(truth))
	}
	return panel
}
