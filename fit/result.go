package fit

import (
	"context"
	"math"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/fit/internal/minimum"
	"github.com/ergodic/ergodic/internal/names"
	"gonum.org/v1/gonum/mat"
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
	// number of points and constraints less that of free parameters. PValue
	// is from the chi-square law, unless a note says that the counts are too
	// small for that.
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
	Interval *diag.Interval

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

// Param returns the estimate with the given name, such as "tau" or "beta[2]".
func (r *Result) Param(name string) (Estimate, error) {
	i, err := r.index(name)
	if err != nil {
		return Estimate{Value: math.NaN(), Error: math.NaN()}, err
	}
	return r.Params[i], nil
}

func (r *Result) index(name string) (int, error) {
	all := make([]string, len(r.Params))
	for i, p := range r.Params {
		all[i] = p.Name
	}
	i, err := names.Find(all, name)
	if err != nil {
		return 0, errorf(ErrModel, "%w", err)
	}
	return i, nil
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
