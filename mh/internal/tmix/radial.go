package tmix

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/vec"
)

// Each Radial gives this share of its weight to a Cauchy density of this
// width, so that a chain can leave tails that the fit has missed.
const (
	guardShare = 0.04
	guardWidth = 1.5
)

// Radial is a standard Student-t density with its guard.
type Radial struct {
	Dim               int
	Nu                float64
	LogCore, LogGuard float64 // the two densities at the centre, times their shares
}

// MaxNu returns the degrees of freedom given to a Gaussian target. The tails
// are then safely heavy, at a cost of about a sixth of the acceptance rate.
func MaxNu(dim int) float64 { return 3 + 1.5*float64(dim) }

func newRadial(dim int, nu float64) Radial {
	d := float64(dim)
	return Radial{dim, nu, math.Log(1-guardShare) + logPeak(nu, d), math.Log(guardShare) + logPeak(1, d) - d*math.Log(guardWidth)}
}

// logPeak returns the log density of a standard Student-t at its centre.
func logPeak(nu, dim float64) float64 {
	top, _ := math.Lgamma((nu + dim) / 2)
	bottom, _ := math.Lgamma(nu / 2)
	return top - bottom - dim/2*math.Log(nu*math.Pi)
}

// logCoreAt returns the log density, without the guard, at squared radius r2.
func (r *Radial) logCoreAt(r2 float64) float64 {
	return r.LogCore - (r.Nu+float64(r.Dim))/2*vec.LogOf(1+r2/r.Nu)
}

// logProbAt returns the log of weight times the density at squared radius r2.
func (r *Radial) logProbAt(r2, weight float64) float64 {
	core := r.logCoreAt(r2)
	guard := r.LogGuard - (1+float64(r.Dim))/2*vec.LogOf(1+r2/(guardWidth*guardWidth))
	return max(core, guard) + vec.LogOf(weight*(1+vec.ExpOf(-math.Abs(core-guard))))
}

// draw writes an independent draw to x.
func (r *Radial) draw(x []float64, rng *rand.Rand) {
	var radius float64
	if rng.Float64() < guardShare {
		radius = guardWidth / math.Abs(rng.NormFloat64())
	} else {
		radius = math.Sqrt(r.Nu / chiSquare(r.Nu, rng))
	}
	for i := range x {
		x[i] = radius * rng.NormFloat64()
	}
}

// nudge turns a point towards a fresh draw, by the angle with the given sine and
// cosine. It returns the Hastings term.
func (r *Radial) nudge(to, from []float64, sin, cos float64, rng *rand.Rand) (logRatio float64) {
	r2 := vec.Dot(from, from)
	Shift(to, from, cos, sin*math.Sqrt((r.Nu+r2)/chiSquare(r.Nu+float64(r.Dim), rng)), rng)
	return r.logCoreAt(r2) - r.logCoreAt(vec.Dot(to, to))
}

// Shift sets to to keep times from, plus normal noise of the given size.
func Shift(to, from []float64, keep, size float64, rng *rand.Rand) {
	for i, z := range from {
		to[i] = keep*z + size*rng.NormFloat64()
	}
}

// chiSquare draws a chi-square variate with nu >= 1 degrees of freedom, by
// Marsaglia and Tsang's method. gonum's allocates on each draw.
func chiSquare(nu float64, rng *rand.Rand) float64 {
	if nu < 2 {
		return chiSquare(nu+2, rng) * vec.ExpOf(-2*rng.ExpFloat64()/nu)
	}
	d := nu/2 - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		x := rng.NormFloat64()
		v := 1 + c*x
		if v <= 0 {
			continue
		}
		v = v * v * v
		if u := rng.Float64(); u < 1-0.0331*x*x*x*x || vec.LogOf(u) < x*x/2+d*(1-v+vec.LogOf(v)) {
			return 2 * d * v
		}
	}
}
