package tmix

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/mh/internal/square"
)

func standard(dim int) Component {
	return NewComponent(1, MaxNu(dim), make([]float64, dim), square.Identity(dim))
}

// warped returns a component with a lead of two, a bend, a flare and skews.
func warped(size func() float64) Component {
	c := standard(4).withLead(square.Identity(4), 2)
	c.Bend, c.Flare, c.Skew = []float64{0, size(), size(), 0}, []float64{size(), size() / 4}, []float64{size(), size()}
	return c
}

func TestRestoreUndoesStandardiseWithItsJacobian(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		c := warped(func() float64 { return rapid.Float64Range(-maxSkew, maxSkew).Draw(t, "size") })
		x := rapid.SliceOfN(rapid.Float64Range(-3, 3), 4, 4).Draw(t, "x")
		z := append([]float64(nil), x...)
		logJacobian := c.restore(z)
		if back, again := c.standardise(z, make([]float64, 4)); !floats.EqualApprox(back, x, 1e-9) || math.Abs(again-logJacobian) > 1e-9 {
			t.Fatalf("%v and %v came back as %v and %v", x, logJacobian, back, again)
		}
		measured := 0.0 // the map is triangular
		for i := range x {
			const h = 1e-6
			moved := append([]float64(nil), x...)
			moved[i] += h
			c.restore(moved)
			measured += math.Log((moved[i] - z[i]) / h)
		}
		if math.Abs(measured-logJacobian) > 1e-4 {
			t.Fatalf("the log Jacobian is %v, and by differences %v", logJacobian, measured)
		}
	})
}

// Each move must leave a standard normal density as it is, whatever the fit.
func TestMovesKeepTheirTarget(t *testing.T) {
	c := warped(func() float64 { return 0.4 })
	scratch := make([]float64, 4)
	moves := map[string]func(to, from []float64, rng *rand.Rand) float64{
		"jump": func(to, from []float64, rng *rand.Rand) float64 {
			c.Draw(to, rng)
			return c.logProb(from, scratch) - c.logProb(to, scratch)
		},
		"nudge": func(to, from []float64, rng *rand.Rand) float64 { return c.Nudge(to, from, scratch, 0.8, rng) },
		"walk":  func(to, from []float64, rng *rand.Rand) float64 { return c.Walk(to, from, scratch, 1, rng) },
	}
	// worst returns the largest error of a mean or variance after a few steps from exact draws.
	worst := func(move string, hastings float64) (z float64) {
		const n = 20_000
		rng, to := rand.New(rand.NewPCG(1, 2)), make([]float64, 4)
		var sums [4][2]float64
		for range n {
			from := make([]float64, 4)
			Shift(from, from, 0, 1, rng)
			for range 5 {
				if hastings*moves[move](to, from, rng)+(floats.Dot(from, from)-floats.Dot(to, to))/2 > -rng.ExpFloat64() {
					copy(from, to)
				}
			}
			for i, v := range from {
				sums[i][0], sums[i][1] = sums[i][0]+v, sums[i][1]+(v*v-1)/math.Sqrt2
			}
		}
		for _, s := range sums {
			z = max(z, math.Abs(s[0])/math.Sqrt(n), math.Abs(s[1])/math.Sqrt(n))
		}
		return z
	}
	for move := range moves {
		if right, planted := worst(move, 1), worst(move, 0.5); right > 4.5 || planted < 4.5 {
			t.Errorf("%s is %.1f standard errors off, and %.1f with half its Hastings term", move, right, planted)
		}
	}
}

// exactPoints returns n standard normal points, each passed through shape.
func exactPoints(n, dim int, shape func(u []float64)) []Point {
	rng, points := rand.New(rand.NewPCG(3, 4)), make([]Point, n)
	for i := range points {
		u := make([]float64, dim)
		Shift(u, u, 0, 1, rng)
		shape(u)
		points[i] = Point{u, 1, i % Groups}
	}
	return points
}

// A Student-t fitted to a Gaussian falls short of its mean log density by about
// 0.07, and a fit with a lead has two.
func TestFitsApproachTheTrueDensity(t *testing.T) {
	for name, c := range map[string]struct {
		dim, lead int
		shape     func(u []float64) (logJacobian float64)
	}{
		"an oblique parabola": {2, 0, func(u []float64) float64 {
			t, s := u[0], u[1]+3*u[0]*u[0]
			u[0], u[1] = 0.6*t+0.8*s, 0.8*t-0.6*s
			return 0
		}},
		"a parabola among many": {20, 2, func(u []float64) float64 { u[0] += 2 * u[1] * u[1]; return 0 }},
		"a funnel":              {20, 1, func(u []float64) float64 { floats.Scale(math.Exp(u[0]), u[1:]); return 19 * u[0] }},
		"logs of exponentials": {6, 0, func(u []float64) (logJacobian float64) {
			for i, v := range u {
				u[i] = math.Log(-math.Log(distuv.UnitNormal.Survival(v)))
				logJacobian += distuv.UnitNormal.LogProb(v) - u[i] + math.Exp(u[i])
			}
			return logJacobian
		}},
	} {
		const n = 4000
		truth := 0.0
		points := exactPoints(n, c.dim, func(u []float64) {
			truth -= (floats.Dot(u, u) + float64(c.dim)*math.Log(2*math.Pi)) / 2 / n
			truth -= c.shape(u) / n
		})
		m := Mixture{standard(c.dim).withLead(square.Identity(c.dim), c.lead)}
		for range 4 {
			m, _ = m.Refit(points).Bend(points)
		}
		if short := truth - m.meanLogProb(points); !(0 < short && short < 0.25) {
			t.Errorf("%s: the fit falls short by %.2f", name, short)
		}
	}
}

func TestAGaussianGetsNoBend(t *testing.T) {
	points := exactPoints(1000, 3, func([]float64) {})
	if m, _ := (Mixture{standard(3)}).Refit(points).Bend(points); len(m[0].Bend) > 0 {
		t.Errorf("got the bend %v", m[0].Bend)
	}
}

func TestTheLeadIsWhereTheGradientIsNotLinear(t *testing.T) {
	const dim = 30
	hidden := exactPoints(1, dim, func(u []float64) { floats.Scale(1/floats.Norm(u, 2), u) })[0].U
	for _, cubic := range []float64{0, 0.5} {
		var probes []Probe
		for _, p := range exactPoints(ProbesNeeded(dim)+1, dim, func([]float64) {})[1:] {
			g := floats.ScaleTo(make([]float64, dim), -1, p.U)
			g[0], g[1] = g[0]+0.7*p.U[1], g[1]+0.7*p.U[0] // a correlation that the fit lacks
			floats.AddScaled(g, cubic*math.Pow(floats.Dot(hidden, p.U), 2), hidden)
			probes = append(probes, Probe{p.U, g})
		}
		m, found := Mixture{standard(dim)}.WithLead(probes)
		if found != (cubic > 0) {
			t.Fatalf("with a cubic term of %v, found is %v", cubic, found)
		}
		if r := stat.Correlation(m[0].Inverse.Row(0), hidden, nil); found && (m[0].Lead.Dim != 1 || math.Abs(r) < 1-1e-9) {
			t.Errorf("the lead has %d directions, and the first a correlation of %v with the right one", m[0].Lead.Dim, r)
		}
	}
}
