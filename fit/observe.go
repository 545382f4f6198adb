package fit

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/stat/distuv"
)

// Observe adds independent values y that follow dist, whose arguments are
// expressions: scalars, or vectors as long as y. It is Stan's y ~ dist.
func (m *Model) Observe(y []float64, dist expr.Dist) {
	o, err := newObservation(slices.Clone(y), dist)
	m.add("Observe", o, cmp.Or(err, m.refuseForeign("the distribution", dist.Args()...)))
}

// An observation is a term whose law is an expr.Dist.
type observation struct {
	y    []float64
	dist expr.Dist
	logs func() (*expr.Program, error) // gives each value's log-likelihood
}

func newObservation(y []float64, dist expr.Dist) (*observation, error) {
	if err := dist.Err(); err != nil {
		return nil, errorf(ErrModel, "%w", err)
	}
	if len(y) == 0 {
		return nil, errorf(ErrData, "there are no values")
	}
	lo, hi := dist.Support()
	need, discrete := fmt.Sprintf("a number in [%v, %v]", lo, hi), dist.Discrete()
	if discrete {
		need = fmt.Sprintf("a whole number in [%v, %v]", lo, hi)
	}
	if err := check("y", y, need, func(v float64) bool { return v >= lo && v <= hi && (!discrete || v == math.Floor(v)) }); err != nil {
		return nil, err
	}
	if n := dist.Len(); n > 0 && n != len(y) {
		return nil, errorf(ErrData, "y has %d values but its distribution has %d", len(y), n)
	}
	return &observation{y: y, dist: dist, logs: sync.OnceValues(func() (*expr.Program, error) {
		return compileAlone(dist.Pointwise(y))
	})}, nil
}

// is reports whether the values follow the named law, uncut.
func (o *observation) is(law string) bool { return strings.HasPrefix(o.dist.String(), law+"(") }

func (o *observation) values() []float64 { return slices.Clone(o.y) }

func (o *observation) pointwise(e *evaluator) ([]float64, error) {
	program, err := o.logs()
	if err != nil {
		return nil, errorf(ErrModel, "%w", err)
	}
	return e.run(program), nil
}

// pulls returns quantile residuals: the normal deviates with the same tail
// probabilities as the values.
func (o *observation) pulls(e *evaluator) []float64 {
	if args := o.dist.Args(); o.is("Normal") { // exact however far out
		return e.evalOnce(expr.Of(o.y).Sub(args[0]).Div(args[1]))
	}
	below := o.dist.CDF(o.y)
	if o.dist.Discrete() {
		below = below.Sub(o.dist.Prob(o.y).Mul(0.5))
	}
	pulls := e.evalOnce(below)
	for i, p := range pulls {
		if !math.IsNaN(p) {
			pulls[i] = distuv.UnitNormal.Quantile(min(max(p, 0), 1))
		}
	}
	return pulls
}

// deviance returns the chi-square of normal values with known errors or the
// deviance of counts, and otherwise NaN.
func (o *observation) deviance(e *evaluator) float64 {
	switch args := o.dist.Args(); {
	case o.is("Normal") && !varies(args[1]):
		pulls := o.pulls(e)
		return vec.Dot(pulls, pulls)
	case o.is("Poisson"):
		return (&poisson{o.y}).deviance(o.means(e), 0)
	}
	return math.NaN()
}

// means returns the expectation of each of some Poisson counts.
func (o *observation) means(e *evaluator) []float64 {
	return e.evalOnce(o.dist.Args()[0].Add(make([]float64, len(o.y))))
}

func (o *observation) misfit(e *evaluator) (float64, error) {
	if deviance := o.deviance(e); !math.IsNaN(deviance) {
		return deviance, nil
	}
	logs, err := o.pointwise(e)
	return -2 * vec.Sum(logs), err
}

func (o *observation) simulate(e *evaluator, rng *rand.Rand) (term, error) {
	sampler, err := o.dist.Sampler(len(e.state))
	if err != nil {
		return nil, errorf(ErrModel, "cannot simulate data: %w", err)
	}
	y := make([]float64, len(o.y))
	sampler.Draw(y, e.state, rng)
	return newObservation(y, o.dist)
}

// compileAlone compiles value for the shortest state that holds all it reads.
func compileAlone(value expr.Expr) (*expr.Program, error) {
	return expr.Compile(slices.Max(append(slices.Clone(value.Slots()), 0))+1, value)
}

// run returns the outputs of a program from compileAlone at e's state.
func (e *evaluator) run(program *expr.Program) []float64 {
	values := make([]float64, program.Len())
	program.Clone().Eval(values, e.state[:program.Dim()])
	return values
}

// evalOnce returns value at e's state, or nil if it cannot be computed.
func (e *evaluator) evalOnce(value expr.Expr) []float64 {
	program, err := compileAlone(value)
	if err != nil {
		return nil
	}
	return e.run(program)
}
