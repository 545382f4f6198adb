package expr

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// Poisson returns the Poisson distribution.
func Poisson(mean Operand) Dist { return poisson.of(mean) }

var poisson = &law{
	name: "Poisson", args: []argument{{"mean", nonNegative}}, hi: inf, discrete: true,
	logProb: func(k Expr, a []Expr) Expr { return XLogY(k, a[0]).Sub(a[0]).Sub(logFactorial(k)) },
	numericTails: func(k float64, a []float64) (below, above float64) {
		if k < 0 {
			return 0, 1
		}
		return mathext.GammaIncRegComp(math.Floor(k)+1, a[0]), mathext.GammaIncReg(math.Floor(k)+1, a[0])
	},
	draw: func(a []float64, rng *rand.Rand) float64 { return drawPoisson(a[0], rng) },
}

func drawPoisson(mean float64, rng *rand.Rand) float64 {
	if mean == 0 || mean == inf {
		return mean
	}
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

func logFactorial(k Expr) Expr { return LogGamma(k.Add(1)) }

// Binomial returns the distribution of the number of successes in n trials
// that each have probability p. With p = Logistic(x) it is accurate for any x.
func Binomial(n, p Operand) Dist { return binomial.of(n, p) }

var binomial = &law{
	name: "Binomial", args: []argument{{"n", count}, {"p", probability}}, hi: inf, discrete: true,
	bounds: func(a []Expr) (lo, hi Expr) { return Of(0), a[0] },
	logProb: func(k Expr, a []Expr) Expr {
		n, p := a[0], a[1]
		ways := logFactorial(n).Sub(logFactorial(k)).Sub(logFactorial(n.Sub(k)))
		if p.is(engine.Logistic) {
			return ways.Add(k.Mul(p.arg())).Sub(n.Mul(LogAddExp(p.arg(), 0)))
		}
		return ways.Add(XLogY(k, p), XLogY(n.Sub(k), Of(1).Sub(p)))
	},
	numericTails: func(k float64, a []float64) (below, above float64) {
		if k = math.Floor(k); k < 0 {
			return 0, 1
		} else if k >= a[0] {
			return 1, 0
		}
		above, below = betaTails(k+1, a[0]-k, a[1])
		return below, above
	},
	draw: func(a []float64, rng *rand.Rand) float64 {
		if a[0] == 0 || a[1] == 0 || a[1] == 1 {
			return a[0] * a[1]
		}
		return distuv.Binomial{N: a[0], P: a[1], Src: rng}.Rand()
	},
}

// BernoulliLogit returns the distribution that gives 1 with probability
// Logistic(logit), and else 0.
func BernoulliLogit(logit Operand) Dist { return bernoulliLogit.of(logit) }

var bernoulliLogit = &law{
	name: "BernoulliLogit", args: []argument{{"logit", anyReal}}, hi: 1, discrete: true,
	logProb: func(k Expr, a []Expr) Expr { return LogAddExp(Of(1).Sub(k.Mul(2)).Mul(a[0]), 0).Neg() },
	tails: func(k Expr, a []Expr) (below, above Expr) {
		return Where(Of(1).Sub(k), Logistic(a[0].Neg()), 1), Where(Of(1).Sub(k), Logistic(a[0]), 0)
	},
	draw: func(a []float64, rng *rand.Rand) float64 {
		return distuv.Bernoulli{P: 1 / (1 + math.Exp(-a[0])), Src: rng}.Rand()
	},
}

// NegBinomial returns the negative binomial distribution, a Poisson whose
// variance is widened to mean + mean²/phi.
func NegBinomial(mean, phi Operand) Dist { return negBinomial.of(mean, phi) }

var negBinomial = &law{
	name: "NegBinomial", args: []argument{{"mean", nonNegative}, {"phi", scale}}, hi: inf, discrete: true,
	logProb: func(k Expr, a []Expr) Expr {
		mean, phi := a[0], a[1]
		ways := logGammaExcess(phi, k).Sub(logFactorial(k))
		return ways.Add(XLogY(k, mean)).Sub(k.Add(phi).Mul(Log1p(mean.Div(phi))))
	},
	numericTails: func(k float64, a []float64) (below, above float64) {
		if k < 0 {
			return 0, 1
		}
		return betaTails(a[1], math.Floor(k)+1, a[1]/(a[0]+a[1]))
	},
	draw: func(a []float64, rng *rand.Rand) float64 {
		return drawPoisson(a[0]*distuv.Gamma{Alpha: a[1], Beta: a[1], Src: rng}.Rand(), rng)
	},
}
