package mh_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

func TestNUTSVariancesAreUnbiased(t *testing.T) {
	if testing.Short() {
		t.Skip("takes two million steps")
	}
	// The Gumbel parameter makes some steps split.
	l := zoo.Product(zoo.Normal, zoo.Normal, zoo.Gumbel).Scaled([]float64{0, 0, 0}, []float64{1, 10, 1})
	d := converged(t, l.Target(true), mh.Config{Method: mh.NUTS{}, Draws: 500_000, Thin: 4, SkipVerdict: true}).Draws
	for i, want := range []float64{1, 100, math.Pi * math.Pi / 6} {
		mhtest.SD(t, d, d.Names()[i], math.Sqrt(want))
		if got := d.SD(i) * d.SD(i); math.Abs(got/want-1) > 0.005 {
			t.Errorf("variance %d is %g, want %g within 0.5%%", i, got, want)
		}
	}
}

func TestNUTSReachesTheNeckOfNealsFunnel(t *testing.T) {
	if testing.Short() {
		t.Skip("takes some seconds")
	}
	res := converged(t, zoo.Gaussian(10).Funnel(1.5).Target(true), mh.Config{Method: mh.NUTS{}, MinESS: 400, MaxEvaluations: 30_000_000})
	mhtest.Marginal(t, res.Draws, "x[1]", distuv.UnitNormal)
	mhtest.SD(t, res.Draws, "x[1]", 1)
}

// spiked is a Gaussian that is 30 times wider along the diagonal than across.
func spiked(dim int) mh.Target {
	return mh.GradFunc(dim, func(grad, x []float64) float64 {
		pull := floats.Sum(x) / float64(dim) * (1 - 1.0/900)
		for i, v := range x {
			grad[i] = pull - v
		}
		return floats.Dot(grad, x) / 2
	})
}

func TestNUTSChoosesItsMetric(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	scales := floats.LogSpan(make([]float64, 150), 1e-3, 1e3)
	for want, target := range map[string]mh.Target{
		"diagonal": zoo.Gaussian(150).Scaled(make([]float64, 150), scales).Target(true),
		"low-rank": spiked(150),
		"dense":    zoo.Gaussian(20).Correlated(1000, rng).Target(true),
	} {
		res := converged(t, target, mh.Config{Method: mh.NUTS{}})
		// The wrong metric costs these targets over 100 gradients an effective draw.
		if cost := float64(res.Evaluations) / res.Verdict.MinESS; !strings.Contains(res.Method, want) || cost > 40 {
			t.Errorf("%s, at %.0f gradients an effective draw; want %s", res.Method, cost, want)
		}
	}
}

func TestDefaultChoosesByWhatWarmupShows(t *testing.T) {
	for want, l := range map[string]zoo.Law{
		"Student-t jumps": zoo.Gaussian(8).Correlated(100, rand.New(rand.NewPCG(1, 1))),
		"NUTS":            zoo.Product(zoo.Repeat(zoo.Gumbel, 40)...),
		"mixed with":      zoo.Mix([]float64{0.5, 0.5}, kinked(12, -3), kinked(12, 3)),
	} {
		if res := converged(t, l.Target(true), mh.Config{}); !strings.Contains(res.Method, want) {
			t.Errorf("chose %q, want %q", res.Method, want)
		}
	}
}

// Warm-up must not wait for NUTS to cross between modes.
func TestJumpsJoinModesSoon(t *testing.T) {
	l := zoo.Mix([]float64{0.5, 0.5}, kinked(12, -3), kinked(12, 3))
	if res := converged(t, l.Target(true), mh.Config{}); res.Evaluations > 1_000_000 {
		t.Errorf("took %d evaluations", res.Evaluations)
	}
}

func kinked(dim int, at float64) zoo.Law {
	centre := make([]float64, dim)
	centre[0] = at
	return zoo.Product(zoo.Repeat(zoo.Laplace, dim)...).Scaled(centre, slices.Repeat([]float64{0.1}, dim))
}

func TestDivergencesAreRecordedAndRefused(t *testing.T) {
	cliff := mh.GradFunc(1, func(grad, x []float64) float64 {
		if grad[0] = -x[0]; x[0] > 0.5 {
			return -x[0]*x[0]/2 - 5
		}
		return -x[0] * x[0] / 2
	})
	res, err := mh.Sample(t.Context(), cliff, mh.Config{Method: mh.NUTS{}, MaxEvaluations: 4_000_000})
	if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "diverged") {
		t.Fatalf("got %v", err)
	}
	stats := res.Draws.Chain(0).Stats
	if res.Divergences == 0 || floats.Sum(stats["divergent"]) == 0 || floats.Max(stats["tree_depth"]) < 1 || len(stats["energy"]) == 0 {
		t.Errorf("%d divergences, and the records are incomplete", res.Divergences)
	}
}

func TestShortTreesCountInTheVerdict(t *testing.T) {
	_, err := mh.Sample(t.Context(), zoo.Gaussian(200).Target(true), mh.Config{Method: mh.NUTS{MaxDepth: 1}, Draws: 500})
	if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "greatest tree depth") {
		t.Errorf("got %v", err)
	}
}

func TestWrongGradientIsNamed(t *testing.T) {
	for _, c := range []struct {
		dim           int
		scale, factor float64
	}{{3, 1, 1.01}, {3, 1e-9, -1}, {3, 1e9, 2}, {3, 1, 0}, {3, 1, math.NaN()}, {2000, 1, 1.5}} {
		target := mh.GradFunc(c.dim, func(grad, x []float64) float64 {
			floats.ScaleTo(grad, -1/(c.scale*c.scale), x)
			logp := floats.Dot(grad, x) / 2
			grad[1] *= c.factor
			return logp
		})
		_, err := mh.Sample(t.Context(), target, mh.Config{})
		if !errors.Is(err, mh.ErrGradient) || !strings.Contains(err.Error(), "component 1 (x[2])") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestALargeModelFarFromItsStartWarmsUpQuickly(t *testing.T) {
	const dim = 400
	l := zoo.Gaussian(dim).Scaled(floats.Span(make([]float64, dim), -1e3, 1e3), floats.LogSpan(make([]float64, dim), 1e-3, 10))
	res := converged(t, l.Target(true), mh.Config{Draws: 100, SkipVerdict: true})
	if mhtest.Mean(t, res.Draws, "x[1]", -1e3); res.Evaluations > 60_000 {
		t.Errorf("%d evaluations", res.Evaluations)
	}
}
