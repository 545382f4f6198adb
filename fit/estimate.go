package fit

import (
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/internal/minimum"
	"github.com/ergodic/ergodic/internal/text"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// result completes a search.
func (m *meter) result(s *minimum.Solution, opt Options) (*Result, error) {
	if s.Status == minimum.Undefined {
		return nil, m.failure(s, opt.Posterior)
	}
	r := &Result{Cost: s.Value, Errors: opt.Errors, Converged: s.Status == minimum.Converged, goal: m.goal, options: opt, solution: s}
	m.wrap(s.X)
	m.repeat(s.X, s.Value)
	r.judge(m)
	err := m.e.checkIntegrals(false)
	if err == nil && !r.Converged {
		err = m.failure(s, opt.Posterior)
	}
	if r.Converged = err == nil; r.Converged {
		if r.findCovariance(); r.covariance == nil && len(s.X) > 0 {
			r.Converged, err = false, errorf(ErrDegenerate, "the %s matrix has no inverse at %s; try another Options.Errors", r.Errors, m.describe(m.x))
		}
	}
	r.estimate(m)
	r.Evaluations = m.evaluations
	return r, err
}

// judge sets the measures of the fit at the meter's state.
func (r *Result) judge(m *meter) {
	e := m.e
	r.ChiSquare, r.NDF = m.constraintCost(e.state), m.points()-m.unknowns()
	r.LogLikelihood = -r.ChiSquare / 2
	for _, param := range m.params {
		if param.measured != nil {
			r.LogLikelihood += float64(param.size()) * distuv.Normal{Sigma: param.sigma}.LogProb(0)
		}
	}
	for _, log := range m.formless() {
		r.LogLikelihood += floats.Sum(e.evalOnce(log))
	}
	if len(m.own) > 0 {
		r.ChiSquare = math.NaN()
	}
	for _, t := range m.terms {
		set := DataSet{ChiSquare: math.NaN(), Sigma: math.NaN()}
		switch t := t.(type) {
		case *observation:
			set.Points, set.ChiSquare = len(t.y), t.deviance(e)
		case *dataset:
			cost := t.cost(e)
			set.Points, r.LogLikelihood = t.observed(), r.LogLikelihood+t.logLikelihoodOf(cost)
			if t.fractional() {
				r.Notes = append(r.Notes, fmt.Sprintf("data set %d has counts that are not whole; its errors are wrong if they are weighted, scaled or shares", len(r.DataSets)))
			}
			if t.unscaled {
				set.Sigma = math.Sqrt(cost / m.freedom(t))
			} else if t.region == nil {
				set.ChiSquare = max(cost, 0)
			}
		}
		r.ChiSquare += set.ChiSquare
		r.DataSets = append(r.DataSets, set)
	}
	r.test(e)
}

func (r *Result) findCovariance() {
	s := r.solution
	if r.Errors == Hessian && s.Hessian == nil && len(s.X) > 0 {
		r.Errors = GaussNewton
		r.Notes = append(r.Notes, "rounding or a sharply curved valley hides the Hessian, so the errors are Gauss-Newton")
	}
	matrix := s.Hessian
	if r.Errors == GaussNewton {
		matrix = s.Scored
	}
	r.curvature = s.Covariance(matrix)
	r.covariance = r.curvature
	if k := len(s.X); r.Errors == Sandwich && r.curvature != nil {
		var bread mat.Dense
		bread.Product(r.curvature, mat.NewDense(k, k, s.Scored), r.curvature)
		bread.Scale(0.5, &bread)
		r.covariance = mat.NewSymDense(k, bread.RawMatrix().Data)
	}
}

// quantities writes the values of Params at the coordinates u to dst.
func (m *meter) quantities(dst, u []float64) {
	m.parameters(m.x, u)
	m.e.set(m.x, nil)
	for _, param := range m.params {
		dst = dst[copy(dst, m.e.state[param.slot:param.slot+param.size()]):]
	}
	m.e.deriveAt(dst, m.x)
}

// estimate fills r.Params.
func (r *Result) estimate(m *meter) {
	for _, param := range m.params {
		for _, name := range elementNames(nil, param.name, param.Len()) {
			r.Params = append(r.Params, Estimate{Name: name, Fixed: param.fixed != nil})
		}
	}
	for _, name := range m.derivedNames {
		r.Params = append(r.Params, Estimate{Name: name, Derived: true})
	}
	values := make([]float64, len(r.Params))
	m.quantities(values, r.solution.X)
	var atBound []string
	for _, v := range m.plan.variables {
		x := v.of(m.x)
		for i, value := range x {
			if lo, hi := v.limits(i); !v.wraps(i) && (value <= lo || value >= hi) || v.shape == ordered && i > 0 && value == x[i-1] {
				atBound = append(atBound, m.names[v.first+i])
			}
		}
	}
	if len(atBound) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the minimum has %s on a bound, where the errors do not give 68%% intervals; use Interval or a limit", text.List(atBound)))
	}
	errors := make([]float64, len(values))
	if r.covariance != nil {
		r.slopes = r.solution.Slopes(len(values), m.quantities)
		errors = propagate(r.slopes, r.covariance)
	}
	for i := range r.Params {
		p := &r.Params[i]
		p.Value, p.Error, p.AtBound = values[i], errors[i], slices.Contains(atBound, p.Name)
		if !p.Fixed && (!r.Converged || p.Error == 0 && len(atBound) > 0) {
			p.Error = math.NaN()
		}
	}
}

// propagate returns the errors of quantities whose gradients are the rows of slopes.
func propagate(slopes *mat.Dense, covariance mat.Symmetric) []float64 {
	var spread mat.Dense
	spread.Mul(slopes, covariance)
	errors := make([]float64, slopes.RawMatrix().Rows)
	for i := range errors {
		errors[i] = math.Sqrt(max(floats.Dot(spread.RawRowView(i), slopes.RawRowView(i)), 0))
	}
	return errors
}
