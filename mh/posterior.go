package mh

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
)

// Posterior returns the [Bayesian] Target that is a prior times a likelihood.
// Its chains start from draws of the prior, and it has a gradient if both have.
// It keeps the likelihood's names and derived quantities, and its constraints
// or, if it has none, the prior's.
//
// For [Result.Evidence] the likelihood must include its normalising constants.
func Posterior(prior Prior, likelihood Target) Target {
	if prior == nil {
		return faulty{errorf(ErrConfig, "the prior is nil")}
	}
	return orFaulty(func() Target {
		l := must(newModel(likelihood))
		return newPosterior(priorModel(prior, l), l)
	})
}

// priorModel returns a prior for m as a model of its own, or aborts.
func priorModel(prior Prior, m *model) *model {
	if must(newModel(prior)).space.Dim() != m.space.Dim() {
		abort(errorf(ErrConfig, "the prior has %d parameters, but the Target has %d", prior.Dim(), m.space.Dim()))
	}
	return must(newModel(With(prior, Info{Names: m.space.Names()})))
}

type posterior struct {
	prior, likelihood *evaluator
	drawer            Prior
}

type gradPosterior struct {
	*posterior
	grad []float64
}

func newPosterior(prior, likelihood *model) Target {
	p := &posterior{prior: prior.newEvaluator(), likelihood: likelihood.newEvaluator()}
	if p.drawer = drawerOf(p.prior); p.prior.hasGradient() && p.likelihood.hasGradient() {
		return gradPosterior{p, cacheline.Floats(p.Dim())}
	}
	return p
}

func (p *posterior) Dim() int                            { return p.prior.model.space.Dim() }
func (p *posterior) Clone() Target                       { return newPosterior(p.prior.model, p.likelihood.model) }
func (p *posterior) Prior() (Prior, error)               { return p.drawer, nil }
func (p *posterior) Start(dst []float64, rng *rand.Rand) { p.drawer.Draw(dst, rng) }
func (p *posterior) Names() []string                     { return p.likelihood.model.space.Names() }
func (p *posterior) DerivedNames() []string              { return p.likelihood.model.info.DerivedNames }
func (p *posterior) Derive(dst, x []float64)             { p.likelihood.derive(dst, x) }

func (p *posterior) Constraints() []Constraint {
	if own := p.likelihood.model.info.Constraints; len(own) > 0 {
		return own
	}
	return p.prior.model.info.Constraints
}

func (p *posterior) LogProb(x []float64) float64 {
	copy(p.prior.arg, x)
	logp := p.prior.target.LogProb(p.prior.arg)
	if math.IsInf(logp, -1) {
		return logp
	}
	return logp + p.likelihood.target.LogProb(x)
}

func (p gradPosterior) LogProbGrad(grad, x []float64) float64 {
	copy(p.prior.arg, x)
	clear(p.grad)
	logp := p.prior.grad.LogProbGrad(p.grad, p.prior.arg)
	if math.IsInf(logp, -1) {
		return logp
	}
	logp += p.likelihood.grad.LogProbGrad(grad, x)
	vec.Axpy(grad, 1, p.grad)
	return logp
}

// FlatPrior returns the uniform density on the box with corners lo and hi,
// which it declares as bounds.
func FlatPrior(lo, hi []float64) Prior {
	if len(lo) != len(hi) {
		return faulty{errorf(ErrConfig, "the box has %d lower and %d upper bounds; give one of each for every parameter", len(lo), len(hi))}
	}
	p := &flatPrior{lo: slices.Clone(lo), hi: slices.Clone(hi)}
	for i := range lo {
		width := hi[i] - lo[i]
		if !(width > 0) || math.IsInf(width, 0) {
			return faulty{errorf(ErrConfig, "side %d of the box runs from %v to %v; a flat density needs finite bounds, the lower one first", i, lo[i], hi[i])}
		}
		p.logp -= math.Log(width)
	}
	return p
}

type flatPrior struct {
	lo, hi []float64
	logp   float64
}

func (p *flatPrior) Dim() int { return len(p.lo) }

func (p *flatPrior) LogProb(x []float64) float64 {
	for i, v := range x {
		if !(p.lo[i] <= v && v <= p.hi[i]) {
			return math.Inf(-1)
		}
	}
	return p.logp
}

func (p *flatPrior) LogProbGrad(grad, x []float64) float64 {
	clear(grad)
	return p.LogProb(x)
}

func (p *flatPrior) Draw(dst []float64, rng *rand.Rand) {
	for i, lo := range p.lo {
		dst[i] = min(lo+(p.hi[i]-lo)*rng.Float64(), p.hi[i])
	}
}

func (p *flatPrior) Constraints() (bounds []Constraint) {
	for i, lo := range p.lo {
		bounds = append(bounds, Bounded(i, lo, p.hi[i]))
	}
	return bounds
}

// Univariate is a continuous density on the line, such as those of gonum's distuv.
type Univariate interface {
	LogProb(x float64) float64
	Quantile(p float64) float64
}

// IndependentPrior returns the product of one density for each parameter, and
// declares the ends of their supports as bounds. It has no gradient.
func IndependentPrior(parts ...Univariate) Prior {
	if i := slices.Index(parts, nil); i >= 0 {
		return faulty{errorf(ErrConfig, "density %d of the IndependentPrior is nil", i)}
	}
	return independentPrior(slices.Clone(parts))
}

type independentPrior []Univariate

func (p independentPrior) Dim() int { return len(p) }

func (p independentPrior) LogProb(x []float64) (sum float64) {
	for i, part := range p {
		sum += part.LogProb(x[i])
	}
	return sum
}

func (p independentPrior) Draw(dst []float64, rng *rand.Rand) {
	for i, part := range p {
		dst[i] = part.Quantile((float64(rng.Uint64()>>12) + 0.5) / (1 << 52)) // never 0 or 1
	}
}

func (p independentPrior) Constraints() (bounds []Constraint) {
	for i, part := range p {
		bounds = append(bounds, Bounded(i, part.Quantile(0), part.Quantile(1)))
	}
	return bounds
}
