package diag

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/internal/names"
	"github.com/ergodic/ergodic/internal/text"
	"github.com/ergodic/ergodic/internal/vec"
)

// Predictive estimates how well a model would predict new data.
type Predictive struct {
	ELPD            float64   // the expected log predictive density; higher is better, and -2 ELPD is on the scale of AIC
	Error           float64   // its standard error, from the scatter of the points
	EffectiveParams float64   // the effective number of parameters
	Pointwise       []float64 // each point's part of ELPD
	ParetoK         []float64 // each point's influence; nil for WAIC
}

// String gives the estimate and its error.
func (p *Predictive) String() string {
	return fmt.Sprintf("ELPD %s ± %s with %.1f effective parameters", Format(p.ELPD, p.Error), Format(p.Error, p.Error), p.EffectiveParams)
}

// Compare returns p's ELPD less that of another model of the same data, and the
// standard error of the difference, which is much smaller than that of either.
func (p *Predictive) Compare(other *Predictive) (difference, se float64, err error) {
	if len(p.Pointwise) != len(other.Pointwise) {
		return math.NaN(), math.NaN(), invalid("one model has %d points and the other %d; compare models on the same data", len(p.Pointwise), len(other.Pointwise))
	}
	difference, se = sumAndError(floats.SubTo(make([]float64, len(p.Pointwise)), p.Pointwise, other.Pointwise))
	return difference, se, nil
}

func sumAndError(x []float64) (sum, se float64) {
	return floats.Sum(x), math.Sqrt(float64(len(x)) * stat.Variance(x, nil))
}

// LOO estimates leave-one-out cross-validation by Pareto-smoothed importance
// sampling, as R's loo package does. Each parameter of logLik is the log
// likelihood of one data point; [Draws.Map] makes such draws, and package fit
// has Posterior.LOO.
//
// If a point's Pareto k is over 0.7, or less with under 2200 draws, LOO returns
// the estimate along with an ErrUnreliable that names the points.
func LOO(logLik *Draws) (*Predictive, error) {
	if err := checkLogLik(logLik); err != nil {
		return nil, err
	}
	ks := make([]float64, len(logLik.params))
	p, err := predict(logLik, func(a *analysis, i int, ll, weight []float64) (elpd float64) {
		ks[i], elpd = a.leaveOut(ll, weight)
		return elpd
	})
	if err != nil {
		return nil, err
	}
	p.ParetoK = ks
	limit := min(1-1/math.Log10(float64(logLik.draws)), maxParetoK)
	var bad []string
	for i, k := range ks {
		if k > limit {
			bad = append(bad, logLik.params[i].Name)
		}
	}
	if bad != nil {
		return p, fmt.Errorf("diag: %w: Pareto k is over %.2f, and up to %.2f, for %s; refit without each such point, or use a model with wider tails",
			ErrUnreliable, limit, slices.Max(ks), text.List(bad))
	}
	return p, nil
}

// WAIC returns the widely applicable information criterion for draws like those
// that [LOO] takes. LOO is the more robust, and says when it fails.
func WAIC(logLik *Draws) (*Predictive, error) {
	if err := checkLogLik(logLik); err != nil {
		return nil, err
	}
	return predict(logLik, func(a *analysis, _ int, ll, weight []float64) float64 {
		fit := a.logMeanExp(ll, weight)
		_, sd := meanSD(ll, weight)
		return fit - sd*sd
	})
}

// predict sums elpd over the points. elpd may overwrite the log likelihoods.
// checkLogLik refuses what are plainly draws of a model's parameters.
func checkLogLik(logLik *Draws) error {
	if logLik == nil || logLik.draws < 2 {
		return invalid("there are under two draws of the log likelihood; a predictive estimate needs many")
	}
	groups := names.Groups(logLik.Names())
	if n := len(groups["log_lik"]); n > 0 && n < len(logLik.params) {
		return invalid(`the draws hold other quantities beside log_lik; pass their Select("log_lik")`)
	}
	for _, p := range logLik.params {
		if lo, _ := p.Bounds(); isFinite(lo) {
			return invalid("%s is bounded below, so it is no log likelihood; pass each data point's log likelihood, not the posterior's draws", p.Name)
		}
	}
	return nil
}

func predict(logLik *Draws, elpd func(a *analysis, i int, ll, weight []float64) float64) (*Predictive, error) {
	p := &Predictive{Pointwise: make([]float64, len(logLik.params))}
	fit, errs := make([]float64, len(p.Pointwise)), make([]error, len(p.Pointwise))
	logLik.eachParam(func(a *analysis, i int) {
		a.table = logLik.series(a.table, i)
		if lo, hi := extent(a.table); !isFinite(lo) || !isFinite(hi) {
			errs[i] = logLik.notFiniteError(i)
			return
		}
		fit[i] = a.logMeanExp(a.table, logLik.drawWeight())
		p.Pointwise[i] = elpd(a, i, a.table, logLik.drawWeight())
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	p.ELPD, p.Error = sumAndError(p.Pointwise)
	p.EffectiveParams = floats.Sum(fit) - p.ELPD
	return p, nil
}

// relativeExp sets y to weight times exp(sign x), over its largest value, whose
// log it returns.
func (a *analysis) relativeExp(sign float64, x, weight []float64) (logScale float64) {
	a.y = resize(a.y, len(x))
	if weight == nil {
		vec.Scale(a.y, sign, x)
	} else {
		vec.Log(a.y, weight)
		vec.Axpy(a.y, sign, x)
	}
	_, logScale = extent(a.y)
	floats.AddConst(-logScale, a.y)
	vec.Exp(a.y, a.y)
	return logScale
}

// logMeanExp returns the log of the weighted mean of exp(x).
func (a *analysis) logMeanExp(x, weight []float64) float64 {
	total := float64(len(x))
	if weight != nil {
		total = vec.Sum(weight)
	}
	return a.relativeExp(1, x, weight) + math.Log(vec.Sum(a.y)/total)
}

// leaveOut returns a point's Pareto k and its log density given the others.
func (a *analysis) leaveOut(ll, weight []float64) (k, elpd float64) {
	a.relativeExp(1, ll, nil)
	a.split()
	efficiency := a.ess() / float64(len(ll))
	if math.IsNaN(efficiency) {
		efficiency = 1
	}
	a.relativeExp(-1, ll, weight)
	k = a.smoothTail(a.y, tailLength(len(ll), efficiency))
	a.value = append(a.value[:0], a.y...)
	return k, a.logMeanExp(ll, a.value)
}
