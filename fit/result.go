package fit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/internal/minimum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Result is a best fit. It prints as a table and marshals to JSON, and its
// methods are safe for concurrent use.
type Result struct {
	// Params holds every parameter in the order of declaration, vectors element
	// by element, and then the derived quantities.
	Params []Estimate
	// Errors says where the errors and the covariance come from.
	Errors ErrorKind
	// Converged is false if Fit returned the Result along with an error about
	// the minimum. Its errors are then NaN.
	Converged bool

	// Cost is the minimum of -2 ln L less a constant: the chi-square or
	// deviance where there is one.
	Cost float64
	// LogLikelihood has all its constants and includes Gaussian constraints.
	LogLikelihood float64
	// ChiSquare sums the data sets' chi-squares or deviances and the Gaussian
	// constraints. It and PValue are NaN if a data set has none. NDF is the
	// number of points and constraints less that of free parameters.
	ChiSquare, PValue float64
	NDF               int
	// DataSets describes each data set, in the order in which they were added.
	DataSets []DataSet

	Notes       []string // findings that do not void the fit
	Evaluations int      // of the likelihood

	goal       *goal
	options    Options
	solution   *minimum.Solution
	covariance *mat.SymDense // of the coordinates, or nil
	curvature  *mat.SymDense // the same from the cost alone; it differs for weighted events
	slopes     *mat.Dense    // of Params in the coordinates
}

// Estimate is the best value of a parameter or derived quantity.
type Estimate struct {
	Name  string
	Value float64
	// Error is the standard error from the curvature at the minimum. On a bound
	// it is what the curvature would give with no bound there, or NaN.
	Error float64
	// Interval is the 68.3% profile interval; nil without [Options.Profile].
	Interval *Interval

	Fixed, Derived bool
	// AtBound is set if the value lies on a bound, or ties with its neighbour in
	// an ordered vector. Quote an interval or a limit then, not Error.
	AtBound bool
}

// DataSet is a data set's part in a best fit.
type DataSet struct {
	Points int
	// ChiSquare is the chi-square or deviance, or NaN if there is none.
	ChiSquare float64
	// Sigma is the estimated error of points that came without, or else NaN.
	Sigma float64
}

// result completes a search.
func (m *meter) result(s *minimum.Solution, opt Options) (*Result, error) {
	if s.Status == minimum.Undefined {
		return nil, m.failure(s, opt.Posterior)
	}
	r := &Result{Cost: s.Value, Errors: opt.Errors, Converged: s.Status == minimum.Converged, goal: m.goal, options: opt, solution: s}
	// Workers that share a buffer in the user's func do not repeat this value.
	if again := m.cost(s.X); !(math.Abs(again-s.Value) <= 1e-6+1e-12*math.Abs(again)) {
		return nil, errorf(ErrFunc, "the cost was %v and then %v at %s; a func must not be random or write to shared variables (or set Options.Workers to 1)", s.Value, again, m.describe(m.x))
	}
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

// checkIntegrals checks every data set's integrals at e's state; if sampling,
// as the posterior computes them.
func (e *evaluator) checkIntegrals(sampling bool) error {
	for i, t := range e.terms {
		if d, ok := t.(*dataset); ok && d.integrates() {
			if err := d.checkIntegrals(e, sampling && d.isFormula() && d.n > 0); err != nil {
				return fmt.Errorf("%w, in data set %d", err, i)
			}
		}
	}
	return nil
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
			set.Points, r.LogLikelihood = t.n, r.LogLikelihood+t.logLikelihoodOf(cost)
			if t.unscaled {
				set.Sigma = math.Sqrt(cost / m.freedom(t))
			} else if t.region == nil {
				set.ChiSquare = max(cost, 0)
			}
		}
		r.ChiSquare += set.ChiSquare
		r.DataSets = append(r.DataSets, set)
	}
	if r.PValue = math.NaN(); r.NDF > 0 && !math.IsNaN(r.ChiSquare) {
		r.PValue = distuv.ChiSquared{K: float64(r.NDF)}.Survival(r.ChiSquare)
	}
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
			if value <= v.lo || value >= v.hi || v.shape == ordered && i > 0 && value == x[i-1] {
				atBound = append(atBound, m.names[v.first+i])
			}
		}
	}
	if len(atBound) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the minimum has %s on a bound, where the errors do not give 68%% intervals; use Interval or a limit", list(atBound)))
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

// Param returns the estimate with the given name, such as "tau" or "beta[2]".
func (r *Result) Param(name string) (Estimate, error) {
	i, err := r.index(name)
	if err != nil {
		return Estimate{Value: math.NaN(), Error: math.NaN()}, err
	}
	return r.Params[i], nil
}

func (r *Result) index(name string) (int, error) {
	var names []string
	for i, p := range r.Params {
		if p.Name == name {
			return i, nil
		}
		names = append(names, p.Name)
	}
	return 0, errorf(ErrModel, "nothing is named %q; there are %s", name, list(names))
}

// Values returns the best values of the free parameters, as [Model.LogProb],
// [Model.Toy] and [mh.Config.Init] take them.
func (r *Result) Values() []float64 {
	x := make([]float64, r.goal.dim)
	r.goal.parameters(x, r.solution.X)
	return x
}

// Covariance returns the covariance of Params. Rows of fixed parameters are
// zero, and rows of those whose Error is NaN are NaN.
func (r *Result) Covariance() *mat.SymDense {
	n := len(r.Params)
	product := mat.NewDense(n, n, nil)
	if r.slopes != nil {
		product.Product(r.slopes, r.covariance, r.slopes.T())
	}
	cov := mat.NewSymDense(n, nil)
	for i, a := range r.Params {
		for j, b := range r.Params[:i+1] {
			if cov.SetSym(i, j, product.At(i, j)); math.IsNaN(a.Error + b.Error) {
				cov.SetSym(i, j, math.NaN())
			}
		}
	}
	return cov
}

// Correlation returns the correlations of Params. A fixed parameter has none
// with the others.
func (r *Result) Correlation() *mat.SymDense {
	corr := r.Covariance()
	for i, a := range r.Params {
		for j, b := range r.Params[:i] {
			if a.Error > 0 && b.Error > 0 {
				corr.SetSym(i, j, min(max(corr.At(i, j)/a.Error/b.Error, -1), 1))
			}
		}
		corr.SetSym(i, i, 1)
	}
	return corr
}

// atBest returns a meter whose state is the best fit.
func (r *Result) atBest(ctx context.Context) *meter {
	m := r.goal.newMeter(ctx)
	m.moveTo(r.solution.X)
	return m
}

// Pulls returns each data set's residuals, data less model, in units of their
// standard deviations. Correlated points are first decorrelated by the Cholesky
// factor of their covariance, and values given to [Model.Observe] get the normal
// deviate with the same tail probability. Unbinned events have nil.
func (r *Result) Pulls() [][]float64 {
	m := r.atBest(context.Background())
	pulls := make([][]float64, len(m.terms))
	for i, t := range m.terms {
		pulls[i] = t.pulls(m.e)
	}
	return pulls
}
