package diag_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/diag"
)

// sample returns n independent draws of one parameter.
func sample(p diag.Param, n, seed int, draw func(*rand.Rand) float64) *diag.Draws {
	rng := newRand(seed)
	p.Name = "x"
	return must(diag.New([]diag.Param{p}, chainsOf(generate(n, func(int) float64 { return draw(rng) }))...))
}

// samplePairs returns n independent draws of two parameters.
func samplePairs(px, py diag.Param, n int, draw func(*rand.Rand) (x, y float64)) *diag.Draws {
	rng, x, y := newRand(1), make([]float64, n), make([]float64, n)
	for t := range x {
		x[t], y[t] = draw(rng)
	}
	px.Name, py.Name = "x", "y"
	return must(diag.New([]diag.Param{px, py}, diag.Chain{Values: [][]float64{x, y}}))
}

var (
	positive = diag.Param{Lo: 0, Hi: math.Inf(1)}
	unit     = diag.Param{Lo: 0, Hi: 1}
	degrees  = diag.Param{Lo: 0, Hi: 360, Periodic: true}
	gauss    = distuv.UnitNormal.Prob
)

func aboutNorth(sd float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return math.Mod(3600+sd*r.NormFloat64(), 360) }
}

func twoPeaks(gap float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return r.NormFloat64() + gap*float64(r.IntN(2)) }
}

var shapes = map[string]struct {
	param diag.Param
	draw  func(*rand.Rand) float64
	pdf   func(float64) float64
	modes int
}{
	"normal":      {diag.Param{}, (*rand.Rand).NormFloat64, gauss, 1},
	"exponential": {positive, (*rand.Rand).ExpFloat64, func(x float64) float64 { return math.Exp(-x) }, 1},
	"half normal": {positive, func(r *rand.Rand) float64 { return math.Abs(r.NormFloat64()) }, func(x float64) float64 { return 2 * gauss(x) }, 1},
	"uniform":     {unit, (*rand.Rand).Float64, func(float64) float64 { return 1 }, 1},
	"ramp":        {unit, func(r *rand.Rand) float64 { return math.Sqrt(r.Float64()) }, func(x float64) float64 { return 2 * x }, 1},
	"two peaks":   {diag.Param{}, twoPeaks(4), func(x float64) float64 { return (gauss(x) + gauss(x-4)) / 2 }, 2},
	"far peaks":   {diag.Param{}, twoPeaks(500), func(x float64) float64 { return (gauss(x) + gauss(x-500)) / 2 }, 2},
	"cauchy": {diag.Param{}, func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() },
		func(x float64) float64 { return 1 / math.Pi / (1 + x*x) }, 1},
	"tiny and offset": {diag.Param{}, func(r *rand.Rand) float64 { return 1e-20 + 1e-28*r.NormFloat64() },
		func(x float64) float64 { return gauss((x-1e-20)/1e-28) / 1e-28 }, 1},
	"narrow angle": {degrees, aboutNorth(5), func(x float64) float64 { return gauss(math.Remainder(x, 360)/5) / 5 }, 1},
	"wide angle":   {degrees, aboutNorth(70), func(x float64) float64 { return (gauss(x/70) + gauss((x-360)/70)) / 70 }, 1},
}

// With 40,000 draws, a kernel a third as wide as the peak has a noise of about
// 1% of the peak, and three times that at a bound.
func TestDensityMatchesKnownShapes(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			d := sample(shape.param, 40_000, 1, shape.draw)
			p := must(d.Density(0))
			near(t, "integral", integrate.Trapezoidal(p.X, p.Y), 1, 0.002)
			var peak, worst float64
			for j, x := range p.X {
				peak, worst = max(peak, shape.pdf(x)), max(worst, math.Abs(p.Y[j]-shape.pdf(x)))
			}
			near(t, "largest error over the peak", worst/peak, 0, 0.05)
			if lo, hi := shape.param.Bounds(); !shape.param.Periodic && (p.X[0] < lo || p.X[len(p.X)-1] > hi || p.At(lo-1e-9) != 0) {
				t.Errorf("the density spans %g to %g, past its bounds", p.X[0], p.X[len(p.X)-1])
			}

			h, sum := must(d.Histogram(0, 0)), 0.0
			for b, density := range h.Density {
				sum += density * (h.Edges[b+1] - h.Edges[b])
			}
			near(t, "integral of the histogram", sum, 1, 0.002)
		})
	}
}

func TestModesAreCountedAndLieInTheirIntervals(t *testing.T) {
	skipIfShort(t)
	for name, shape := range shapes {
		for seed := range 10 {
			d := sample(shape.param, 2000, seed, shape.draw)
			p := must(d.Density(0))
			if modes := p.Modes(); len(modes) != shape.modes {
				t.Errorf("%s, seed %d: modes %v, want %d", name, seed, modes, shape.modes)
			}
			if name == "uniform" || shape.param.Periodic {
				continue
			}
			for _, v := range []diag.Interval{d.HDI(0, 0.68), d.Interval(0, 0.68)} {
				if p.Mode() < v.Lo || p.Mode() > v.Hi {
					t.Errorf("%s, seed %d: mode %g is outside %#v", name, seed, p.Mode(), v)
				}
			}
		}
	}
}

func TestAutocorrelationMakesNoModes(t *testing.T) {
	for seed := range 20 {
		for _, step := range []float64{0.2, 2.4, 30} {
			d := drawsOf(metropolis(newRand(seed), normalLogProb, 0, step, 4000))
			if modes := must(d.Density(0)).Modes(); len(modes) != 1 {
				t.Errorf("seed %d, step %g: modes %v", seed, step, modes)
			}
		}
	}
}

func TestContoursEncloseTheirProbability(t *testing.T) {
	skipIfShort(t)
	correlated := func(rho float64) func(*rand.Rand) (x, y float64) {
		return func(r *rand.Rand) (x, y float64) {
			x = r.NormFloat64()
			return x, rho*x + math.Sqrt(1-rho*rho)*r.NormFloat64()
		}
	}
	gaussLevel := func(peak float64) func(p float64) float64 {
		return func(p float64) float64 { return peak * (1 - p) / (2 * math.Pi) }
	}
	for name, c := range map[string]struct {
		x, y  diag.Param
		draw  func(*rand.Rand) (x, y float64)
		level func(p float64) float64
	}{
		"round":      {draw: correlated(0), level: gaussLevel(1)},
		"correlated": {draw: correlated(-0.9), level: gaussLevel(1 / math.Sqrt(1-0.81))},
		"thin":       {draw: correlated(0.995), level: gaussLevel(1 / math.Sqrt(1-0.995*0.995))},
		"banana": {level: gaussLevel(2), draw: func(r *rand.Rand) (x, y float64) {
			x = r.NormFloat64()
			return x, x*x/2 + r.NormFloat64()/2
		}},
		"two peaks": {level: gaussLevel(0.5), draw: func(r *rand.Rand) (x, y float64) { return twoPeaks(20)(r), r.NormFloat64() }},
		"cut and correlated": {x: positive, level: gaussLevel(2 / 0.6), draw: func(r *rand.Rand) (x, y float64) {
			x, y = correlated(0.8)(r)
			return math.Abs(x), y * math.Copysign(1, x)
		}},
		"corner": {x: positive, y: positive, level: gaussLevel(4), draw: func(r *rand.Rand) (x, y float64) {
			return math.Abs(r.NormFloat64()), math.Abs(r.NormFloat64())
		}},
		"torus": {x: degrees, y: degrees, level: gaussLevel(1.0 / 2500), draw: func(r *rand.Rand) (x, y float64) {
			return aboutNorth(50)(r), aboutNorth(50)(r)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := samplePairs(c.x, c.y, 40_000, c.draw)
			p := must(d.Density2D(0, 1))
			if c.x == positive && p.X[0] != 0 {
				t.Errorf("the grid starts at %g, not at the bound", p.X[0])
			}
			rows := generate(len(p.X), func(i int) float64 { return integrate.Trapezoidal(p.Y, p.Z.RawRowView(i)) })
			near(t, "integral", integrate.Trapezoidal(p.X, rows), 1, 0.002)
			for _, prob := range []float64{0.68, 0.95} {
				level, inside, rng := p.Levels(prob)[0], 0.0, newRand(2)
				for range 40_000 {
					if p.At(c.draw(rng)) > level {
						inside += 1.0 / 40_000
					}
				}
				near(t, "share of fresh draws inside", inside, prob, 0.015)
				near(t, "level over the exact one", level/c.level(prob), 1, 0.1)
			}

			h, sum := must(d.Histogram2D(0, 1, 30)), 0.0
			for _, density := range h.Density.RawMatrix().Data {
				sum += density * (h.XEdges[1] - h.XEdges[0]) * (h.YEdges[1] - h.YEdges[0])
			}
			near(t, "integral of the histogram", sum, 1, 0.002)
		})
	}
}

func TestFewDrawsStillHaveContours(t *testing.T) {
	skipIfShort(t)
	for n := 2; n < 12; n++ {
		d := samplePairs(diag.Param{}, positive, n, func(r *rand.Rand) (x, y float64) { return r.NormFloat64(), r.ExpFloat64() })
		for j := range 2 {
			if levels := must(d.Density2D(0, j)).Levels(0.68, 0.95); !(levels[0] > levels[1] && levels[1] > 0) {
				t.Errorf("%d draws: levels %v", n, levels)
			}
		}
	}
}

func TestOneBadParameterLeavesTheRest(t *testing.T) {
	good, bad := ar1(newRand(1), 500, 0), ar1(newRand(2), 500, 0)
	bad[7] = math.NaN()
	d := must(diag.New(diag.Named("bad", "fixed", "good"), diag.Chain{Values: [][]float64{bad, make([]float64, 500), good}}))
	if _, err := d.Density2D(2, 0); !errors.Is(err, diag.ErrInvalid) || !strings.Contains(err.Error(), "bad is not finite: row 7 of chain 0") {
		t.Errorf("NaN: %v", err)
	}
	if _, err := d.Density(1); !errors.Is(err, diag.ErrConstant) || !strings.Contains(err.Error(), "fixed") {
		t.Errorf("constant: %v", err)
	}
	near(t, "limit of bad", d.Interval(0, 0.68).Hi, math.NaN(), 0)
	near(t, "limit of fixed", d.Interval(1, 0.68).Hi, 0, 0)
	near(t, "limit of good", d.Interval(2, 0.68).Hi, 1, 0.25)
	near(t, "mean of good", d.Summary()[2].Mean, 0, 0.2)
}

func TestLimitsAtBounds(t *testing.T) {
	const n = 40_000
	exp := sample(positive, n, 1, (*rand.Rand).ExpFloat64)
	mirrored := sample(diag.Param{Lo: math.Inf(-1), Hi: 0}, n, 1, func(r *rand.Rand) float64 { return -r.ExpFloat64() })
	gamma := sample(positive, n, 1, func(r *rand.Rand) float64 { return r.ExpFloat64() + r.ExpFloat64() + r.ExpFloat64() })
	for name, c := range map[string]struct{ got, want diag.Interval }{
		"upper":      {exp.Interval(0, 0.95), diag.Interval{Hi: 2.996, LoOpen: true}},
		"HDI":        {exp.HDI(0, 0.95), diag.Interval{Hi: 2.996, LoOpen: true}},
		"asked for":  {gamma.UpperLimit(0, 0.9), diag.Interval{Hi: 5.322, LoOpen: true}},
		"from below": {gamma.LowerLimit(0, 0.9), diag.Interval{Lo: 1.102, Hi: math.Inf(1), HiOpen: true}},
		"lower":      {mirrored.Interval(0, 0.95), diag.Interval{Lo: -2.996, HiOpen: true}},
		"flat":       {sample(unit, n, 1, (*rand.Rand).Float64).Interval(0, 0.95), diag.Interval{Hi: 1, LoOpen: true, HiOpen: true}},
		"skewed":     {gamma.Interval(0, 0.9), diag.Interval{Lo: 0.441, Hi: 5.479}},
		"tails":      {gamma.EqualTail(0, 0.9), diag.Interval{Lo: 0.818, Hi: 6.296}},
	} {
		near(t, name+" Lo", c.got.Lo, c.want.Lo, 0.1)
		near(t, name+" Hi", c.got.Hi, c.want.Hi, 0.1)
		if c.got.LoOpen != c.want.LoOpen || c.got.HiOpen != c.want.HiOpen {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
