package diag

import "github.com/ergodic/ergodic/internal/vec"

// Mean returns the mean of parameter i.
//
// For this and every other statistic, the circle of a periodic parameter is cut
// opposite the draws' mean direction. The mean then lies between the bounds,
// and a quantile may lie past one: 355 to 365 degrees, not 355 to 5.
func (d *Draws) Mean(i int) float64 {
	mean, _ := d.meanSD(i)
	return mean
}

// SD returns the standard deviation of parameter i. The variance divides by one
// less than [Draws.EquivalentCount].
func (d *Draws) SD(i int) float64 {
	_, sd := d.meanSD(i)
	return sd
}

func (d *Draws) meanSD(i int) (mean, sd float64) {
	d.mustHave(i)
	a := d.newAnalysis()
	defer a.release()
	return a.meanSD(i)
}

func (a *analysis) meanSD(i int) (mean, sd float64) {
	a.y = a.d.pooled(a.y, i)
	return meanSD(a.y[:len(a.y)*count(a.d.draws > 0)], a.d.rowMass())
}

// Quantile returns the value that parameter i stays under with probability p.
// It interpolates linearly, as NumPy and R do by default, and is NaN unless p
// is between 0 and 1.
func (d *Draws) Quantile(i int, p float64) float64 {
	a := d.distribution(i)
	defer a.release()
	return a.quantile(p)
}

// distribution returns an analysis that holds only the ecdf of parameter i and,
// in y, its pooled rows.
func (d *Draws) distribution(i int) *analysis {
	d.mustHave(i)
	a := d.newAnalysis()
	a.y = d.pooled(a.y, i)
	a.build(nil, a.y[:len(a.y)*count(d.draws > 0)], d.rowMass())
	return a
}

// EquivalentCount returns (Σw)²/Σw² over the draws' importance weights: the
// number of unweighted draws that they are worth, autocorrelation aside.
// Without importance weights it is [Draws.Len].
func (d *Draws) EquivalentCount() float64 {
	if !d.weighted {
		return float64(d.draws)
	}
	return vec.Sum(d.rowMass())
}
