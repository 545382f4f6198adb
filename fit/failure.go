package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/fit/internal/minimum"
	"github.com/ergodic/ergodic/internal/text"
)

// failure returns the error for a search that did not converge.
func (m *meter) failure(s *minimum.Solution, posterior bool) error {
	var names []string
	for _, i := range s.Suspects {
		names = append(names, m.labels[i])
	}
	suspects := text.List(names)
	m.moveTo(s.X)
	at := m.describe(m.x)
	switch s.Status {
	case minimum.Undefined:
		return errorf(ErrNoMinimum, "the likelihood is not finite at the start, %s: %s; choose another Start or Range", at, cmp.Or(m.e.explain(), "a term is NaN or infinite"))
	case minimum.Blocked:
		return errorf(ErrNoMinimum, "the search ran into a region where the likelihood is undefined, next to %s%s; keep the parameters out of it with Range", at, m.obstacle(s))
	case minimum.Saddle:
		return errorf(ErrNoMinimum, "the Hessian is not positive definite in %s, at %s; try other starts", suspects, at)
	case minimum.Runaway:
		return errorf(ErrDegenerate, "the cost hardly rises on one side in %s, at %s: the best value may lie at infinity, or the cost have a kink; fix, bound or constrain it", suspects, at)
	case minimum.Degenerate:
		remedy := "fix or constrain one, or drop a redundant factor such as the scale of an Unbinned curve"
		if !posterior && slices.ContainsFunc(m.plan.variables, func(v *variable) bool { return v.prior != nil }) {
			remedy += "; priors count only with Options.Posterior"
		}
		if len(names) == 1 {
			return errorf(ErrDegenerate, "the likelihood does not depend on %s, at %s; %s", suspects, at, strings.Replace(remedy, " one,", " it,", 1))
		}
		return errorf(ErrDegenerate, "the data cannot tell %s apart, at %s; centre a predictor that lies far from zero, %s", suspects, at, remedy)
	}
	return errorf(ErrNoMinimum, "the search stalled at %s; the cost may fall without end or not be smooth; try other starts, or Sample", at)
}

// obstacle looks around a solution for the reason why the cost is undefined.
func (m *meter) obstacle(s *minimum.Solution) string {
	for _, reach := range []float64{1e-4, 0.1, 10} {
		for i := range 2 * len(s.X) {
			u := slices.Clone(s.X)
			j, sign := i/2, float64(2*(i%2)-1)
			u[j] = min(max(u[j]+sign*reach*max(s.Sigma[j], math.Abs(u[j])/100), m.lo[j]), m.hi[j])
			if notFinite(m.cost(u)) {
				return fmt.Sprintf(" (at %s = %.6g: %s)", m.labels[j], u[j], cmp.Or(m.e.explain(), "a term is NaN or infinite"))
			}
		}
	}
	return ""
}

// describe names the values of the free parameters x.
func (p *plan) describe(x []float64) string {
	values := make([]string, len(x))
	for i, v := range x {
		values[i] = fmt.Sprintf("%s = %.6g", p.names[i], v)
	}
	return text.List(values)
}

// explain says why the likelihood is not finite at e's state, if it can tell.
func (e *evaluator) explain() string {
	for i, t := range e.terms {
		var err error
		if d, ok := t.(*dataset); ok {
			err = d.impossible(d.expected(e), true)
			if err == nil && d.region != nil && notFinite(d.region.cost(d.integral(e.state, e.scratch[0]))) {
				err = errors.New("the curve is negative in part of the range, or has no finite integral")
			}
		} else if logs, _ := t.pointwise(e); slices.ContainsFunc(logs, notFinite) {
			j := slices.IndexFunc(logs, notFinite)
			err = fmt.Errorf("y[%d] has the log density %v", j, logs[j])
		}
		if err != nil {
			return fmt.Sprintf("in data set %d, %v", i, err)
		}
	}
	return ""
}
