package montecarlo_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/montecarlo"
)

var (
	unit = mh.FlatPrior([]float64{0}, []float64{1})
	// skewed is normalised, has scratch state and declares a bound.
	skewed = zoo.Declared(zoo.Gamma(3), zoo.Normal).Scaled([]float64{0, 1}, []float64{1, 0.5})
	cover  = mh.IndependentPrior(distuv.Laplace{Mu: 2, Scale: 3}, distuv.Laplace{Mu: 1, Scale: 1})
)

func score(s *zoo.Scores, e montecarlo.Estimate, want float64) {
	z := (e.Value - want) / e.Error
	s.Z, s.Worst = append(s.Z, z), max(s.Worst, math.Abs(z))
}

type method func(context.Context, mh.Target, mh.Prior, montecarlo.Options) (*montecarlo.Result, error)

var methods = map[string]method{
	"importance": montecarlo.Importance,
	"rejection": func(ctx context.Context, t mh.Target, q mh.Prior, opt montecarlo.Options) (*montecarlo.Result, error) {
		return montecarlo.Reject(ctx, t, q, 1.5, opt)
	},
}

func TestDrawsAreWithinMonteCarloError(t *testing.T) {
	refs := skewed.Reference(200_000, rand.New(rand.NewPCG(1, 2)))
	for name, sample := range methods {
		var draws, integrals, planted zoo.Scores
		for seed := range uint64(40) {
			opt := montecarlo.Options{N: 4000, Seed: seed}
			res, err := sample(t.Context(), skewed.Target(false), cover, opt)
			if err != nil {
				t.Fatal(name, err)
			}
			draws.AddAll(res.Draws, refs)
			score(&integrals, res.LogIntegral, 0)
			if res, err = sample(t.Context(), mh.Temperature(skewed.Target(false), 0.9), cover, opt); err != nil {
				t.Fatal(name, err)
			}
			planted.AddAll(res.Draws, refs)
		}
		if err := errors.Join(draws.Err(), integrals.Err()); err != nil || planted.Err() == nil {
			t.Errorf("%s: %v; a wrong target gives %v", name, err, planted.Err())
		}
	}
}

func TestResultsKeepDeclarationsAndIgnoreWorkers(t *testing.T) {
	target := mh.With(skewed.Target(false), mh.Info{
		Names: []string{"a", "b"}, DerivedNames: []string{"sum"}, Derive: func(dst, x []float64) { dst[0] = x[0] + x[1] },
	})
	for name, sample := range methods {
		one, err1 := sample(t.Context(), target, cover, montecarlo.Options{N: 3000, Workers: 1})
		many, err2 := sample(t.Context(), target, cover, montecarlo.Options{N: 3000, Workers: 5})
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(name, err)
		}
		d := one.Draws
		if !reflect.DeepEqual(d.Chain(0), many.Draws.Chain(0)) || one.LogIntegral != many.LogIntegral {
			t.Errorf("%s depends on the number of workers", name)
		}
		if !slices.Equal(d.Names(), []string{"a", "b", "sum"}) || math.Abs(d.Mean(2)-d.Mean(0)-d.Mean(1)) > 1e-9 || name == "rejection" && d.Len() != 3000 {
			t.Errorf("%s gave %d draws:\n%v", name, d.Len(), d.Summary())
		}
	}
}

func TestIntegralsHaveHonestErrors(t *testing.T) {
	inBall := func(x []float64) bool { return x[0]*x[0]+x[1]*x[1]+x[2]*x[2]+x[3]*x[3] < 1 }
	wave := func(x []float64) float64 { return math.Cos(3*x[0]) * math.Exp(-x[0]) }
	var scores zoo.Scores
	for seed := range uint64(50) {
		opt := montecarlo.Options{N: 5000, Seed: seed}
		ball, err1 := montecarlo.Volume(t.Context(), inBall, slices.Repeat([]float64{-1}, 4), slices.Repeat([]float64{1}, 4), opt)
		damped, err2 := montecarlo.Integrate(t.Context(), wave, mh.IndependentPrior(distuv.Exponential{Rate: 0.7}), opt)
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		score(&scores, ball, math.Pi*math.Pi/2)
		score(&scores, damped, 0.1)
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestIntegralsAreLinearOnAnyScale(t *testing.T) {
	proptest.Check(t, func(rt *rapid.T) {
		scale := math.Pow(10, rapid.Float64Range(-250, 250).Draw(rt, "decades"))
		opt := montecarlo.Options{N: rapid.IntRange(200, 2000).Draw(rt, "n")}
		plain, _ := montecarlo.Integrate(t.Context(), func(x []float64) float64 { return x[0] }, unit, opt)
		scaled, err := montecarlo.Integrate(t.Context(), func(x []float64) float64 { return -scale * (x[0] + 1) }, unit, opt)
		if err != nil || math.Abs(scaled.Value/scale+plain.Value+1) > 1e-12 || math.Abs(scaled.Error/scale-plain.Error) > 1e-12 {
			rt.Fatalf("got %v, %v from %v", scaled, err, plain)
		}
	})
}

func TestAnExactProposalHasNoError(t *testing.T) {
	law := distuv.Normal{Mu: 1, Sigma: 2}
	got, err := montecarlo.Integrate(t.Context(), func(x []float64) float64 { return 3 * law.Prob(x[0]) }, mh.IndependentPrior(law), montecarlo.Options{N: 1000})
	if err != nil || math.Abs(got.Value-3) > 1e-14 || got.Error > 1e-14 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	ctx, opt := t.Context(), montecarlo.Options{N: 2000}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	of := func(_ any, err error) error { return err }
	constant := func(v float64) func([]float64) float64 { return func([]float64) float64 { return v } }
	slope := mh.Func(1, func(x []float64) float64 { return x[0] })
	narrow := mh.IndependentPrior(distuv.Normal{Sigma: 0.1})
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{of(montecarlo.Reject(ctx, slope, unit, 0.99, opt)), montecarlo.ErrEnvelope, "at [0.99"},
		{of(montecarlo.Reject(ctx, slope, unit, 50, opt)), montecarlo.ErrUnreliable, "only 0 of"},
		{of(montecarlo.Reject(ctx, slope, unit, math.Inf(1), opt)), montecarlo.ErrInvalid, "logBound"},
		{of(montecarlo.Reject(cancelled, slope, unit, 1, opt)), context.Canceled, "cancelled"},
		{of(montecarlo.Reject(ctx, nil, unit, 1, opt)), montecarlo.ErrInvalid, "Target is nil"},
		{of(montecarlo.Importance(ctx, zoo.Gaussian(1).Target(false), narrow, opt)), montecarlo.ErrUnreliable, "Pareto"},
		{of(montecarlo.Importance(ctx, mh.Func(1, constant(math.Inf(-1))), unit, opt)), montecarlo.ErrUnreliable, "zero at all"},
		{of(montecarlo.Importance(ctx, mh.Func(1, constant(math.NaN())), unit, opt)), montecarlo.ErrInvalid, "NaN at"},
		{of(montecarlo.Importance(ctx, slope, cover, opt)), montecarlo.ErrInvalid, "proposal has 2"},
		{of(montecarlo.Importance(ctx, slope, nil, opt)), montecarlo.ErrInvalid, "proposal is nil"},
		{of(montecarlo.Importance(ctx, slope, unit, montecarlo.Options{N: 1e9})), montecarlo.ErrInvalid, "over the limit"},
		{of(montecarlo.Integrate(ctx, func(x []float64) float64 { return 1 / x[0] }, unit, opt)), montecarlo.ErrUnreliable, "of the variance"},
		{of(montecarlo.Integrate(ctx, func(x []float64) float64 { return x[1] }, unit, opt)), montecarlo.ErrPanic, "index out of range"},
		{of(montecarlo.Integrate(ctx, constant(math.Inf(1)), unit, opt)), montecarlo.ErrInvalid, "+Inf at"},
		{of(montecarlo.Integrate(ctx, constant(1), unit, montecarlo.Options{N: -1})), montecarlo.ErrInvalid, "N is -1"},
		{of(montecarlo.Volume(ctx, func([]float64) bool { return false }, []float64{0}, []float64{1}, opt)), montecarlo.ErrUnreliable, "gave 0"},
		{of(montecarlo.Volume(ctx, func([]float64) bool { return true }, []float64{1}, []float64{0}, opt)), montecarlo.ErrInvalid, "lower one first"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.words) {
			t.Errorf("got %v, want %v with %q", c.err, c.kind, c.words)
		}
	}
}
