package mh

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/vec"
)

// Temperature returns t raised to the power 1/temperature, which flattens it
// above 1 and sharpens it below. The result keeps t's gradient, names,
// constraints, starts and derived quantities, but has no prior.
//
// A heavy-tailed density is improper at a high temperature, and [Sample] says
// so. To sample t itself with the help of heat, use [Tempered].
func Temperature(t Target, temperature float64) Target {
	if !(temperature > 0) || math.IsInf(temperature+1/temperature, 0) {
		return faulty{errorf(ErrConfig, "the temperature is %v; it must be positive and finite", temperature)}
	}
	return orFaulty(func() Target { return heat(must(newModel(t)), 1/temperature) })
}

// orFaulty returns what build makes, or a Target that holds why it aborted.
func orFaulty(build func() Target) (t Target) {
	var err error
	if guard(&err, func() { t = build() }); err != nil {
		return faulty{err}
	}
	return t
}

// faulty is a Target or Prior that could not be made. Sample returns its error.
type faulty struct{ err error }

func (f faulty) Err() error                 { return f.err }
func (f faulty) Dim() int                   { return 0 }
func (f faulty) LogProb([]float64) float64  { return math.NaN() }
func (f faulty) Draw([]float64, *rand.Rand) {}

// heated is a model to the power beta, with a clone of its own.
type heated struct {
	source *evaluator
	beta   float64
}

type (
	heatedGradient struct{ of *heated }
	heatedStart    struct{ of *heated }
)

// heat returns a Target that has a gradient and starts only if m has them.
func heat(m *model, beta float64) Target {
	h := &heated{m.newEvaluator(), beta}
	switch gradient, start := h.source.hasGradient(), h.source.start != nil; {
	case gradient && start:
		return struct {
			*heated
			heatedGradient
			heatedStart
		}{h, heatedGradient{h}, heatedStart{h}}
	case gradient:
		return struct {
			*heated
			heatedGradient
		}{h, heatedGradient{h}}
	case start:
		return struct {
			*heated
			heatedStart
		}{h, heatedStart{h}}
	}
	return h
}

func (h *heated) Dim() int                  { return h.source.model.space.Dim() }
func (h *heated) Clone() Target             { return heat(h.source.model, h.beta) }
func (h *heated) Names() []string           { return h.source.model.space.Names() }
func (h *heated) Constraints() []Constraint { return h.source.model.info.Constraints }
func (h *heated) DerivedNames() []string    { return h.source.model.info.DerivedNames }
func (h *heated) Derive(dst, x []float64)   { h.source.derive(dst, x) }

// Params describes the parameters and derived quantities to package montecarlo.
func (h *heated) Params() []diag.Param { return h.source.model.params }

func (h *heated) LogProb(x []float64) float64 {
	if !h.source.model.space.Contains(x) {
		return math.Inf(-1)
	}
	return h.beta * h.source.target.LogProb(x)
}

func (g heatedGradient) LogProbGrad(grad, x []float64) float64 {
	if !g.of.source.model.space.Contains(x) {
		return math.Inf(-1)
	}
	logp := g.of.source.grad.LogProbGrad(grad, x)
	vec.Scale(grad, g.of.beta, grad)
	return g.of.beta * logp
}

func (s heatedStart) Start(dst []float64, rng *rand.Rand) { s.of.source.start(dst, rng) }
