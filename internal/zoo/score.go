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

// Reference holds the right values of one parameter's Statistics and their
// errors. A NaN value is not scored.
type Reference struct {
	Value, Error [4]float64
}

// Reference returns the statistics of every parameter from n exact draws.
func (l Law) Reference(n int, rng *rand.Rand) []Reference {
	refs := make([]Reference, l.Dim)
	root := math.Sqrt(float64(n))
	for i, x := range l.Exact(n, rng) {
		r := &refs[i]
		mean, sd := stat.MeanStdDev(x, nil)
		r.Value[0], r.Error[0] = mean, sd/root
		r.Value[1], r.Error[1] = sd, sd*math.Sqrt(stat.ExKurtosis(x, nil)+2)/2/root
		if l.Wild {
			r.Value[0], r.Value[1] = math.NaN(), math.NaN()
		}
		slices.Sort(x)
		for j, p := range [2]float64{0.05, 0.95} {
			at := func(sigmas float64) float64 { return x[int((p+sigmas*math.Sqrt(p*(1-p))/root)*float64(n))] }
			r.Value[2+j], r.Error[2+j] = at(0), (at(2)-at(-2))/4
		}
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
	errs := [4]float64{d.MCSE(i), d.SDMCSE(i), quantileError(d, i, 0.05), quantileError(d, i, 0.95)}
	for j, want := range ref.Value {
		if math.IsNaN(want) {
			continue
		}
		z := (values[j] - want) / math.Hypot(errs[j], ref.Error[j])
		if math.IsNaN(z) {
			z = math.Inf(1)
		}
		if s.Z = append(s.Z, z); math.Abs(z) > s.Worst {
			s.Worst = math.Abs(z)
			s.Where = fmt.Sprintf("the %s of %s is %.6g for %.6g", Statistics[j], d.Names()[i], values[j], want)
		}
	}
}

// quantileError is the error of a tail quantile, from its effective sample size
// and the local density. Draws.QuantileMCSE, which follows R posterior, takes
// the density from a dozen draws; its noise alone would put one score in a
// thousand beyond MaxZ, even for independent draws.
func quantileError(d *diag.Draws, i int, p float64) float64 {
	const half = 0.025
	slope := (d.Quantile(i, p+half) - d.Quantile(i, p-half)) / (2 * half)
	return slope * math.Sqrt(p*(1-p)/d.QuantileESS(i, p))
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
