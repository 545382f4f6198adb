package zoo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
)

// Statistics names the figures by which a parameter's draws are scored.
var Statistics = [4]string{"mean", "sd", "5% quantile", "95% quantile"}

// Reference holds the right values of one parameter's Statistics. A NaN value
// is not scored.
type Reference struct {
	Value [4]float64
	Error [2]float64 // of the mean and the sd
	Count float64    // of the independent draws behind the quantiles; 0 if they are exact
}

// Reference returns the statistics of every parameter from n exact draws.
func (l Law) Reference(n int, rng *rand.Rand) []Reference {
	refs := make([]Reference, l.Dim)
	root := math.Sqrt(float64(n))
	for i, x := range l.Exact(n, rng) {
		mean, sd := stat.MeanStdDev(x, nil)
		errs := [2]float64{sd / root, sd * math.Sqrt(stat.ExKurtosis(x, nil)+2) / 2 / root}
		if l.Wild {
			mean, sd = math.NaN(), math.NaN()
		}
		slices.Sort(x)
		refs[i] = Reference{[4]float64{mean, sd, x[n/20], x[n-1-n/20]}, errs, float64(n)}
	}
	return refs
}

// Scores collects errors in units of their Monte Carlo standard errors.
type Scores struct {
	Z     []float64
	Worst float64 // the largest |z|; +Inf for one that is NaN
	Where string  // what gave it
}

// Add scores parameter i of the draws.
func (s *Scores) Add(d *diag.Draws, i int, ref Reference) {
	values := [4]float64{d.Mean(i), d.SD(i), d.Quantile(i, 0.05), d.Quantile(i, 0.95)}
	scores := [4]float64{
		(values[0] - ref.Value[0]) / math.Hypot(d.MCSE(i), ref.Error[0]),
		(values[1] - ref.Value[1]) / math.Hypot(d.SDMCSE(i), ref.Error[1]),
		quantileScore(d, i, 0.05, ref.Value[2], ref.Count),
		quantileScore(d, i, 0.95, ref.Value[3], ref.Count),
	}
	for j, want := range ref.Value {
		if math.IsNaN(want) {
			continue
		}
		z := scores[j]
		if math.IsNaN(z) {
			z = math.Inf(1)
		}
		if s.Z = append(s.Z, z); math.Abs(z) > s.Worst {
			s.Worst = math.Abs(z)
			s.Where = fmt.Sprintf("the %s of %s is %.6g for %.6g", Statistics[j], d.Names()[i], values[j], want)
		}
	}
}

// quantileScore scores a quantile by the share of the draws below its right
// value, on the arcsine scale. To first order that is its error over its MCSE.
// But the MCSE takes a density from a dozen draws, and that noise alone would
// put one score in a thousand beyond MaxZ, even for independent draws.
func quantileScore(d *diag.Draws, i int, p, want, count float64) float64 {
	below, all := 0.0, 0.0
	for k := range d.NumChains() {
		chain := d.Chain(k)
		for row, v := range chain.Values[i] {
			weight := 1.0
			if chain.Repeats != nil {
				weight = float64(chain.Repeats[row])
			}
			if chain.Weights != nil {
				weight *= chain.Weights[row]
			}
			if all += weight; v < want {
				below += weight
			}
		}
	}
	variance := 1 / d.QuantileESS(i, p)
	if count > 0 {
		variance += 1 / count
	}
	return 2 * (math.Asin(math.Sqrt(p)) - math.Asin(math.Sqrt(below/all))) / math.Sqrt(variance)
}

// AddAll scores the first len(refs) parameters.
func (s *Scores) AddAll(d *diag.Draws, refs []Reference) {
	for i, ref := range refs {
		s.Add(d, i, ref)
	}
}

// RMS returns the root mean square of the scores.
func (s *Scores) RMS() float64 { return math.Sqrt(floats.Dot(s.Z, s.Z) / float64(len(s.Z))) }

// MaxZ is the score from which an estimate counts as wrong.
const MaxZ = 4.5

// Err returns nil if the scores are within Monte Carlo error: every |z| below
// MaxZ, and their root mean square between 0.7 and 1.3, so that inflated errors
// fail too. The second rule needs a hundred or so scores.
func (s *Scores) Err() error {
	if s.Worst >= MaxZ {
		return fmt.Errorf("%s, which is %.1f standard errors off", s.Where, s.Worst)
	}
	if rms := s.RMS(); !(0.7 < rms && rms < 1.3) {
		return fmt.Errorf("the %d errors have a root mean square of %.2f stated errors", len(s.Z), rms)
	}
	return nil
}
