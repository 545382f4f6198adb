package zoo

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Gaussian returns the standard normal law in dim dimensions.
func Gaussian(dim int) Law { return Product(Repeat(Normal, dim)...) }

// Blob returns a round Gaussian law whose first parameter is centred on at.
func Blob(dim int, at, sd float64) Law {
	centre := make([]float64, dim)
	centre[0] = at
	return Gaussian(dim).Scaled(centre, slices.Repeat([]float64{sd}, dim))
}

// Plain returns small targets that every method must get right.
func Plain() []Law {
	rng := rand.New(rand.NewPCG(1, 1))
	return []Law{
		Gaussian(3).Correlated(5, rng).Named("correlated"),
		Declared(Gamma(3), Uniform, Normal).Named("declared bounds"),
		Product(HalfNormal, Gumbel).Named("edge and skew"),
		Gaussian(2).Bent(0, 1, 0.5).Named("gently curved"),
	}
}

// Hard returns targets that are nothing like a standard Gaussian, which the
// default method must get right with or without a gradient.
func Hard() []Law {
	rng := rand.New(rand.NewPCG(2, 2))
	return []Law{
		Gaussian(3).Correlated(10, rng).Scaled([]float64{3e-10, 5, -2e10}, []float64{1e-10, 1, 1e10}).Named("twenty orders of magnitude"),
		Gaussian(2).Correlated(30, rng).Scaled([]float64{1e6, -3e4}, []float64{1e-3, 10}).Named("far from the start"),
		Gaussian(30).Correlated(300, rng).Named("30 correlated"),
		Product(Repeat(Uniform, 5)...).Named("cube"),
		Product(Repeat(Uniform, 2)...).Correlated(20, rng).Named("thin oblique box"),
		Product(Gamma(1), HalfNormal, Normal).Scaled([]float64{0, 0, 40}, []float64{1e-3, 1e4, 1}).Named("mode on an edge"),
		Declared(Gamma(0.5), HalfNormal, Uniform).Named("pole on a bound"),
		Product(StudentT(1)).Named("Cauchy"),
		Product(Repeat(StudentT(1), 5)...).Named("five Cauchys"),
		MultiT(10, 3).Correlated(10, rng).Named("heavy tails"),
		Product(Repeat(Laplace, 8)...).Named("kinks"),
		Gaussian(2).Bent(0, 1, 7).Named("Rosenbrock"),
		Gaussian(6).Bent(0, 1, 2).Correlated(10, rng).Named("curved in 6"),
		Gaussian(4).Funnel(0.75).Named("funnel"),
		Mix([]float64{0.25, 0.75}, Blob(2, -3, 0.2), Blob(2, 3, 0.5)).Named("two modes"),
	}
}

// Random returns a target of 1 to 100 dimensions with random scales,
// correlations, skew, tails, edges, curvature, funnels or modes.
func Random(rng *rand.Rand) Law {
	logUniform := func(lo, hi float64) float64 { return lo * math.Pow(hi/lo, rng.Float64()) }
	dim := int(logUniform(1, 101))
	// someOf makes a random share of the parameters special and the rest normal.
	someOf := func(special func() Scalar) []Scalar {
		parts, share := Repeat(Normal, dim), rng.Float64()
		for i := range parts {
			if i == 0 || rng.Float64() < share {
				parts[i] = special()
			}
		}
		return parts
	}
	edge := func() Scalar { return []Scalar{Uniform, HalfNormal, Gamma(1), Gamma(2)}[rng.IntN(4)] }
	var l Law
	correlate, shift := rng.IntN(2) == 0, true
	switch rng.IntN(9) {
	case 0:
		l, correlate = Gaussian(dim).Named("Gaussian"), true
	case 1:
		l = Product(someOf(func() Scalar { return []Scalar{Gumbel, Laplace}[rng.IntN(2)] })...).Named("skew and kinks")
	case 2:
		l = Product(someOf(func() Scalar { return StudentT(logUniform(2, 20)) })...).Named("heavy tails")
		if rng.IntN(2) == 0 {
			l = MultiT(dim, logUniform(2, 20)).Named("heavy tails")
		}
	case 3:
		l, correlate = Declared(someOf(edge)...).Named("declared bounds"), false
	case 4: // the origin stays inside the support, so that a start can be found
		l = Product(someOf(edge)...).Scaled(slices.Repeat([]float64{-0.4}, dim), slices.Repeat([]float64{1}, dim))
		l.Name, correlate, shift = "undeclared edges", correlate && dim <= 10, false
	case 5:
		l = Gaussian(max(dim, 2)).Named("curved")
		for i := 0; i == 0 || i+1 < min(l.Dim, 6) && rng.IntN(3) == 0; i += 2 {
			l = l.Ridge(i, i+1, logUniform(0.2, 5), []Curve{Parabola, Exponential, Hyperbola, Wave}[rng.IntN(4)])
		}
	case 6:
		l = Gaussian(max(dim, 2)).Named("funnel")
		l = l.FunnelOf(min(l.Dim-1, 1+rng.IntN(2*l.Dim)), logUniform(0.1, 0.7))
	case 7:
		return randomModes(dim, rng)
	case 8:
		l, correlate = randomGroups(max(dim-2, 3), rng).Named("centred groups"), false
	}
	if correlate {
		l = l.Correlated(logUniform(2, 1000), rng)
	}
	centre, scale, decades := make([]float64, l.Dim), make([]float64, l.Dim), logUniform(0.3, 8)
	for i := range scale {
		if scale[i] = math.Pow(10, decades*(2*rng.Float64()-1)); shift {
			centre[i] = scale[i] * logUniform(0.1, 100) * rng.NormFloat64()
		}
	}
	return l.Scaled(centre, scale)
}

// randomModes returns two to four Gaussian modes whose centres lie among the default starts.
func randomModes(dim int, rng *rand.Rand) Law {
	n := 2 + rng.IntN(3)
	weights, modes, total := make([]float64, n), make([]Law, n), 0.0
	width := 0.05 + 0.45*rng.Float64()
	for k := range modes {
		centre, scale := make([]float64, dim), make([]float64, dim)
		for i := range centre {
			centre[i], scale[i] = 4*rng.Float64()-2, width*math.Exp(0.2*rng.NormFloat64())
		}
		weights[k], modes[k] = 0.2+rng.Float64(), Gaussian(dim).Scaled(centre, scale)
		total += weights[k]
	}
	for k := range weights {
		weights[k] /= total
	}
	return Mix(weights, modes...).Named("several modes")
}
