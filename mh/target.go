package mh

import (
	"math/rand/v2"

	"github.com/ergodic/ergodic/diag"
)

// Target is a log density up to a constant; -Inf marks points outside its
// support. gonum's distmv distributions are Targets as they stand: the bounds
// of a Uniform and the simplex of a Dirichlet need no declaring.
//
// Chains call LogProb from several goroutines at once, so a Target with
// scratch state must be a [Cloner]. LogProb may overwrite x but must not keep it.
//
// A Target can say more about itself by being a [Namer], [Constrainer],
// [Starter], [Deriver] or [Bayesian]. [With] adds the same to any Target. One
// that is [Incremental] makes the updates of [Blocks] cheap, and a [Checker] has
// the last word on the draws.
type Target interface {
	Dim() int
	LogProb(x []float64) float64
}

// GradTarget is a Target that also fills grad with the gradient at x.
type GradTarget interface {
	Target
	LogProbGrad(grad, x []float64) float64
}

// Cloner is a Target with scratch state. Each chain calls a clone of its own,
// and uses gradients if that clone is a [GradTarget]. A Clone method that
// returns the Target's own type serves too.
type Cloner interface {
	Clone() Target
}

// Namer is a Target with one name per parameter.
type Namer interface {
	Names() []string
}

// Constrainer is a Target whose parameters are bounded or otherwise
// constrained. It is never called outside its constraints.
type Constrainer interface {
	Constraints() []Constraint
}

// Starter is a Target that knows where chains should start.
type Starter interface {
	// Start writes a random point to dst. Points should spread at least as
	// widely as the target does, as draws from a prior do. dst arrives filled
	// with a guess that meets the constraints, and any part of it may be left.
	Start(dst []float64, rng *rand.Rand)
}

// Deriver is a Target with derived quantities. They follow the parameters in
// the draws and are judged like them.
type Deriver interface {
	DerivedNames() []string
	// Derive writes the derived quantities at x to dst.
	Derive(dst, x []float64)
}

// Checker is a Target that can find its own faults at the draws, such as an
// approximation that does not hold there. Sample calls it once at the end.
type Checker interface {
	CheckDraws(d *diag.Draws) error
}

// Bayesian is a Target whose LogProb is the log of a prior times a likelihood,
// both with their normalising constants.
type Bayesian interface {
	// Prior returns the prior, or an error that says why it is not proper.
	Prior() (Prior, error)
}

// Prior is a normalised density that can be drawn from. Like any Target it may
// be a [GradTarget] or a [Cloner].
type Prior interface {
	Target
	// Draw writes an independent draw to dst.
	Draw(dst []float64, rng *rand.Rand)
}

// Func returns the Target with the given log density. Chains call logProb from
// several goroutines at once, so it must not write to shared variables.
func Func(dim int, logProb func(x []float64) float64) Target {
	return funcTarget{dim, logProb}
}

// GradFunc returns the GradTarget whose func returns the log density and fills
// grad. Chains call it from several goroutines at once, so it must not write
// to shared variables.
func GradFunc(dim int, logProbGrad func(grad, x []float64) float64) GradTarget {
	return gradFuncTarget{dim: dim, logProbGrad: logProbGrad}
}

type funcTarget struct {
	dim     int
	logProb func(x []float64) float64
}

func (t funcTarget) Dim() int                    { return t.dim }
func (t funcTarget) LogProb(x []float64) float64 { return t.logProb(x) }

type gradFuncTarget struct {
	dim         int
	logProbGrad func(grad, x []float64) float64
	unwanted    []float64 // takes the gradient in LogProb; only clones have one
}

func (t gradFuncTarget) Dim() int                              { return t.dim }
func (t gradFuncTarget) LogProbGrad(grad, x []float64) float64 { return t.logProbGrad(grad, x) }

func (t gradFuncTarget) LogProb(x []float64) float64 {
	if t.unwanted == nil {
		t.unwanted = make([]float64, t.dim)
	}
	clear(t.unwanted)
	return t.logProbGrad(t.unwanted, x)
}

func (t gradFuncTarget) Clone() Target {
	t.unwanted = make([]float64, t.dim)
	return t
}
