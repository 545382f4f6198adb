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

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh"
)

// Posterior is a run of the sampler on a [Model]. It prints as a table. Its
// Draws hold the free parameters and then the derived quantities.
type Posterior struct {
	*mh.Result
	plan *plan
}

// Sample draws from the posterior until it has converged. It is [mh.Sample] on
// the model, with errors in the model's own terms; like that, it returns what it drew
// along with any error, and nil if the run did not begin.
//
// Where there are more cores than chains, a chain shares a large data set among
// several.
func (m *Model) Sample(ctx context.Context, cfg mh.Config) (post *Posterior, err error) {
	t := m.posterior()
	p := t.plan
	if err := t.Err(); err != nil {
		return nil, err
	}
	t.workers = max(cmp.Or(cfg.Workers, runtime.GOMAXPROCS(0))/max(cmp.Or(cfg.Chains, 4), 1), 1)
	res, err := mh.Sample(ctx, t, cfg)
	if res != nil {
		post = &Posterior{res, p}
	}
	defer catch(&err)
	if at, ok := errors.AsType[*mh.PointError](err); ok && len(at.Point) == p.dim && !errors.Is(err, mh.ErrPanic) {
		e := p.newEvaluator(1)
		e.set(at.Point, p.feeds)
		if why := e.explain(); why != "" {
			err = fmt.Errorf("%w; %s", err, why)
		}
	}
	if errors.Is(err, mh.ErrPanic) {
		err = errorf(ErrFunc, "%w", err)
	}
	return post, err
}

// CheckDraws checks at some draws of the model that the integrals in its
// likelihood are accurate. It makes a Model an [mh.Checker], so sampling does
// that by itself; call it on draws that were made in another way.
func (m *Model) CheckDraws(d *diag.Draws) error { return m.posterior().CheckDraws(d) }

func (t target) CheckDraws(d *diag.Draws) (err error) {
	defer catch(&err)
	p := t.plan
	if p.err != nil || d == nil || !slices.ContainsFunc(p.datasets(), (*dataset).integrates) {
		return p.err
	}
	draws, err := (&Posterior{&mh.Result{Draws: d}, p}).spread(8)
	if err != nil {
		return err
	}
	e := p.newEvaluator(1)
	for _, x := range draws {
		e.set(x, p.feeds)
		if err := e.checkIntegrals(true); err != nil {
			return fmt.Errorf("%w, at %s", err, p.describe(x))
		}
	}
	return nil
}

func (p *Posterior) hasDraws() error {
	if p.Draws == nil {
		return errorf(ErrModel, "the posterior has no draws; the error of Sample says why")
	}
	return nil
}

// checkDraws refuses Draws that are not equally weighted ones of the model.
func (p *Posterior) checkDraws() error {
	if err := p.hasDraws(); err != nil {
		return err
	}
	names := p.Draws.Names()
	if len(names) < p.plan.dim || !slices.Equal(names[:p.plan.dim], p.plan.names) || p.Draws.Chain(0).Weights != nil {
		return errorf(ErrModel, "the posterior's Draws must be unweighted and begin with the model's free parameters")
	}
	return nil
}

// spread returns the free parameters of n draws, or of all if there are fewer,
// taken evenly from the chains.
func (p *Posterior) spread(n int) ([][]float64, error) {
	if n < 1 {
		return nil, errorf(ErrModel, "%d draws were asked for; the least is 1", n)
	}
	if err := p.checkDraws(); err != nil {
		return nil, err
	}
	total := p.Draws.Len()
	indices := make([]int, min(n, total))
	for i := range indices {
		indices[i] = (2*i + 1) * total / (2 * len(indices))
	}
	return p.pick(indices), nil
}

// pick returns the free parameters of the draws with the given increasing
// indices, counted through the chains end to end.
func (p *Posterior) pick(indices []int) (draws [][]float64) {
	passed := 0
	for k := range p.Draws.NumChains() {
		chain := p.Draws.Chain(k)
		for row := range chain.Values[0] {
			if passed++; chain.Repeats != nil {
				passed += chain.Repeats[row] - 1
			}
			for len(draws) < len(indices) && indices[len(draws)] < passed {
				x := make([]float64, p.plan.dim)
				for i := range x {
					x[i] = chain.Values[i][row]
				}
				draws = append(draws, x)
			}
		}
	}
	return draws
}

// Toy returns a copy of the model with data simulated at a random draw: a
// sample from the posterior predictive distribution. See [Model.Toy].
func (p *Posterior) Toy(src rand.Source) (*Model, error) {
	if err := cmp.Or(p.checkDraws(), p.plan.checkSimulation(src)); err != nil {
		return nil, err
	}
	return p.plan.toy(p.pick([]int{rand.New(src).IntN(p.Draws.Len())})[0], src, false)
}

// PValue returns the posterior predictive p-value: the share of up to 1000 draws
// at which data simulated from the draw fit it at least as badly as the real
// data do. A value near 0 says that the model does not describe the data.
//
// The measure is the chi-square or deviance; for unbinned events, the deviance
// in 20 equally likely bins; and for other values given to [Model.Observe],
// -2 ln L. That last cannot see a misfit that a free scale absorbs.
func (p *Posterior) PValue(ctx context.Context, src rand.Source) (pValue float64, err error) {
	pValue = math.NaN()
	defer catch(&err)
	draws, err := p.spread(1000)
	if err := cmp.Or(err, p.plan.checkSimulation(src)); err != nil {
		return pValue, err
	}
	e, rng, worse := p.plan.newEvaluator(1), rand.New(src), 0
	for _, x := range draws {
		stopIfDone(ctx)
		e.set(x, p.plan.feeds)
		toys, err := e.simulate(rng)
		if err != nil {
			return pValue, err
		}
		excess := 0.0
		for i, toy := range toys {
			observed, err := e.terms[i].misfit(e)
			if err != nil {
				return pValue, err
			}
			simulated, _ := toy.misfit(e) // of the same kind
			excess += simulated - observed
		}
		if excess >= 0 {
			worse++
		}
	}
	return float64(worse) / float64(len(draws)), nil
}

// maxPointwise bounds the values that Pointwise holds, at 4 GiB.
const maxPointwise = 1 << 29

// Pointwise returns the log-likelihood of every point, bin or event at every
// draw, as [diag.LOO] and [diag.WAIC] take it. The columns, log_lik[1] and on,
// run through the data sets in order. Correlated points get their density given
// those before them, and events an equal share of the normalisation.
func (p *Posterior) Pointwise(ctx context.Context) (_ *diag.Draws, err error) {
	defer catch(&err)
	if err := p.checkDraws(); err != nil {
		return nil, err
	}
	n := 0
	for _, t := range p.plan.terms {
		n += len(t.values())
	}
	if len(p.plan.own) > 0 || n == 0 {
		return nil, errorf(ErrModel, "only data sets have points, not a term from LogLikelihood; state it with Observe")
	}
	if n > maxPointwise/p.Draws.Len() {
		return nil, errorf(ErrModel, "%d points at %d draws take over 4 GiB; thin the Draws first", n, p.Draws.Len())
	}
	e := p.plan.newEvaluator(1)
	return p.Draws.Map(diag.Named(elementNames(nil, "log_lik", n)...), func(dst, x []float64) {
		stopIfDone(ctx)
		e.set(x[:e.dim], e.feeds)
		for _, t := range e.terms {
			logs, err := t.pointwise(e)
			if err != nil {
				panic(interruption{err})
			}
			dst = dst[copy(dst, logs):]
		}
	})
}

// LOO estimates how well the model predicts each point when that is left out.
// It is [diag.LOO] of [Posterior.Pointwise]; compare two models with
// [diag.Predictive.Compare].
func (p *Posterior) LOO(ctx context.Context) (*diag.Predictive, error) {
	logLik, err := p.Pointwise(ctx)
	if err != nil {
		return nil, err
	}
	return diag.LOO(logLik)
}
