package figure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/parallel"
)

// The most parameters in one figure.
const (
	maxCornerParams = 30
	maxPanels       = 120
)

// Options adjust [Corner] and [Marginals]. The zero value is the recommended one.
type Options struct {
	// Params are the names of the parameters to show, in order. Nil means all
	// that are neither derived nor constant.
	Params []string

	Name    string // of the draws, for the legend
	Compare []Run  // up to six more runs; each is drawn where it has the parameter

	// Levels are the probabilities that the contours enclose; nil means 0.68 and
	// 0.95. The first is also that of the limits in the titles, which are shaded
	// under the marginal density.
	Levels []float64

	Truth map[string]float64 // values to mark, by parameter

	// View sets the ends of axes, by parameter. It changes no density or limit:
	// hard bounds of a prior belong in [diag.Param].
	View map[string][2]float64
}

// A Run is a set of draws with its name in the legend.
type Run struct {
	Name  string
	Draws *diag.Draws
}

// posterior holds what the panels of Corner and Marginals share.
type posterior struct {
	Options
	runs      []Run
	subjects  []subject
	marginals [][]marginal // by subject, then by run
	views     [][2]float64
}

// Corner draws the marginal density of each parameter, titled with its median
// and limits, and the filled contours of each pair. It shows up to 30
// parameters. One that has no density, such as a constant, is marked and named
// in the figure's Notes, and the rest are drawn.
func Corner(path string, d *diag.Draws, opt Options) (*Figure, error) {
	p, err := newPosterior(path, d, opt, maxCornerParams)
	if err != nil {
		return nil, err
	}
	n := len(p.subjects)
	side := max(1.3*vg.Inch, min(2.6*vg.Inch, 5.4*vg.Inch/vg.Length(n)))
	f := newGrid(n*n, n, side, side)
	f.Width, f.Height, f.joined = f.Width+0.35*vg.Inch, f.Height+vg.Length(len(p.runs))*1.3*titleSize, true
	notes := make([][]string, n*n)
	parallel.For(n*n, func(k int) {
		row, col := k/n, k%n
		var panel *plot.Plot
		switch {
		case col > row:
			return
		case col == row:
			panel = p.marginalPanel(row)
		default:
			panel, notes[k] = p.jointPanel(col, row)
			panel.Y.Tick.Marker = roundTicks{hidden: col > 0, flanked: true}
			if col == 0 {
				panel.Y.Label.Text = p.subjects[row].label()
			}
		}
		panel.X.Tick.Marker = roundTicks{hidden: row < n-1, flanked: n > 1}
		if panel.X.Label.Text = ""; row == n-1 {
			panel.X.Label.Text = p.subjects[col].label()
		}
		if n > 3 {
			panel.X.Tick.Label.Font.Size, panel.Y.Tick.Label.Font.Size = tickSize-1, tickSize-1
		}
		f.set(k, panel)
	})
	p.annotate(f, n > 1)
	f.Notes = append(f.Notes, slices.Concat(notes...)...)
	return f.finish(path)
}

// Marginals draws the diagonal of [Corner] as a grid, for up to 120 parameters.
func Marginals(path string, d *diag.Draws, opt Options) (*Figure, error) {
	if len(opt.Levels) > 1 {
		return nil, invalid("Marginals shows one level, but Levels has %d", len(opt.Levels))
	}
	p, err := newPosterior(path, d, opt, maxPanels)
	if err != nil {
		return nil, err
	}
	f := newSquareGrid(len(p.subjects))
	f.Height += vg.Length(len(f.Plots)*(len(p.runs)-1)) * 1.3 * titleSize
	for s := range p.subjects {
		f.set(s, p.marginalPanel(s))
	}
	p.annotate(f, false)
	return f.finish(path)
}

func newSquareGrid(n int) *Figure {
	columns := min(n, 3)
	for columns*(columns+1) < n {
		columns++
	}
	if n == 1 {
		return newGrid(1, 1, 3.1*vg.Inch, 2.2*vg.Inch)
	} else if n == 4 {
		columns = 2
	}
	return newGrid(n, columns, 2.2*vg.Inch, 1.8*vg.Inch)
}

func newPosterior(path string, d *diag.Draws, opt Options, limit int) (*posterior, error) {
	subjects, err := choose(path, d, opt.Params, limit)
	if err != nil {
		return nil, err
	}
	p := &posterior{Options: opt, runs: append([]Run{{opt.Name, d}}, opt.Compare...), subjects: subjects}
	if len(p.Levels) == 0 {
		p.Levels = []float64{0.68, 0.95}
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	p.marginals, p.views = make([][]marginal, len(subjects)), make([][2]float64, len(subjects))
	parallel.For(len(subjects), func(s int) {
		for _, run := range p.runs {
			p.marginals[s] = append(p.marginals[s], newMarginal(run.Draws, subjects[s].Name, p.Levels))
		}
		p.views[s] = p.view(s)
	})
	return p, nil
}

func (p *posterior) check() error {
	if len(p.runs) > len(palette) {
		return invalid("%d runs are more than the %d that can be told apart", len(p.runs), len(palette))
	}
	for k, run := range p.Compare {
		if run.Draws == nil || run.Draws.Len() == 0 {
			return invalid("Compare[%d] has no draws", k)
		}
		if !slices.ContainsFunc(p.subjects, func(s subject) bool { return run.Draws.Index(s.Name) >= 0 }) {
			return invalid("Compare[%d] has none of the parameters shown, such as %q; give them the same names", k, p.subjects[0].Name)
		}
	}
	for _, level := range p.Levels {
		if !(level > 0 && level < 1) {
			return invalid("the level %g is no probability; write 0.68 for 68%%", level)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Truth)) {
		if p.runs[0].Draws.Index(name) < 0 || !finite(p.Truth[name]) {
			return invalid("Truth[%q] is %g; it must be a finite value of a parameter of the draws", name, p.Truth[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.View)) {
		if v := p.View[name]; p.runs[0].Draws.Index(name) < 0 || !(v[0] < v[1]) || !finite(v[1]-v[0]) {
			return invalid("View[%q] is %v; it must be a finite, rising range of a parameter of the draws", name, v)
		}
	}
	return nil
}

// view returns the ends of a subject's axis.
func (p *posterior) view(s int) [2]float64 {
	name := p.subjects[s].Name
	if v, ok := p.View[name]; ok {
		return v
	}
	var ends []float64
	for _, m := range p.marginals[s] {
		ends = append(ends, m.ends...)
	}
	lo, hi := extent(ends)
	if truth, ok := p.truth(s); ok && lo <= hi {
		margin := 0.05 * (max(hi, truth) - min(lo, truth))
		if truth < lo {
			lo = truth - margin
		} else if truth > hi {
			hi = truth + margin
		}
	}
	return widened(lo, hi, 0)
}

// truth returns the value to mark, on the turn of the circle that is drawn.
func (p *posterior) truth(s int) (float64, bool) {
	truth, ok := p.Truth[p.subjects[s].Name]
	return p.marginals[s][0].unwrap(truth), ok
}

// Where there is no density, or too few draws for one to mean much, up to maxDots
// of the draws themselves are shown.
const (
	minForContours = 30
	maxDots        = 1000
)

func (p *posterior) runName(k int) string {
	if p.runs[k].Name == "" {
		return fmt.Sprintf("run %d", k)
	}
	return p.runs[k].Name
}

func (p *posterior) note(k int, err error) string {
	text := strings.TrimPrefix(err.Error(), "diag: ")
	if len(p.runs) > 1 {
		return p.runName(k) + ": " + text
	}
	return text
}

func percent(level float64) string { return fmt.Sprintf("%.4g%%", 100*level) }

// annotate adds the legend, and the notes on the marginals.
func (p *posterior) annotate(f *Figure, contoured bool) {
	swatch := colourOf(0)
	for k, run := range p.runs {
		if len(p.runs) > 1 {
			swatch, f.titleColours = grey, append(f.titleColours, colourOf(k))
		}
		if len(p.runs) > 1 || run.Name != "" {
			f.Legend = append(f.Legend, Key{p.runName(k), curve(colourOf(k), 2)})
		}
		if n := run.Draws.Len(); n < minForContours && contoured {
			f.Notes = append(f.Notes, p.note(k, fmt.Errorf("%d draws are too few for contours, and are shown as points", n)))
		}
		for _, of := range p.marginals {
			if err := of[k].err; err != nil {
				f.Notes = append(f.Notes, p.note(k, err))
			}
		}
	}
	if contoured {
		for _, level := range slices.Sorted(slices.Values(p.Levels)) {
			clear := 1.0
			for _, outer := range p.Levels {
				if outer >= level {
					clear *= 1 - p.opacity(outer)
				}
			}
			f.Legend = append(f.Legend, Key{percent(level) + " region", drawing{fill: faded(swatch, 1-clear)}})
		}
	}
	if slices.ContainsFunc(p.subjects, func(s subject) bool { _, ok := p.Truth[s.Name]; return ok }) {
		f.Legend = append(f.Legend, Key{"true value", drawing{pen: guide}})
	}
	f.Legend = append(f.Legend, Key{Text: "Titles: " + percent(p.Levels[0]) + " limits"})
}
