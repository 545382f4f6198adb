package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/stat/distuv"
)

// Binning says how a curve gives the expected count of a bin.
type Binning int

const (
	// Integrated takes the integral over the bin of a curve in counts per unit
	// of x. It is exact however wide the bins are.
	Integrated Binning = iota
	// PerUnit takes a curve in counts per unit of x at the bin's centre, times
	// the bin's width.
	PerUnit
	// PerBin takes a curve in counts per bin at the bin's centre.
	PerBin
)

// leastVariance keeps the weight of a point with no expected scatter finite.
const leastVariance = 1e-9

// Poisson adds a histogram whose counts follow Poisson laws around a curve.
func (m *Model) Poisson(h Histogram, c *Curve, how Binning) {
	d, err := m.poisson(h, c, how)
	m.add("Poisson", d, err)
}

func (m *Model) poisson(h Histogram, c *Curve, how Binning) (*dataset, error) {
	err := cmp.Or(checkEdges(h.Edges), checkLength("Counts", h.Counts, len(h.Edges)-1), checkCounts("Counts", h.Counts))
	if err != nil {
		return nil, err
	}
	d, err := m.newDataset(c, h.Centres(), nil)
	if err != nil {
		return nil, err
	}
	switch how {
	case Integrated:
		d.edges = slices.Clone(h.Edges)
	case PerUnit:
		d.widths = make([]float64, d.n)
		vec.AxpyTo(d.widths, -1, h.Edges[:d.n], h.Edges[1:])
	case PerBin:
	default:
		return nil, errorf(ErrModel, "Binning %d is none of Integrated, PerUnit and PerBin", how)
	}
	return d.with(&poisson{slices.Clone(h.Counts)}), nil
}

// poisson is the family of counts.
type poisson struct {
	counts []float64
}

func (p *poisson) values() []float64 { return p.counts }

func (p *poisson) best(i int) float64 {
	n := p.counts[i]
	return xLogY(n, n) - n - logFactorial(n)
}

// deviance is that of Baker and Cousins. It takes logs of ratios, which keeps
// its precision at high counts.
func (p *poisson) deviance(mu []float64, first int) float64 {
	counts, excess := p.counts[first:first+len(mu)], 0.0
	for i, n := range counts {
		excess += mu[i] - n
		if n > 0 {
			mu[i] /= n
		} else if mu[i] < 0 {
			return math.NaN()
		}
	}
	if math.IsInf(excess, 1) {
		return excess
	}
	return 2 * (excess - vec.DotLog(counts, mu))
}

func (p *poisson) standardise(scale, residual, mu []float64, first int) {
	for i, n := range p.counts[first : first+len(mu)] {
		scale[i], residual[i] = standardiseCount(n, mu[i], mu[i], n > 0)
	}
}

// standardiseCount returns the scale and Pearson residual of a count. The
// variance may vanish, unless the count shows that it is positive.
func standardiseCount(n, mean, variance float64, positive bool) (scale, residual float64) {
	if !positive && variance < leastVariance {
		scale = 1 / math.Sqrt(leastVariance)
		return scale, math.Copysign(1/scale, n-0.5)
	}
	scale = 1 / math.Sqrt(variance)
	return scale, (n - mean) * scale
}

func (p *poisson) logLikelihood(mu expr.Expr) expr.Expr { return expr.Poisson(mu).LogProb(p.counts) }

func (p *poisson) draw(mu []float64, rng *rand.Rand) family {
	for i, mean := range mu {
		mu[i] = distuv.Poisson{Lambda: mean, Src: rng}.Rand()
	}
	return &poisson{mu}
}

// xLogY returns x ln y, which is 0 wherever x is.
func xLogY(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x * math.Log(y)
}
