package fit

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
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
