package diag

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/internal/text"
)

// Thresholds are what every parameter must meet. The zero value is the
// recommended one.
type Thresholds struct {
	MaxRHat    float64 // 0: 1.01
	MinESS     float64 // the bulk ESS; 0: 400
	MinTailESS float64 // 0: half of MinESS
}

func (t Thresholds) withDefaults() Thresholds {
	t.MaxRHat = cmp.Or(t.MaxRHat, 1.01)
	t.MinESS = cmp.Or(t.MinESS, 400)
	t.MinTailESS = cmp.Or(t.MinTailESS, t.MinESS/2)
	return t
}

func (t Thresholds) metBy(m mixing) bool {
	return m.rhat < t.MaxRHat && m.bulk >= t.MinESS && m.tail >= t.MinTailESS
}

// Verdict says whether draws can be trusted, and if not, why not.
type Verdict struct {
	Problems []Problem // the gravest first
	Constant []string  // parameters with a single value, which is no problem

	// The worst over the parameters that vary: NaN if one of them has none.
	MaxRHat, MinESS, MinTailESS float64

	Thresholds Thresholds // as applied, with defaults filled in
	Divergent  int        // draws marked in the chains' Stats["divergent"]

	independent int // chains or ensembles
	walkers     bool
}

// Problem is one reason not to trust the draws.
type Problem struct {
	Param   string // empty if it concerns the run as a whole
	Symptom Symptom
	Chain   int // the chain at fault, or -1 if it is no single one

	RHat, BulkESS, TailESS float64 // of Param

	// The evidence is put into words only on demand, since a sampler asks for
	// many verdicts that nobody reads.
	format string
	args   []any
}

// maxDivergent is the share of divergent transitions that a verdict tolerates.
const maxDivergent = 0.01

// Verdict judges the draws. They pass if every parameter that varies is finite
// and meets the thresholds, no chain is stuck or a copy of another, importance
// weights have a usable tail, and at most 1% of the transitions diverged.
// Draws in which nothing at all varies do not pass.
func (d *Draws) Verdict(t Thresholds) Verdict {
	t = t.withDefaults()
	findings := make([]finding, len(d.params))
	d.eachParam(func(a *analysis, i int) { findings[i] = a.judge(i, t) })

	v := Verdict{Thresholds: t, MinESS: math.Inf(1), MinTailESS: math.Inf(1), independent: len(d.halves) / 2}
	if d.halfGroup != nil {
		v.independent, v.walkers = (slices.Max(d.halfGroup)+1)/2, true
	}
	varying := make([]int, 0, len(findings))
	for i, f := range findings {
		if f.constant {
			v.Constant = append(v.Constant, d.params[i].Name)
			continue
		}
		varying = append(varying, i)
		v.MaxRHat, v.MinESS, v.MinTailESS = max(v.MaxRHat, f.rhat), min(v.MinESS, f.bulk), min(v.MinTailESS, f.tail)
		if p := f.problem; p.Symptom != 0 {
			p.Param, p.RHat, p.BulkESS, p.TailESS = d.params[i].Name, f.rhat, f.bulk, f.tail
			v.Problems = append(v.Problems, p)
		}
	}
	if len(varying) == 0 {
		v.MaxRHat, v.MinESS, v.MinTailESS = math.NaN(), math.NaN(), math.NaN()
		v.add(problem(Stuck, -1, "no parameter ever changes"))
	}
	if first, second, found := d.findCopies(varying); found {
		v.add(problem(Copies, second, "chain %d repeats chain %d", second, first))
	}
	if v.Divergent = d.divergent(); float64(v.Divergent) > maxDivergent*float64(d.draws) {
		v.add(problem(Divergences, -1, "%d of %d transitions diverged", v.Divergent, d.draws))
	}
	// Weights that hardly vary can have any tail and do no harm.
	if d.EquivalentCount() < 0.9*float64(d.draws) {
		if k := d.ParetoK(); k > maxParetoK {
			v.add(problem(UnevenWeights, -1, "their Pareto k is %.2f, over %g", k, maxParetoK))
		}
	}
	slices.SortStableFunc(v.Problems, func(p, q Problem) int {
		return cmp.Or(cmp.Compare(p.Symptom, q.Symptom), cmp.Compare(p.BulkESS, q.BulkESS))
	})
	return v
}

// add records a problem of the run as a whole.
func (v *Verdict) add(p Problem) {
	p.RHat, p.BulkESS, p.TailESS = math.NaN(), math.NaN(), math.NaN()
	v.Problems = append(v.Problems, p)
}

func (d *Draws) divergent() (n int) {
	for _, c := range d.chains {
		for row, mark := range c.Stats["divergent"] {
			if mark != 0 {
				n += c.repeats(row)
			}
		}
	}
	return n
}

// OK reports whether the draws passed. The zero Verdict did not.
func (v Verdict) OK() bool { return len(v.Problems) == 0 && v.MaxRHat > 0 }

// String gives the verdict in words. Each symptom is described once, for its
// worst parameter, with what to try.
func (v Verdict) String() string {
	var b strings.Builder
	t := v.Thresholds
	if v.OK() {
		fmt.Fprintf(&b, "Converged: R-hat is at most %.3f, bulk ESS at least %.0f and tail ESS at least %.0f.",
			v.MaxRHat, math.Floor(v.MinESS), math.Floor(v.MinTailESS))
	} else {
		fmt.Fprintf(&b, "Not converged (wanted: R-hat under %g, bulk ESS %g, tail ESS %g).", t.MaxRHat, t.MinESS, t.MinTailESS)
		if t.MaxRHat > 0 && t.MaxRHat <= 1 {
			b.WriteString("\nR-hat tends to 1, so no run can be relied on to pass; for an R-1 of 0.01, set MaxRHat to 1.01.")
		}
	}
	for rest := v.Problems; len(rest) > 0; {
		worst := rest[0]
		var others []string
		for rest = rest[1:]; len(rest) > 0 && rest[0].Symptom == worst.Symptom; rest = rest[1:] {
			if rest[0].Param != "" {
				others = append(others, rest[0].Param)
			}
		}
		fmt.Fprintf(&b, "\n%v", worst)
		if others != nil {
			fmt.Fprintf(&b, " Likewise %s.", text.List(others))
		}
	}
	if v.Constant != nil {
		fmt.Fprintf(&b, "\nConstant: %s.", text.List(v.Constant))
	}
	if v.OK() && v.Divergent > 0 {
		fmt.Fprintf(&b, "\nDivergent transitions: %d.", v.Divergent)
	}
	if v.OK() && v.independent == 1 {
		what := "chain"
		if v.walkers {
			what = "ensemble of walkers"
		}
		fmt.Fprintf(&b, "\nOne %s can be compared only with itself; a second, started elsewhere, would be a stronger test.", what)
	}
	return b.String()
}

// String names the parameter, the symptom, the evidence and what to try.
func (p Problem) String() string {
	s := p.Symptom.String() + ": " + fmt.Sprintf(p.format, p.args...)
	if p.Param != "" {
		s = p.Param + ": " + s
	}
	if !math.IsNaN(p.BulkESS) {
		s += fmt.Sprintf(" (R-hat %.3f, bulk ESS %.0f, tail ESS %.0f)", p.RHat, math.Floor(p.BulkESS), math.Floor(p.TailESS))
	}
	return s + ". " + p.Symptom.Advice()
}
