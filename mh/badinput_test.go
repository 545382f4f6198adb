package mh_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

func bell(x []float64) (logp float64) {
	for _, v := range x {
		logp -= v * v / 2
	}
	return logp
}

// bellUnless is a standard normal density that does something else beyond x[0] = edge.
func bellUnless(edge float64, beyond func() float64) mh.Target {
	return mh.Func(2, func(x []float64) float64 {
		if x[0] > edge {
			return beyond()
		}
		return bell(x)
	})
}

func bounded(t mh.Target, lo, hi float64) mh.Target {
	return mh.With(t, mh.Info{Constraints: []mh.Constraint{mh.Bounded(0, lo, hi)}})
}

// skipIfShort leaves out a test that is slow under the race detector, and whose
// goroutines other tests exercise too.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}

func wantError(t *testing.T, name string, target mh.Target, cfg mh.Config, kind error, text string) {
	t.Helper()
	res, err := mh.Sample(t.Context(), target, cfg)
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("%s, seed %d: got %v; want %q with %q", name, cfg.Seed, err, kind, text)
	} else if res.Evaluations > 500_000 {
		t.Errorf("%s, seed %d: the error took %d evaluations", name, cfg.Seed, res.Evaluations)
	}
}

func TestBadDensities(t *testing.T) {
	var calls atomic.Int64
	inf := math.Inf(1)
	for name, c := range map[string]struct {
		target mh.Target
		kind   error
		text   string
	}{
		"+Inf":       {bellUnless(1, func() float64 { return inf }), mh.ErrDensity, "+Inf"},
		"NaN":        {bellUnless(1, math.NaN), mh.ErrDensity, "x[1] = 1"},
		"panic":      {bellUnless(1, func() float64 { panic("boom") }), mh.ErrPanic, "boom (at x[1] = "},
		"t.Fatal":    {bellUnless(1, func() float64 { runtime.Goexit(); return 0 }), mh.ErrPanic, "t.Fatal"},
		"short x":    {mh.Func(1, func(x []float64) float64 { return x[1] }), mh.ErrPanic, "index out of range"},
		"all -Inf":   {bellUnless(-inf, func() float64 { return -inf }), mh.ErrNoStart, "Init"},
		"all NaN":    {bellUnless(-inf, math.NaN), mh.ErrNoStart, "NaN at 1"},
		"noisy":      {mh.Func(2, func(x []float64) float64 { return bell(x) + 0.01*math.Sin(float64(calls.Add(1))) }), mh.ErrDensity, "different values"},
		"flat":       {mh.Func(2, func([]float64) float64 { return 0 }), mh.ErrImproper, "flat"},
		"unused":     {mh.Func(3, func(x []float64) float64 { return bell(x[:2]) }), mh.ErrImproper, "along x[3]"},
		"only sum":   {mh.Func(3, func(x []float64) float64 { return bell([]float64{x[0] + 0.3*x[1] - 2, x[2]}) }), mh.ErrImproper, "x[1], x[2],"},
		"rising":     {mh.Func(2, func(x []float64) float64 { return x[0] + bell(x[1:]) }), mh.ErrImproper, "along x[1]"},
		"wrong sign": {mh.Func(2, func(x []float64) float64 { return -bell(x) }), mh.ErrImproper, "sign"},
		"separation": {mh.Func(1, func(x []float64) float64 { return -math.Log1p(math.Exp(-x[0])) }), mh.ErrImproper, "x[1]"},
		"half flat":  {bounded(mh.Func(1, func([]float64) float64 { return 0 }), 0, inf), mh.ErrImproper, "x[1]"},
		"pole":       {bounded(mh.Func(1, func(x []float64) float64 { return -math.Log(x[0]) }), 0, 1), mh.ErrImproper, "pole"},
		"1/x tails":  {mh.Func(1, func(x []float64) float64 { return -math.Log1p(math.Abs(x[0])) }), mh.ErrImproper, "x[1]"},
		"unused of many": {mh.GradFunc(300, func(grad, x []float64) float64 {
			for i, v := range x[:299] {
				grad[i] = -v
			}
			return bell(x[:299])
		}), mh.ErrImproper, "x[300]"},
	} {
		for seed := range uint64(4) {
			wantError(t, name, c.target, mh.Config{Seed: seed}, c.kind, c.text)
		}
	}
}

func TestImproperUnderAFixedProposal(t *testing.T) {
	flat := mh.Func(2, func(x []float64) float64 { return bell(x[:1]) })
	wantError(t, "flat", flat, mh.Config{Method: mh.Metropolis{Proposal: mh.Box(1)}, Init: [][]float64{{0, 0}}, Draws: 5000, Warmup: 1000}, mh.ErrImproper, "x[2]")
}

func TestNaNGivesItsPoint(t *testing.T) {
	res, err := mh.Sample(t.Context(), bellUnless(2, math.NaN), mh.Config{})
	var at *mh.PointError
	if !errors.As(err, &at) || math.Abs(at.Point[0]-2) > 1e-9 || res.NaNs == 0 {
		t.Errorf("got %v after %d NaNs", err, res.NaNs)
	}
}

func TestHarmlessNaNIsCountedAndShown(t *testing.T) {
	res := converged(t, bellUnless(7, math.NaN), mh.Config{MinESS: 5000})
	if res.NaNs == 0 || !strings.Contains(res.String(), "NaN") {
		t.Errorf("%d NaNs in\n%v", res.NaNs, res)
	}
	// The density fades to zero before the logarithm turns NaN.
	res = converged(t, mh.Func(1, func(x []float64) float64 { return 2*math.Log(x[0]) - x[0] }), mh.Config{})
	mhtest.Marginal(t, res.Draws, "x[1]", distuv.Gamma{Alpha: 3, Beta: 1})
}

func TestRoundingNoiseIsAllowed(t *testing.T) {
	var calls atomic.Int64
	converged(t, mh.Func(2, func(x []float64) float64 { return (bell(x) - 1e5) * (1 + 1e-15*float64(calls.Add(1)%5)) }), mh.Config{})
}

func TestFuncsMayOverwriteTheirArguments(t *testing.T) {
	target := mh.With(mh.GradFunc(2, func(grad, x []float64) float64 {
		defer clear(x)
		grad[0], grad[1] = -x[0], -x[1]
		return bell(x)
	}), mh.Info{DerivedNames: []string{"sum"}, Derive: func(dst, x []float64) { dst[0] = x[0] + x[1]; clear(x) }})
	vandal := mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
		dst[0], dst[1] = x[0]+rng.NormFloat64(), x[1]+rng.NormFloat64()
		clear(x)
		return 0
	})
	for _, method := range []mh.Method{nil, mh.NUTS{}, mh.Metropolis{Proposal: vandal}} {
		d := converged(t, target, mh.Config{Method: method}).Draws
		mhtest.Marginal(t, d, "x[2]", distuv.UnitNormal)
		mhtest.SD(t, d, "sum", math.Sqrt2)
	}
}

func TestBadSettings(t *testing.T) {
	good := mh.Func(2, bell)
	with := func(p mh.Proposal) mh.Config { return mh.Config{Method: mh.Metropolis{Proposal: p}} }
	for text, cfg := range map[string]mh.Config{
		"Chains is -1":                {Chains: -1},
		"MinESS is NaN":               {MinESS: math.NaN()},
		"MaxRHat is 0.5":              {MaxRHat: 0.5},
		"Warmup is -2":                {Warmup: -2},
		"set Draws too":               {SkipVerdict: true},
		"no effect":                   {SkipVerdict: true, Draws: 10, MinESS: 10},
		`Judge: nothing is named "y"`: {Judge: []string{"y"}},
		"2 points for 4 chains":       {Init: [][]float64{{0, 0}, {1, 1}}},
		"Init[0] has length 1":        {Init: [][]float64{{0}}},
		"x[2] is NaN":                 {Init: [][]float64{{0, math.NaN()}}},
		"needs a gradient":            {Method: mh.NUTS{}},
		"3 half-widths":               with(mh.Box(1, 1, 1)),
		"half-width 1":                with(mh.Box(1, 0)),
		"1 by 1 covariance":           with(mh.Gaussian(mat.NewSymDense(1, []float64{1}))),
		"positive definite":           with(mh.Gaussian(mat.NewSymDense(2, []float64{1, 2, 2, 1}))),
		"positive weight":             with(mh.Mixture()),
	} {
		wantError(t, text, good, cfg, mh.ErrConfig, text)
	}
	wantError(t, "nil", nil, mh.Config{}, mh.ErrConfig, "nil")
	wantError(t, "no parameters", mh.Func(0, bell), mh.Config{}, mh.ErrConfig, "at least one")
	wantError(t, "names", mh.With(good, mh.Info{Names: []string{"a"}}), mh.Config{}, mh.ErrConfig, "1 names")
	wantError(t, "same name", mh.With(good, mh.Info{Names: []string{"a", "a"}}), mh.Config{}, mh.ErrConfig, "twice")
	wantError(t, "out of bounds", bounded(good, 0, 1), mh.Config{Init: [][]float64{{2, 0}}}, mh.ErrConfig, "between 0 and 1")
	wantError(t, "outside", bellUnless(1, math.NaN), mh.Config{Init: [][]float64{{2, 0}}}, mh.ErrNoStart, "NaN at the given start")
	wantError(t, "memory", good, mh.Config{Draws: 2e9}, mh.ErrTooLarge, "MaxMemory")
	wantError(t, "ESS", good, mh.Config{MinESS: 1e12}, mh.ErrTooLarge, "MaxMemory")
	wantError(t, "dimension", zoo.Gaussian(5000).Target(false), mh.Config{}, mh.ErrTooLarge, "gradient")
	wantError(t, "NaN ratio", good, with(mh.ProposalFunc(func(_, _ []float64, _ *rand.Rand) float64 { return math.NaN() })), mh.ErrProposal, "NaN")
}
