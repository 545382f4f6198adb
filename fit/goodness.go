package fit

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// test sets the p-value of the fit at e's state. A deviance follows the
// chi-square law only where the expected counts are large. Where that law would
// be off, a gamma law with the deviance's own mean and variance takes its place.
func (r *Result) test(e *evaluator) {
	if r.PValue = math.NaN(); r.NDF <= 0 || math.IsNaN(r.ChiSquare) {
		return
	}
	var counts devianceLaw
	for _, t := range e.terms {
		switch t := t.(type) {
		case *observation:
			if t.is("Poisson") {
				counts.addPoisson(t.means(e))
			}
		case *dataset:
			switch f := t.family.(type) {
			case *poisson:
				counts.addPoisson(t.expected(e))
			case *binomial:
				counts.addBinomial(f.total, t.expected(e))
			}
		}
	}
	ndf := float64(r.NDF)
	mean := ndf + counts.mean - counts.points
	if !(math.Abs(mean-ndf) > 0.25*math.Sqrt(2*ndf)) {
		r.PValue = distuv.ChiSquared{K: ndf}.Survival(r.ChiSquare)
		return
	}
	if mean < 1 {
		r.Notes = append(r.Notes, "the expected counts are too small for the deviance to test the fit")
		return
	}
	others := float64(e.points()) - counts.points
	rate := (counts.mean + others) / (counts.variance + 2*others)
	r.PValue = distuv.Gamma{Alpha: mean * rate, Beta: rate}.Survival(r.ChiSquare)
	r.Notes = append(r.Notes, fmt.Sprintf("with counts this small a true model has a deviance of %.1f ± %.1f, and p allows for that", mean, math.Sqrt(mean/rate)))
}

// A devianceLaw sums the moments of the deviances of counts.
type devianceLaw struct{ points, mean, variance float64 }

// manyCounts is the expected count from which a series gives the moments.
const manyCounts = 10

func (l *devianceLaw) addPoisson(means []float64) {
	for _, mu := range means {
		if mu >= manyCounts {
			l.addLarge(1 / mu)
			continue
		}
		logMu := math.Log(mu)
		l.addSmall(math.Exp(-mu), 2*mu, func(k int) (ratio, deviance float64) {
			return mu / float64(k), 2 * (mu + float64(k)*(smallLogs[k]-logMu-1))
		})
	}
}

func (l *devianceLaw) addBinomial(totals, probs []float64) {
	for i, n := range totals {
		p := min(probs[i], 1-probs[i])
		if mu, q := n*p, 1-p; mu >= manyCounts {
			l.addLarge((1 - p*q) / (mu * q))
		} else if n > 0 {
			logMu, logNone := math.Log(mu), n*math.Log1p(-p)
			l.addSmall(math.Exp(logNone), -2*logNone, func(k int) (ratio, deviance float64) {
				rest := n - float64(k)
				return (rest + 1) / float64(k) * p / q, 2 * (float64(k)*(smallLogs[k]-logMu) + xLogY(rest, rest/(n*q)))
			})
		}
	}
}

// addLarge adds a count by Bartlett's correction; for a Poisson count, inverse is
// 1 over its mean.
func (l *devianceLaw) addLarge(inverse float64) {
	mean := 1 + inverse/6
	l.points, l.mean, l.variance = l.points+1, l.mean+mean, l.variance+2*mean*mean
}

// addSmall adds a count by a sum over its values, from the probability and the
// deviance of 0. next gives those of k, the first as a ratio to that of k-1.
func (l *devianceLaw) addSmall(prob, deviance float64, next func(k int) (ratio, deviance float64)) {
	mean, square, left := prob*deviance, prob*deviance*deviance, 1-prob
	for k := 1; k < len(smallLogs) && left > 1e-7; k++ {
		ratio, deviance := next(k)
		prob *= ratio
		mean, square, left = mean+prob*deviance, square+prob*deviance*deviance, left-prob
	}
	l.points, l.mean, l.variance = l.points+1, l.mean+mean, l.variance+square-mean*mean
}

var smallLogs = func() (logs [4 * manyCounts]float64) {
	for k := range logs {
		logs[k] = math.Log(float64(k))
	}
	return logs
}()
