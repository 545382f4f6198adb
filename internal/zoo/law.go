// Package zoo has densities that can be drawn from exactly, against which the
// samplers are tested and calibrated.
package zoo

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
)

// A Density returns a log density, normalised unless its Law says otherwise, and
// fills in its gradient unless grad is nil. It may have scratch state.
type Density func(grad, x []float64) float64

// Law is a distribution with a density and an exact sampler.
type Law struct {
	Name string
	Dim  int
	New  func() Density
	Draw func(dst []float64, rng *rand.Rand)
	// Wild says that the tails are too heavy for the errors of means and
	// standard deviations to be estimated, so only quantiles are compared.
	Wild bool
	// Bounds, if not nil, has each parameter's range, to be declared to the sampler.
	Bounds [][2]float64
}

// Named returns l with another name.
func (l Law) Named(name string) Law {
	l.Name = name
	return l
}

// Scalar is a law on the line.
type Scalar struct {
	LogProb func(x float64) (logp, slope float64)
	Draw    func(rng *rand.Rand) float64
	Lo, Hi  float64 // of the support; equal if it is the whole line
	Wild    bool
}

var minusInf = math.Inf(-1)

// Normal is the standard normal law.
var Normal = Scalar{
	LogProb: func(x float64) (float64, float64) { return -x*x/2 - 0.9189385332046728, -x },
	Draw:    (*rand.Rand).NormFloat64,
}

// Uniform is flat on (0, 1).
var Uniform = Scalar{LogProb: func(float64) (float64, float64) { return 0, 0 }, Draw: (*rand.Rand).Float64, Hi: 1}

// HalfNormal has its mode on its edge.
var HalfNormal = Scalar{
	LogProb: func(x float64) (float64, float64) { return -x*x/2 - 0.9189385332046728 + math.Ln2, -x },
	Draw:    func(rng *rand.Rand) float64 { return math.Abs(rng.NormFloat64()) },
	Hi:      math.Inf(1),
}

// Laplace has a kink at its mode.
var Laplace = Scalar{
	LogProb: func(x float64) (float64, float64) { return -math.Abs(x) - math.Ln2, -math.Copysign(1, x) },
	Draw:    func(rng *rand.Rand) float64 { return rng.ExpFloat64() - rng.ExpFloat64() },
}

// Gumbel is skewed, with one very steep side.
var Gumbel = Scalar{
	LogProb: func(x float64) (float64, float64) { e := math.Exp(-x); return -x - e, e - 1 },
	Draw:    func(rng *rand.Rand) float64 { return -math.Log(rng.ExpFloat64()) },
}

// Gamma returns the gamma law with unit rate.
func Gamma(shape float64) Scalar {
	norm, _ := math.Lgamma(shape)
	return Scalar{
		LogProb: func(x float64) (float64, float64) { return (shape-1)*math.Log(x) - x - norm, (shape-1)/x - 1 },
		Draw:    func(rng *rand.Rand) float64 { return distuv.Gamma{Alpha: shape, Beta: 1, Src: rng}.Rand() },
		Hi:      math.Inf(1),
	}
}

// StudentT returns Student's t law.
func StudentT(nu float64) Scalar {
	norm := distuv.StudentsT{Sigma: 1, Nu: nu}.LogProb(0)
	return Scalar{
		LogProb: func(x float64) (float64, float64) {
			return norm - (nu+1)/2*math.Log1p(x*x/nu), -(nu + 1) * x / (nu + x*x)
		},
		Draw: func(rng *rand.Rand) float64 { return distuv.StudentsT{Sigma: 1, Nu: nu, Src: rng}.Rand() },
		Wild: nu <= 8,
	}
}

// Product returns the law of independent parameters. Its edges show as -Inf alone.
func Product(parts ...Scalar) Law {
	density := func(grad, x []float64) (sum float64) {
		for i := range parts {
			part := &parts[i]
			if part.Lo != part.Hi && !(part.Lo < x[i] && x[i] < part.Hi) {
				return minusInf
			}
			logp, slope := part.LogProb(x[i])
			if sum += logp; grad != nil {
				grad[i] = slope
			}
		}
		return sum
	}
	return Law{
		Dim: len(parts), New: func() Density { return density },
		Wild: slices.ContainsFunc(parts, func(s Scalar) bool { return s.Wild }),
		Draw: func(dst []float64, rng *rand.Rand) {
			for i, part := range parts {
				dst[i] = part.Draw(rng)
			}
		},
	}
}

// Declared is Product with the edges declared as bounds.
func Declared(parts ...Scalar) Law {
	l := Product(parts...)
	for _, part := range parts {
		if part.Lo == part.Hi {
			part.Lo, part.Hi = minusInf, -minusInf
		}
		l.Bounds = append(l.Bounds, [2]float64{part.Lo, part.Hi})
	}
	return l
}

// Repeat returns n copies of s.
func Repeat(s Scalar, n int) []Scalar { return slices.Repeat([]Scalar{s}, n) }

// MultiT returns the spherical Student-t law.
func MultiT(dim int, nu float64) Law {
	d := float64(dim)
	top, _ := math.Lgamma((nu + d) / 2)
	bottom, _ := math.Lgamma(nu / 2)
	norm := top - bottom - d/2*math.Log(nu*math.Pi)
	density := func(grad, x []float64) float64 {
		r2 := vec.Dot(x, x)
		if grad != nil {
			vec.Scale(grad, -(nu+d)/(nu+r2), x)
		}
		return norm - (nu+d)/2*math.Log1p(r2/nu)
	}
	return Law{Dim: dim, New: func() Density { return density }, Wild: nu <= 8, Draw: func(dst []float64, rng *rand.Rand) {
		radius := math.Sqrt(nu / distuv.ChiSquared{K: nu, Src: rng}.Rand())
		for i := range dst {
			dst[i] = radius * rng.NormFloat64()
		}
	}}
}

// transformed returns the law of forward(z), for z from l. inverse sets z and
// returns the log of the Jacobian dz/dx; pull turns a gradient by z into one by x.
func (l Law) transformed(forward func(x []float64), inverse func(z, x []float64) float64, pull func(gx, gz, z, x []float64)) Law {
	base := l
	l.New = func() Density {
		density, z, gz := base.New(), cacheline.Floats(l.Dim), cacheline.Floats(l.Dim)
		return func(grad, x []float64) float64 {
			logJacobian := inverse(z, x)
			if grad == nil {
				return density(nil, z) + logJacobian
			}
			logp := density(gz, z)
			pull(grad, gz, z, x)
			return logp + logJacobian
		}
	}
	l.Draw = func(dst []float64, rng *rand.Rand) { base.Draw(dst, rng); forward(dst) }
	l.Bounds = nil
	return l
}

// Scaled returns the law of centre + scale x, element by element. Scales are positive.
func (l Law) Scaled(centre, scale []float64) Law {
	logJacobian := -vec.SumLog(scale)
	scaled := l.transformed(
		func(x []float64) { floats.Mul(x, scale); floats.Add(x, centre) },
		func(z, x []float64) float64 { floats.Div(floats.SubTo(z, x, centre), scale); return logJacobian },
		func(gx, gz, _, _ []float64) { floats.DivTo(gx, gz, scale) })
	for i, b := range l.Bounds {
		scaled.Bounds = append(scaled.Bounds, [2]float64{centre[i] + scale[i]*b[0], centre[i] + scale[i]*b[1]})
	}
	return scaled
}

// Correlated returns the law of A x for a random A whose singular values run
// from 1 down to 1/condition.
func (l Law) Correlated(condition float64, rng *rand.Rand) Law {
	n := l.Dim
	noise := make([]float64, n*n)
	for i := range noise {
		noise[i] = rng.NormFloat64()
	}
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(mat.NewDense(n, n, noise))
	qr.QTo(&q)
	a, inverse, logJacobian := make([]float64, n*n), make([]float64, n*n), 0.0
	for j := range n {
		width := math.Pow(condition, -float64(j)/float64(max(n-1, 1)))
		logJacobian -= math.Log(width)
		for i := range n {
			a[i*n+j], inverse[j*n+i] = q.At(i, j)*width, q.At(i, j)/width
		}
	}
	return l.linear(a, inverse, logJacobian)
}

// Sheared returns the law with random multiples, of about the given size, of
// all earlier parameters added to each.
func (l Law) Sheared(size float64, rng *rand.Rand) Law {
	a := mat.NewDense(l.Dim, l.Dim, nil)
	for i := range l.Dim {
		for j := range i {
			a.Set(i, j, size*rng.NormFloat64())
		}
		a.Set(i, i, 1)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(a); err != nil {
		panic(err)
	}
	return l.linear(a.RawMatrix().Data, inverse.RawMatrix().Data, 0)
}

func (l Law) linear(a, inverse []float64, logJacobian float64) Law {
	return l.transformed(
		func(x []float64) { vec.MatVec(x, a, slices.Clone(x)) },
		func(z, x []float64) float64 { vec.MatVec(z, inverse, x); return logJacobian },
		func(gx, gz, _, _ []float64) { vec.MatTVec(gx, inverse, gz) })
}

// Bent returns the law with bend (x[i]^2 - 1) added to x[j]: a curved ridge.
func (l Law) Bent(i, j int, bend float64) Law { return l.Ridge(i, j, bend, Parabola) }

// A Curve returns the height of a ridge at x, and its slope.
type Curve func(x float64) (y, slope float64)

// Parabola is the ridge of Rosenbrock's function.
func Parabola(x float64) (y, slope float64) { return x*x - 1, 2 * x }

// Exponential is a ridge like that between an amplitude and a decay rate.
func Exponential(x float64) (y, slope float64) { y = 4 * math.Exp(x/2); return y - 4, y / 2 }

// Hyperbola is a ridge with straight arms.
func Hyperbola(x float64) (y, slope float64) { y = math.Hypot(1, 2*x); return 1.5 * y, 6 * x / y }

// Wave is a ridge that bends both ways.
func Wave(x float64) (y, slope float64) { return 2 * math.Sin(1.5*x), 3 * math.Cos(1.5*x) }

// Ridge returns the law with bend times the curve at x[i] added to x[j].
func (l Law) Ridge(i, j int, bend float64, curve Curve) Law {
	return l.transformed(
		func(x []float64) { y, _ := curve(x[i]); x[j] += bend * y },
		func(z, x []float64) float64 { y, _ := curve(x[i]); copy(z, x); z[j] -= bend * y; return 0 },
		func(gx, gz, _, x []float64) { _, slope := curve(x[i]); copy(gx, gz); gx[i] -= bend * slope * gz[j] })
}

// Funnel returns the law with every later parameter multiplied by exp(rate x[0]).
func (l Law) Funnel(rate float64) Law { return l.FunnelOf(l.Dim-1, rate) }

// FunnelOf returns the law with x[1] to x[n] multiplied by exp(rate x[0]).
func (l Law) FunnelOf(n int, rate float64) Law {
	l.Wild = l.Wild || rate > 0.5
	return l.transformed(
		func(x []float64) { floats.Scale(math.Exp(rate*x[0]), x[1:1+n]) },
		func(z, x []float64) float64 {
			copy(z, x)
			floats.Scale(math.Exp(-rate*x[0]), z[1:1+n])
			return -float64(n) * rate * x[0]
		},
		func(gx, gz, z, x []float64) {
			copy(gx, gz)
			gx[0] -= rate * (float64(n) + floats.Dot(gz[1:1+n], z[1:1+n]))
			floats.Scale(math.Exp(-rate*x[0]), gx[1:1+n])
		})
}

// Mix returns the mixture of laws with the given weights, which sum to one.
func Mix(weights []float64, laws ...Law) Law {
	dim := laws[0].Dim
	return Law{
		Dim: dim, Wild: slices.ContainsFunc(laws, func(l Law) bool { return l.Wild }),
		New: func() Density {
			parts, part := make([]Density, len(laws)), cacheline.Floats(dim)
			for k, l := range laws {
				parts[k] = l.New()
			}
			return func(grad, x []float64) float64 {
				total := minusInf
				for k, density := range parts {
					logp := density(part, x) + math.Log(weights[k])
					if !(logp > minusInf) {
						continue
					}
					total = max(total, logp) + math.Log1p(math.Exp(-math.Abs(total-logp)))
					for i := range grad {
						grad[i] += math.Exp(logp-total) * (part[i] - grad[i])
					}
				}
				return total
			}
		},
		Draw: func(dst []float64, rng *rand.Rand) {
			laws[int(distuv.NewCategorical(weights, rng).Rand())].Draw(dst, rng)
		},
	}
}
