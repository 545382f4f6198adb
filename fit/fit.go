package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/fit/internal/minimum"
)

// MaxFitParams is the most free parameters that [Model.Fit] takes. Its time
// grows as their cube; [Model.Sample] has no such limit.
const MaxFitParams = 1000

// Options holds the settings of [Model.Fit]. The zero Options are the recommended ones.
type Options struct {
	// Profile adds each free parameter's 68.3% profile interval, as Minuit's
	// MINOS does. If that turns up a lower minimum, the fit starts over from it.
	Profile bool
	// Errors says where the covariance comes from.
	Errors ErrorKind
	// Posterior maximises prior times likelihood instead of the likelihood.
	Posterior bool
	// Workers bounds the goroutines that share a large data set; 0 uses all
	// cores. With 1 the model's funcs are called from the caller's goroutine
	// alone. The result does not depend on it.
	Workers int
}

// ErrorKind is a way to estimate the covariance of a best fit.
type ErrorKind string

const (
	// Usual is Hessian, except that it is GaussNewton for points with unknown
	// errors, as in regression software, and Sandwich for weighted events.
	Usual ErrorKind = ""
	// Hessian inverts the cost's second derivatives, as Minuit's HESSE does.
	Hessian ErrorKind = "Hessian"
	// GaussNewton inverts JᵀJ, or for counts and events the Fisher information.
	// Every data set must have a curve, and no prior may be in the cost.
	GaussNewton ErrorKind = "Gauss-Newton"
	// Sandwich corrects the Hessian for event weights.
	Sandwich ErrorKind = "sandwich"
)

// Fit finds the maximum of the likelihood, with errors and a test of the fit.
//
// It searches from the parameters' starts; where some have none, it takes the
// best of several searches from random points, the same on every run. If the
// search ends anywhere but in a well-defined minimum, Fit returns where it
// ended along with [ErrNoMinimum] or [ErrDegenerate]. A minimum on a bound is
// no error, and is marked in the Result.
func (m *Model) Fit(ctx context.Context, opt Options) (r *Result, err error) {
	defer catch(&err)
	g, err := m.plan().goal(&opt)
	if err != nil {
		return nil, err
	}
	meter := g.newMeter(ctx)
	if r, err = meter.result(meter.search(), opt); err != nil || !opt.Profile {
		return r, err
	}
	for restarts := 0; ; restarts++ {
		err = r.profileAll(meter)
		lower, found := errors.AsType[*LowerMinimumError](err)
		if !found || restarts == 20 {
			return r, err
		}
		if r = lower.Result; lower.failure != nil {
			return r, lower.failure
		}
	}
}

// goal checks the options and resolves their defaults.
func (p *plan) goal(opt *Options) (*goal, error) {
	switch {
	case p.err != nil:
		return nil, p.err
	case opt.Workers < 0:
		return nil, errorf(ErrModel, "Options.Workers is %d; it must be 0 or more", opt.Workers)
	case p.unknowns() > MaxFitParams:
		return nil, errorf(ErrModel, "%d free parameters are more than the %d that Fit takes; use Sample", p.unknowns(), MaxFitParams)
	case len(p.terms)+len(p.own) == 0 && p.points() == 0 && !opt.Posterior:
		return nil, errorf(ErrModel, "the model has no data")
	}
	if err := p.checkCount(!opt.Posterior); err != nil {
		return nil, err
	}
	g, err := newGoal(p, opt.Posterior, cmp.Or(opt.Workers, runtime.GOMAXPROCS(0)))
	if err != nil {
		return nil, err
	}
	if opt.Errors == Usual {
		switch opt.Errors = Hessian; {
		case g.weighted():
			opt.Errors = Sandwich
		case g.scorable() && slices.ContainsFunc(g.sets, func(d *dataset) bool { return d.unscaled }):
			opt.Errors = GaussNewton
		}
	}
	switch {
	case !slices.Contains([]ErrorKind{Hessian, GaussNewton, Sandwich}, opt.Errors):
		return nil, errorf(ErrModel, "Options.Errors is %q, which is none of Hessian, GaussNewton and Sandwich", opt.Errors)
	case g.weighted() != (opt.Errors == Sandwich):
		return nil, errorf(ErrModel, "weighted events and Sandwich errors go only with each other; leave Options.Errors unset")
	case opt.Errors != Hessian && !g.scorable():
		return nil, errorf(ErrModel, "%s errors need a cost made of curves and Gaussian constraints alone, without Observe, LogLikelihood or priors", opt.Errors)
	}
	return g, nil
}

// checkCount refuses more unknowns than the data can determine. Priors can make
// up for missing points, unless these must also give their own error.
func (p *plan) checkCount(withoutPriors bool) error {
	points, unknowns := p.points(), p.unknowns()
	for _, d := range p.datasets() {
		if d.unscaled {
			unknowns, withoutPriors = unknowns+1, true
		} else if d.region != nil && d.region.extended {
			points++ // the number of events
		}
	}
	if withoutPriors && len(p.own) == 0 && unknowns > points {
		return errorf(ErrData, "%d unknowns (free parameters and unknown errors) cannot be found from %d points; fix or constrain some, or add data", unknowns, points)
	}
	return nil
}

// search returns the lowest minimum that it finds. After a failure it tries
// another path from the same start, and then other starts.
func (m *meter) search() *minimum.Solution {
	const searches = 4
	problem := m.problem()
	var best *minimum.Solution
	try := func(u []float64) (converged bool) {
		for _, relative := range []bool{false, true} {
			s := minimum.Find(problem, u, relative)
			// A success beats a failure that is no lower.
			if margin := 10 * minimum.Tolerance; best == nil || s.Value < best.Value-margin ||
				s.Status == minimum.Converged && best.Status != minimum.Converged && s.Value < best.Value+margin {
				best = s
			}
			if s.Status == minimum.Converged || s.Status == minimum.Undefined {
				break
			}
		}
		return best.Status == minimum.Converged
	}
	guided := !slices.ContainsFunc(m.plan.variables, func(v *variable) bool { return v.start == nil })
	if guided && try(m.of(m.randomStart(nil, true))) {
		return best
	}
	if guided && best.Status == minimum.Undefined {
		return best
	}
	for _, u := range m.promising(!guided)[:searches] {
		if try(u) && (guided || len(u) > 50) {
			break
		}
	}
	return best
}

// promising returns random starts in order of their cost. They keep the user's
// starts if pinned is set, and otherwise scatter around them.
func (m *meter) promising(pinned bool) [][]float64 {
	type start struct {
		u    []float64
		cost float64
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var starts []start
	for defined := 0; defined < 48 && len(starts) < 500; {
		u := m.of(m.randomStart(rng, pinned))
		cost := m.cost(u)
		if notFinite(cost) {
			cost = math.Inf(1)
		} else {
			defined++
		}
		starts = append(starts, start{u, cost})
	}
	slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(a.cost, b.cost) })
	points := make([][]float64, len(starts))
	for i, s := range starts {
		points[i] = s.u
	}
	return points
}

// randomStart returns free parameters from the priors or ranges, or failing
// those of sizes around 1. rng may be nil if all have starts and pinned is set.
func (m *meter) randomStart(rng *rand.Rand, pinned bool) []float64 {
	x := make([]float64, m.dim)
	if rng != nil {
		for _, v := range m.plan.variables {
			for i := range v.size() {
				size := math.Exp(1.5 * rng.NormFloat64())
				switch {
				case !notFinite(v.lo):
					size = v.lo + min(size, (v.hi-v.lo)/2)
				case !notFinite(v.hi):
					size = v.hi - size
				case rng.IntN(4) == 0:
					size = -size
				}
				x[v.first+i] = size
			}
			v.settle(v.of(x))
		}
		m.e.draw(x, rng, true)
	}
	for _, v := range m.plan.variables {
		if pinned {
			copy(v.of(x), v.start)
		}
	}
	return x
}

// failure returns the error for a search that did not converge.
func (m *meter) failure(s *minimum.Solution, posterior bool) error {
	var names []string
	for _, i := range s.Suspects {
		names = append(names, m.labels[i])
	}
	suspects := list(names)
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
		return errorf(ErrDegenerate, "the data cannot tell %s apart, at %s; %s", suspects, at, remedy)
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
	return list(values)
}

// list joins items as in a sentence, and only counts those past the first few.
func list(items []string) string {
	const shown = 10
	switch n := len(items); {
	case n > shown+1:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), n-shown)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}
