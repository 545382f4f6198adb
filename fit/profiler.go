package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/internal/minimum"
	"github.com/ergodic/ergodic/internal/text"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A profiler is the profile of some of a Result's Params.
type profiler struct {
	*minimum.Profile
	r     *Result
	m     *meter
	names []string
	rows  []int // in Params
}

func (r *Result) profiler(m *meter, names ...string) (*profiler, error) {
	if s := r.solution.Status; s != minimum.Converged && s != minimum.Degenerate && s != minimum.Runaway {
		return nil, errorf(ErrNoMinimum, "a fit that did not converge has no profile")
	}
	p := &profiler{r: r, m: m, names: names}
	var quantities []minimum.Quantity
	for _, name := range names {
		row, err := r.index(name)
		if err != nil {
			return nil, err
		}
		if r.Params[row].Fixed || len(r.solution.X) == 0 {
			return nil, errorf(ErrModel, "%s is fixed, so it has no profile", name)
		}
		if slices.Contains(p.rows, row) {
			return nil, errorf(ErrModel, "%s is named twice; a contour takes two quantities", name)
		}
		q := minimum.Quantity{Index: -1}
		if i := slices.Index(m.names, name); i >= 0 {
			q.Index = m.direct[i]
		}
		if q.Index < 0 {
			values := make([]float64, len(r.Params))
			q.Func = func(u []float64) float64 {
				m.quantities(values, u)
				return values[row]
			}
		}
		p.rows, quantities = append(p.rows, row), append(quantities, q)
	}
	solution := *r.solution
	solution.Problem = m.problem()
	p.Profile = solution.Profile(r.curvature, quantities...)
	return p, nil
}

// level returns the rise of the cost that bounds a region of probability prob.
func (p *profiler) level(prob float64) minimum.Level {
	rise := -2 * math.Log1p(-prob)
	if len(p.rows) == 1 {
		rise = 2 * math.Pow(math.Erfinv(prob), 2)
	}
	if m := p.m; len(m.terms) == 1 && len(m.sets) == 1 && m.sets[0].unscaled && m.points() == m.sets[0].n {
		// The F test, which is exact for a linear model.
		nu := m.freedoms[0]
		rise = -nu * math.Log1p(-distuv.Beta{Alpha: float64(len(p.rows)) / 2, Beta: nu / 2}.Quantile(prob))
	}
	return func(values []float64) float64 { return rise * p.inflation(values) }
}

// inflation returns the factor by which event weights make the cost rise faster
// than a true likelihood's on the way to values.
func (p *profiler) inflation(values []float64) float64 {
	r := p.r
	if r.Errors != Sandwich || r.slopes == nil {
		return 1
	}
	n := len(p.rows)
	slopes, way := mat.NewDense(n, len(p.X), nil), mat.NewVecDense(n, floats.SubTo(make([]float64, n), values, p.Best.Values))
	for i, row := range p.rows {
		slopes.SetRow(i, r.slopes.RawRowView(row))
	}
	if mat.Norm(way, 2) == 0 {
		way.SetVec(0, 1)
	}
	distance := func(cov *mat.SymDense) float64 {
		var part mat.Dense
		var solved mat.VecDense
		part.Product(slopes, cov, slopes.T())
		if solved.SolveVec(&part, way) != nil {
			return 1
		}
		return mat.Dot(way, &solved)
	}
	return distance(r.curvature) / distance(r.covariance)
}

// explain turns an error at a point of the profile into one for the user.
func (p *profiler) explain(point minimum.Point, err error) error {
	if lower, ok := errors.AsType[*minimum.LowerError](err); ok {
		r, failure := p.m.result(minimum.Find(p.Problem, lower.X), p.r.options)
		if r == nil {
			return failure
		}
		r.Notes = append(r.Notes, fmt.Sprintf("a first minimum, %.6g at %s, gave way to this lower one", p.r.Cost, p.m.describe(p.r.Values())))
		return &LowerMinimumError{r, failure}
	}
	if err != nil {
		return errorf(ErrNoMinimum, "the profile of %s runs into a region where the likelihood is undefined, at %.6g; keep the other parameters out of it with Range", text.List(p.names), point.Values)
	}
	return nil
}

// end returns the lower (sign -1) or upper (sign 1) end of an interval.
func (p *profiler) end(sign float64, level minimum.Level) (minimum.Point, error) {
	point, err := p.End(sign, level)
	return point, p.explain(point, err)
}
