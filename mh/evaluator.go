package mh

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// An evaluator is one chain's access to the user's Target. It shields the chain
// from a func that writes to its argument, and turns NaN into a rejection.
type evaluator struct {
	model   *model
	target  Target
	grad    GradTarget // nil without a gradient
	start   func(dst []float64, rng *rand.Rand)
	derive  func(dst, x []float64)
	auditor *auditor // nil unless the Target is Incremental

	arg     []float64
	calling []float64 // the point that the user's func has now, if any

	calls, nans, probes int
	nanAt               []float64 // where NaN came up since the last checkNaN
	_                   cacheline.Pad
}

func (m *model) newEvaluator() *evaluator {
	e := &evaluator{model: m, target: m.target, start: m.info.Start, derive: m.info.Derive, arg: cacheline.Floats(m.space.Dim())}
	if clone, ok := cloneOf(m.target); ok {
		if e.target = clone; e.target == nil || e.target.Dim() != m.space.Dim() {
			abort(errorf(ErrConfig, "the Target's Clone is nil or has another dimension"))
		}
	}
	e.grad, _ = e.target.(GradTarget)
	if t, ok := e.target.(Incremental); ok {
		e.auditor = newAuditor(e, t)
	}
	for _, t := range []Target{e.target, m.target} {
		if s, ok := t.(Starter); ok && e.start == nil {
			e.start = s.Start
		}
		if d, ok := t.(Deriver); ok && e.derive == nil && len(m.info.DerivedNames) > 0 {
			e.derive = d.Derive
		}
	}
	return e
}

func (e *evaluator) persist(a *archive.Archive) {
	e.auditor.undo()
	a.Visit(&e.calls, &e.nans, &e.probes, &e.nanAt)
	if e.auditor != nil {
		e.auditor.persist(a)
	}
}

func (e *evaluator) hasGradient() bool { return e.grad != nil }

func (e *evaluator) moveTo([]float64) {
	if e.auditor != nil {
		e.auditor.forget()
	}
}

// argument returns a copy of x for the user's func.
func (e *evaluator) argument(x []float64) []float64 {
	e.auditor.undo()
	e.calling = x
	copy(e.arg, x)
	return e.arg
}

// raw returns the Target's value as it is.
func (e *evaluator) raw(x []float64) float64 {
	e.calls++
	logp := e.target.LogProb(e.argument(x))
	e.calling = nil
	return logp
}

func (e *evaluator) logProb(x []float64) float64 { return e.screen(x, e.raw(x)) }

func (e *evaluator) logProbGrad(grad, x []float64) float64 {
	e.calls++
	clear(grad)
	logp := e.grad.LogProbGrad(grad, e.argument(x))
	e.calling = nil
	return e.screen(x, logp)
}

func (e *evaluator) screen(x []float64, logp float64) float64 {
	if logp <= math.MaxFloat64 {
		return logp
	}
	if logp > 0 {
		abort(e.errorAt(x, errorf(ErrDensity, "the log density is +Inf; if it has a pole there or rises without end, bound the parameter or give it a prior")))
	}
	e.nans++
	e.nanAt = append(e.nanAt[:0], x...)
	return math.Inf(-1)
}

func (e *evaluator) errorAt(x []float64, err error) error {
	return &PointError{Names: e.model.space.Names(), Point: slices.Clone(x), Err: err}
}

// locate adds the point to an error that arose inside the user's func.
func (e *evaluator) locate(err error) error {
	if err == nil || e.calling == nil {
		return err
	}
	return e.errorAt(e.calling, err)
}

// checkNaN aborts if NaN has cut the density off next to the draw x. It bisects
// towards the last NaN: if the density fades on the way, as that of log(x)
// does towards 0, then nothing is missing and the rejection was right.
func (e *evaluator) checkNaN(x []float64, logp float64) {
	if len(e.nanAt) == 0 {
		return
	}
	outer := e.nanAt
	e.nanAt = e.nanAt[:0]
	if e.probes++; e.probes > 32 && e.probes%64 != 0 {
		return
	}
	const near = 4 // in log density
	inner, mid, edge := slices.Clone(x), make([]float64, len(x)), logp
	for range 200 {
		e.model.space.Midpoint(mid, inner, outer)
		if slices.Equal(mid, inner) || slices.Equal(mid, outer) || !e.model.space.Contains(mid) {
			break
		}
		if value := e.raw(mid); math.IsNaN(value) {
			copy(outer, mid)
		} else if edge = value; edge < logp-2*near {
			return
		} else {
			copy(inner, mid)
		}
	}
	if edge > logp-near {
		abort(e.errorAt(outer, errorf(ErrDensity, "the log density is NaN right next to the draws, so the posterior is cut off by accident; "+
			"mend the formula or, if this is an edge, declare a bound or return -Inf beyond it")))
	}
}

// checkRepeatable aborts unless the Target still gives logp at x, to rounding.
func (e *evaluator) checkRepeatable(x []float64, logp float64) {
	again := e.raw(x)
	if e.auditor != nil && e.auditor.Changes > 0 {
		e.auditor.checkSum(x, logp, again)
	} else if !(math.Abs(again-logp) <= 1e-6+1e-10*math.Abs(logp)) {
		abort(e.errorAt(x, errorf(ErrDensity, "the Target gave different values, %v and then %v, for the same point; "+
			"chains call it in parallel, so if it has a shared scratch buffer give it a Clone method or set Workers to 1, "+
			"and it must not be random", logp, again)))
	}
}
