package expr

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// Normal returns the normal distribution with standard deviation sigma.
func Normal(mu, sigma Operand) Dist { return normal.of(mu, sigma) }

var normal = &law{
	name: "Normal", args: []argument{{"mu", anyReal}, {"sigma", scale}}, lo: -inf, hi: inf,
	logProb: normalLogProb,
	tails:   normalTails,
	draw:    func(a []float64, rng *rand.Rand) float64 { return a[0] + a[1]*rng.NormFloat64() },
}

func normalLogProb(x Expr, a []Expr) Expr {
	mu, sigma := a[0], a[1]
	squared := Square(standard(x, mu, sigma))
	if sigma.is(engine.Sqrt) { // the root is not needed
		squared = Square(x.Sub(mu)).Div(sigma.arg())
	}
	return squared.Mul(-0.5).Sub(Log(sigma).Add(0.5 * math.Log(2*math.Pi)))
}

func normalTails(x Expr, a []Expr) (below, above Expr) {
	z := standard(x, a[0], a[1]).Div(math.Sqrt2)
	return Erfc(z.Neg()).Mul(0.5), Erfc(z).Mul(0.5)
}

// standard returns (x - mu) / sigma. It is constant at a constant centre, so
// that a distribution cut there costs nothing to normalise.
func standard(x, mu, sigma Expr) Expr {
	if x = x.Sub(mu); x.node.Is(0) && sigma.Len() == 0 {
		return x
	}
	return x.Div(sigma)
}

// LogNormal returns the distribution of exp(y), where y is Normal(mu, sigma).
func LogNormal(mu, sigma Operand) Dist { return logNormal.of(mu, sigma) }

var logNormal = &law{
	name: "LogNormal", args: normal.args, hi: inf,
	logProb: func(x Expr, a []Expr) Expr {
		return guard(normalLogProb(Log(x), a).Sub(Log(x)), x.Sub(math.SmallestNonzeroFloat64), -inf)
	},
	tails: func(x Expr, a []Expr) (below, above Expr) { return normalTails(Log(x), a) },
	draw:  func(a []float64, rng *rand.Rand) float64 { return math.Exp(normal.draw(a, rng)) },
}

// StudentT returns Student's t distribution with nu degrees of freedom, centre
// mu and scale sigma.
func StudentT(nu, mu, sigma Operand) Dist { return studentT.of(nu, mu, sigma) }

var studentT = &law{
	name: "StudentT", args: []argument{{"nu", scale}, {"mu", anyReal}, {"sigma", scale}}, lo: -inf, hi: inf,
	logProb: func(x Expr, a []Expr) Expr {
		nu, power := a[0], a[0].Add(1).Mul(0.5)
		norm := logGammaExcess(nu.Mul(0.5), Of(0.5)).Sub(0.5 * math.Log(2*math.Pi)).Sub(Log(a[2]))
		return norm.Sub(power.Mul(Log1p(Square(standard(x, a[1], a[2])).Div(nu))))
	},
	tails: func(x Expr, a []Expr) (below, above Expr) {
		z := standard(x, a[1], a[2])
		return studentTail(z.Neg(), a[0]), studentTail(z, a[0])
	},
	draw: func(a []float64, rng *rand.Rand) float64 {
		return distuv.StudentsT{Nu: a[0], Mu: a[1], Sigma: a[2], Src: rng}.Rand()
	},
}

// logGammaExcess returns log(Γ(x+k) / (Γ(x) x^k)), which tends to 0 for large x.
// There the log-gammas would cancel to noise in which a chain can stick, so
// Stirling's series takes over.
func logGammaExcess(x, k Expr) Expr {
	const large = 1e4
	series := func(x Expr) Expr {
		raised := x.Add(k)
		return raised.Sub(0.5).Mul(Log1p(k.Div(x))).Sub(k.Div(x.Mul(12)).Div(raised))
	}
	low := Min(x, large)
	direct := LogGamma(low.Add(k)).Sub(LogGamma(low)).Sub(k.Mul(Log(low)))
	return direct.Add(series(Max(x, large)).Sub(series(Of(large))))
}

var studentTail = numeric([]argument{{"nu", scale}}, func(z float64, a []float64) float64 {
	return distuv.StudentsT{Nu: a[0], Sigma: 1}.Survival(z)
})

// Cauchy returns the Cauchy or Breit-Wigner distribution with centre mu and
// half width sigma.
func Cauchy(mu, sigma Operand) Dist { return cauchy.of(mu, sigma) }

var cauchy = &law{
	name: "Cauchy", args: normal.args, lo: -inf, hi: inf,
	logProb: func(x Expr, a []Expr) Expr {
		return Log(Square(standard(x, a[0], a[1])).Add(1)).Add(Log(a[1].Mul(math.Pi))).Neg()
	},
	tails: func(x Expr, a []Expr) (below, above Expr) {
		angle := Atan(standard(x, a[0], a[1])).Div(math.Pi)
		return angle.Add(0.5), Of(0.5).Sub(angle)
	},
	draw: func(a []float64, rng *rand.Rand) float64 { return a[0] + a[1]*math.Tan(math.Pi*(rng.Float64()-0.5)) },
}

// Exponential returns the exponential distribution with mean 1/rate.
func Exponential(rate Operand) Dist { return exponential.of(rate) }

var exponential = &law{
	name: "Exponential", args: []argument{{"rate", scale}}, hi: inf,
	logProb: func(x Expr, a []Expr) Expr { return Log(a[0]).Sub(a[0].Mul(x)) },
	tails: func(x Expr, a []Expr) (below, above Expr) {
		if x.node.Is(0) {
			return x, Of(1)
		}
		exponent := a[0].Mul(x).Neg()
		return Expm1(exponent).Neg(), Exp(exponent)
	},
	draw: func(a []float64, rng *rand.Rand) float64 { return rng.ExpFloat64() / a[0] },
}

// Gamma returns the gamma distribution with mean shape/rate.
func Gamma(shape, rate Operand) Dist { return gamma.of(shape, rate) }

var gamma = &law{
	name: "Gamma", args: []argument{{"shape", positive}, {"rate", scale}}, hi: inf,
	logProb: func(x Expr, a []Expr) Expr {
		return a[0].Mul(Log(a[1])).Sub(LogGamma(a[0])).Add(logPower(x, a[0].Sub(1))).Sub(a[1].Mul(x))
	},
	numericTails: func(x float64, a []float64) (below, above float64) {
		return mathext.GammaIncReg(a[0], max(a[1]*x, 0)), mathext.GammaIncRegComp(a[0], max(a[1]*x, 0))
	},
	draw: func(a []float64, rng *rand.Rand) float64 {
		return distuv.Gamma{Alpha: a[0], Beta: a[1], Src: rng}.Rand()
	},
}

// logPower returns the log of x to a power. The log of data is taken only once.
func logPower(x, power Expr) Expr {
	if x.isConst() && x.Len() > 0 {
		if place, _ := x.find(positive.allows); place == "" {
			return power.Mul(Log(x))
		}
	}
	return XLogY(power, x)
}

// Beta returns the beta distribution with mean alpha/(alpha+beta).
func Beta(alpha, beta Operand) Dist { return betaLaw.of(alpha, beta) }

var betaLaw = &law{
	name: "Beta", args: []argument{{"alpha", positive}, {"beta", positive}}, hi: 1,
	logProb: func(x Expr, a []Expr) Expr {
		norm := LogGamma(a[0].Add(a[1])).Sub(LogGamma(a[0])).Sub(LogGamma(a[1]))
		return norm.Add(logPower(x, a[0].Sub(1)), logPower(Of(1).Sub(x), a[1].Sub(1)))
	},
	numericTails: func(x float64, a []float64) (below, above float64) { return betaTails(a[0], a[1], x) },
	draw: func(a []float64, rng *rand.Rand) float64 {
		return distuv.Beta{Alpha: a[0], Beta: a[1], Src: rng}.Rand()
	},
}

func betaTails(alpha, beta, x float64) (below, above float64) {
	x = min(max(x, 0), 1)
	return mathext.RegIncBeta(alpha, beta, x), mathext.RegIncBeta(beta, alpha, 1-x)
}

// Uniform returns the uniform distribution from lo to hi.
func Uniform(lo, hi Operand) Dist {
	d := uniform.of(lo, hi)
	if place, _ := d.args[1].Sub(d.args[0]).find(positive.allows); place != "" && d.Err() == nil {
		d.shape = failf("%v: the width%s, but must be positive", d, place)
	}
	return d
}

var uniform = &law{
	name: "Uniform", args: []argument{{"lo", anyReal}, {"hi", anyReal}}, lo: -inf, hi: inf,
	bounds:  func(a []Expr) (lo, hi Expr) { return a[0], a[1] },
	logProb: func(_ Expr, a []Expr) Expr { return Log(a[1].Sub(a[0])).Neg() },
	tails: func(x Expr, a []Expr) (below, above Expr) {
		width := a[1].Sub(a[0])
		return x.Sub(a[0]).Div(width), a[1].Sub(x).Div(width)
	},
	draw: func(a []float64, rng *rand.Rand) float64 { return a[0] + (a[1]-a[0])*rng.Float64() },
}
