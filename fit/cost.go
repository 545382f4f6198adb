package fit

import (
	"context"
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/internal/minimum"
	"github.com/ergodic/ergodic/internal/vec"
)

// A goal is what a best fit minimises: -2 ln L less a constant, Gaussian
// constraints included, and for the posterior's maximum the priors too.
type goal struct {
	*plan
	*coordinates
	sets     []*dataset
	freedoms []float64 // by set; see plan.freedom
	// rest holds the terms that have no curve, and any priors.
	rest density
	// whole, if not nil, has the exact gradient of minus half the cost.
	whole   *density
	workers int
}

func newGoal(p *plan, posterior bool, workers int) (*goal, error) {
	g := &goal{plan: p, coordinates: newCoordinates(p), sets: p.datasets(), workers: workers}
	var priors, constraints []*variable
	for _, v := range p.variables {
		if v.measured != nil {
			constraints = append(constraints, v)
		} else if posterior && v.prior != nil {
			priors = append(priors, v)
		}
	}
	var err error
	if g.rest, err = p.newDensity(priors, nil, p.formless()); err != nil {
		return nil, err
	}
	exact := g.rest.exact()
	g.rest.feeds = slices.Concat(g.rest.feeds, p.feedsFor(nil, g.sets))
	for _, d := range g.sets {
		g.freedoms = append(g.freedoms, p.freedom(d))
		// An expression's quadrature is less exact than that of the cost.
		exact = exact && d.isFormula() && (!d.integrates() || d.curve.primitive != nil)
	}
	if !exact || len(g.rest.feeds) > 0 {
		return g, nil
	}
	logs := p.formless()
	for i, d := range g.sets {
		log := d.expression()
		if d.unscaled {
			log = log.Mul(g.freedoms[i] / float64(d.n))
		}
		logs = append(logs, log)
	}
	whole, err := p.newDensity(slices.Concat(priors, constraints), nil, logs)
	g.whole = &whole
	return g, err
}

// scorable reports whether the cost has a Gauss-Newton or Fisher curvature.
func (g *goal) scorable() bool { return g.rest.program == nil && g.rest.priors == nil }

func (g *goal) weighted() bool { return slices.ContainsFunc(g.sets, (*dataset).weighted) }

// A meter evaluates a goal at given coordinates, for one call of the API.
type meter struct {
	*goal
	e           *evaluator
	ctx         context.Context
	x, grad     []float64
	states      []float64 // of a scoring step's points
	evaluations int
}

func (g *goal) newMeter(ctx context.Context) *meter {
	return &meter{goal: g, e: g.newEvaluator(g.workers), ctx: ctx, x: make([]float64, g.dim), grad: make([]float64, g.dim)}
}

func (m *meter) problem() *minimum.Problem {
	p := &minimum.Problem{Lo: m.lo, Hi: m.hi, Cost: m.cost}
	// Least squares is held to certified digits. Counts are not worth more than
	// a ten-thousandth of a standard error.
	if m.scorable() && slices.ContainsFunc(m.sets, func(d *dataset) bool { return !d.isGaussian() }) {
		p.Enough = 1e-7
	}
	if m.whole != nil {
		p.Gradient = m.gradient
	}
	if m.scorable() {
		p.Score = m.score
	}
	return p
}

// moveTo sets the evaluator's state.
func (m *meter) moveTo(u []float64) {
	stopIfDone(m.ctx)
	m.evaluations++
	m.parameters(m.x, u)
	m.e.set(m.x, m.rest.feeds)
}

func (m *meter) cost(u []float64) float64 {
	m.moveTo(u)
	sum := m.constraintCost(m.e.state) - 2*m.e.logProbHere(&m.rest, nil, m.x)
	for i, d := range m.sets {
		cost := d.cost(m.e)
		if d.unscaled {
			cost = m.freedoms[i] * math.Log(cost)
		}
		sum += cost
	}
	return sum
}

// constraintCost returns the chi-square of the Gaussian constraints.
func (p *plan) constraintCost(state []float64) (sum float64) {
	for _, param := range p.params {
		for i, mean := range param.measured {
			pull := (state[param.slot+i] - mean) / param.sigma
			sum += pull * pull
		}
	}
	return sum
}

func (m *meter) gradient(dst, u []float64) {
	m.moveTo(u)
	m.e.logProbHere(m.whole, m.grad, m.x)
	m.pullBack(dst, m.grad, u, m.x)
	vec.Scale(dst, -2, dst)
}

// repeat evaluates the cost again, and interrupts the fit unless it is the same.
// Workers that share a buffer in the user's func show up this way.
func (m *meter) repeat(u []float64, cost float64) {
	if again := m.cost(u); !(math.Abs(again-cost) <= 1e-6+1e-12*math.Abs(cost)) {
		panic(interruption{errorf(ErrFunc, "the cost was %v and then %v at %s; a func must not be random or write to shared variables "+
			"(or set Options.Workers to 1), and must repeat with a periodic parameter", cost, again, m.describe(m.x))})
	}
}
