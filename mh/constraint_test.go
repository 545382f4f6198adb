package mh_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/sphere"
)

// A kindCase is a target with special parameters whose derived quantities have known means.
type kindCase struct {
	name        string
	dim         int
	constraints []mh.Constraint
	density     func(grad, x []float64) float64
	derive      func(dst, x []float64)
	means       []float64
}

func (c kindCase) target(gradient bool) mh.Target {
	var t mh.Target = mh.GradFunc(c.dim, c.density)
	if !gradient {
		t = mh.Func(c.dim, func(x []float64) float64 { return c.density(make([]float64, c.dim), x) })
	}
	return mh.With(t, mh.Info{Constraints: c.constraints, Derive: c.derive, DerivedNames: []string{"a", "b", "c"}[:len(c.means)]})
}

// fisher has a von Mises-Fisher direction about the given one.
func fisher(name string, lon, lat, kappa float64) kindCase {
	centre := sphere.At(lon, lat)
	mean := 1/math.Tanh(kappa) - 1/kappa
	return kindCase{
		name, 2, []mh.Constraint{mh.Direction(0)},
		func(_, x []float64) float64 { return -kappa * sphere.Chord2(sphere.At(x[0], x[1]), centre) / 2 },
		func(dst, x []float64) {
			v := sphere.At(x[0], x[1])
			dst[0], dst[1], dst[2] = r3.Dot(v, centre), v.Y, v.Z
		},
		[]float64{mean, mean * centre.Y, mean * centre.Z},
	}
}

func kindCases() []kindCase {
	const besselRatio = 0.863522611 // I1(4)/I0(4)
	return []kindCase{
		{
			"a count and a normal about it", 2, []mh.Constraint{mh.Discrete(0, 0, math.Inf(1))},
			func(grad, x []float64) float64 {
				grad[0], grad[1] = math.NaN(), (x[0]-x[1])/4
				return distuv.Poisson{Lambda: 3}.LogProb(x[0]) - (x[1]-x[0])*(x[1]-x[0])/8
			},
			func(dst, x []float64) { dst[0], dst[1], dst[2] = x[0], x[1]*x[1], min(x[0], 1) },
			[]float64{3, 16, 1 - math.Exp(-3)},
		},
		{
			"labels with a gap", 1, []mh.Constraint{mh.Discrete(0, -1, 4)},
			func(_, x []float64) float64 { return math.Log([]float64{0.2, 0.1, 0, 0, 0, 0.7}[int(x[0])+1]) },
			func(dst, x []float64) { dst[0], dst[1] = x[0], max(-x[0], 0) },
			[]float64{2.6, 0.2},
		},
		{
			"a phase on its seam", 2, []mh.Constraint{mh.Periodic(1, 0, 2*math.Pi)},
			func(grad, x []float64) float64 {
				miss := x[0] - math.Sin(x[1])
				grad[0], grad[1] = -miss, miss*math.Cos(x[1])-4*math.Sin(x[1])
				return 4*math.Cos(x[1]) - miss*miss/2
			},
			func(dst, x []float64) { dst[0], dst[1], dst[2] = math.Cos(x[1]), math.Sin(x[1]), x[0] },
			[]float64{besselRatio, 0, 0},
		},
		fisher("a direction near a pole", 0, 80, 6),
	}
}

// worstMiss returns the largest error of the case's means, in standard errors.
func (c kindCase) worstMiss(t *testing.T, gradient bool, cfg mh.Config) (worst float64) {
	t.Helper()
	d := converged(t, c.target(gradient), cfg).Draws
	for j, want := range c.means {
		worst = max(worst, math.Abs(d.Mean(c.dim+j)-want)/d.MCSE(c.dim+j))
	}
	return worst
}

func TestSpecialParametersHaveTheirLaws(t *testing.T) {
	skipIfShort(t)
	for i, c := range kindCases() {
		halfWidth := []float64{4, 5, 2, 70}[i]
		for j, method := range []mh.Method{nil, nil, mh.Slice{}, mh.Metropolis{}, mh.Metropolis{Proposal: mh.Box(halfWidth)}} {
			t.Run(fmt.Sprint(c.name, j), func(t *testing.T) {
				if z := c.worstMiss(t, j == 1, mh.Config{Method: method, MinESS: 4000}); !(z < zoo.MaxZ) {
					t.Errorf("a mean is %.1f standard errors off", z)
				}
			})
		}
	}
}

// Each other method either gets them right or refuses them.
func TestSpecialParametersUnderOtherMethods(t *testing.T) {
	for _, c := range kindCases() {
		for _, method := range []mh.Method{mh.Tempered{}, mh.Tempered{Method: mh.Slice{}}, mh.Ensemble{}} {
			t.Run(fmt.Sprintf("%s %T", c.name, method), func(t *testing.T) {
				_, err := mh.Sample(t.Context(), c.target(false), mh.Config{Method: method, Warmup: 1, Draws: 1, SkipVerdict: true})
				if errors.Is(err, mh.ErrConfig) && strings.Contains(err.Error(), "cannot move") {
					t.Log(err)
				} else if z := c.worstMiss(t, false, mh.Config{Method: method, MinESS: 2000}); !(z < zoo.MaxZ) {
					t.Errorf("a mean is %.1f standard errors off", z)
				}
			})
		}
	}
}

func TestNarrowAndDistantSpecialParameters(t *testing.T) {
	for _, c := range []kindCase{
		fisher("a narrow direction on the seam", 0, -20, 1e9),
		{
			"a large count and a distant normal", 3, []mh.Constraint{mh.Discrete(0, 0, math.Inf(1))},
			func(grad, x []float64) float64 {
				a, b := (x[1]-1e6)/1e-3, (x[2]+5e3)/1e4
				grad[1], grad[2] = -a/1e-3, -b/1e4
				return distuv.Poisson{Lambda: 1e7}.LogProb(x[0]) - a*a/2 - b*b/2
			},
			func(dst, x []float64) { copy(dst, x) },
			[]float64{1e7, 1e6, -5e3},
		},
	} {
		for _, gradient := range []bool{false, true} {
			if z := c.worstMiss(t, gradient, mh.Config{}); !(z < zoo.MaxZ) {
				t.Errorf("%s: a mean is %.1f standard errors off", c.name, z)
			}
		}
	}
}

// A step that is symmetric in longitude and latitude is not so on the sphere.
func TestDirectionsNeedTheirHastingsTerm(t *testing.T) {
	naive := mh.ProposalFunc(func(dst, _ []float64, rng *rand.Rand) float64 {
		dst[0], dst[1] = 360*rng.Float64(), 180*rng.Float64()-90
		return 0
	})
	onSphere := mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
		dst[0], dst[1] = sphere.LonLat(sphere.Step(sphere.At(x[0], x[1]), 60*rng.Float64(), rng))
		return 0
	})
	independent := mh.IndependentEach(func(src rand.Source) []distuv.RandLogProber {
		return []distuv.RandLogProber{distuv.Uniform{Max: 360, Src: src}, distuv.Uniform{Min: -90, Max: 90, Src: src}}
	})
	for i, p := range []mh.Proposal{naive, onSphere, independent} {
		if z := fisher("", 30, 50, 3).worstMiss(t, false, mh.Config{Method: mh.Metropolis{Proposal: p}}); z < zoo.MaxZ != (i > 0) {
			t.Errorf("proposal %d: a mean is %.1f standard errors off", i, z)
		}
	}
}

func TestACertainDiscreteParameterIsNotStuck(t *testing.T) {
	target := mh.With(mh.Func(2, func(x []float64) float64 { return -100*math.Abs(x[0]-3) - x[1]*x[1] }),
		mh.Info{Constraints: []mh.Constraint{mh.Discrete(0, 0, 9)}})
	if res := converged(t, target, mh.Config{}); res.Draws.Mean(0) != 3 || res.Warmup > 5000 {
		t.Errorf("the mean is %v after a warm-up of %d", res.Draws.Mean(0), res.Warmup)
	}
}

func TestSpecialParametersAreRefusedClearly(t *testing.T) {
	wrongGradient := mh.GradFunc(3, func(grad, x []float64) float64 {
		grad[1], grad[2] = x[1], -2*x[2]
		return -x[0]*x[0] - x[1]*x[1] - x[2]*x[2]
	})
	for want, c := range map[string]struct {
		constraint mh.Constraint
		config     mh.Config
	}{
		"NUTS cannot move x[1], which is discrete": {mh.Discrete(0, 0, 5), mh.Config{Method: mh.NUTS{}}},
		"NUTS cannot move x[1], which is periodic": {mh.Periodic(0, 0, 5), mh.Config{Method: mh.NUTS{}}},
		"they must be whole numbers":               {mh.Discrete(0, 0.5, 5), mh.Config{}},
		"the period must be finite":                {mh.Periodic(0, 0, math.Inf(1)), mh.Config{}},
		"x[1] is 1.5, but must be a whole number":  {mh.Discrete(0, 0, 5), mh.Config{Init: [][]float64{{1.5, 0, 0}}}},
		"x[2] is 91, but must be part of a dir":    {mh.Direction(0), mh.Config{Init: [][]float64{{0, 91, 0}}}},
		"(x[2]) is":                                {mh.Discrete(0, 0, 5), mh.Config{}},
	} {
		_, err := mh.Sample(t.Context(), mh.With(wrongGradient, mh.Info{Constraints: []mh.Constraint{c.constraint}}), c.config)
		if !errors.Is(err, mh.ErrConfig) && !errors.Is(err, mh.ErrGradient) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// In which year did the rate of events change?
func ExampleDiscrete() {
	counts := []float64{9, 12, 8, 11, 10, 13, 2, 1, 3, 0, 2, 1}
	target := mh.With(mh.Func(3, func(x []float64) (logp float64) {
		for year, n := range counts {
			rate := x[1]
			if float64(year) >= x[0] {
				rate = x[2]
			}
			logp += n*math.Log(rate) - rate
		}
		return logp
	}), mh.Info{
		Names:       []string{"year", "before", "after"},
		Constraints: []mh.Constraint{mh.Discrete(0, 1, 11), mh.Bounded(1, 0, 50), mh.Bounded(2, 0, 50)},
	})
	res, err := mh.Sample(context.Background(), target, mh.Config{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("year", res.Draws.Quantile(0, 0.5))
	// Output: year 6
}

// The hours of some events, which gather around midnight.
func ExamplePeriodic() {
	hours := []float64{23.1, 0.4, 22.7, 1.9, 23.8, 0.9, 23.5, 0.2}
	target := mh.With(mh.Func(1, func(x []float64) (logp float64) {
		for _, h := range hours {
			logp += 10 * math.Cos(2*math.Pi*(h-x[0])/24)
		}
		return logp
	}), mh.Info{Constraints: []mh.Constraint{mh.Periodic(0, 0, 24)}})
	res, err := mh.Sample(context.Background(), target, mh.Config{MinESS: 4000})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("the peak is known to %.0f0 minutes\n", 6*res.Draws.SD(0))
	// Output: the peak is known to 30 minutes
}

// Three sightings of one object, each with an error of a degree.
func ExampleDirection() {
	sightings := []r3.Vec{sphere.At(359, 61), sphere.At(1.5, 59), sphere.At(0.5, 60)}
	target := mh.With(mh.Func(2, func(x []float64) (logp float64) {
		for _, s := range sightings {
			logp -= sphere.Chord2(sphere.At(x[0], x[1]), s) / (2 * sphere.Degree * sphere.Degree)
		}
		return logp
	}), mh.Info{Names: []string{"lon", "lat"}, Constraints: []mh.Constraint{mh.Direction(0)}})
	res, err := mh.Sample(context.Background(), target, mh.Config{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("latitude %.0f\n", res.Draws.Mean(1))
	// Output: latitude 60
}
