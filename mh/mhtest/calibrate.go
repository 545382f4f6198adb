package mhtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh"
)

// Simulation draws true parameters from the prior and data given them, all from
// rng, and returns the truth and the posterior for those data. The truth is in
// the order of the Target's parameters.
type Simulation func(rng *rand.Rand) (truth []float64, posterior mh.Target)

// Options holds the settings of [Calibrate].
type Options struct {
	// Runs is the number of simulated data sets; 0 means 200, which shows a
	// bias of about a third of a standard deviation.
	Runs int
	// Config is used for every run. Its Seed fixes the whole study.
	Config mh.Config
}

// ErrMiscalibrated is the error of a study in which the truth does not fall
// where the posteriors say it should.
var ErrMiscalibrated = errors.New("mhtest: not calibrated")

// Report is the outcome of [Calibrate].
type Report struct {
	Runs, Refused int // Refused ones did not converge, and are left out
	// Quantities has the parameters and then the log density, which also shows
	// a posterior that ignores the data.
	Quantities []Ranks
}

// Ranks says where the true values of one quantity fell.
type Ranks struct {
	Name string
	// Below holds, by run, the share of the draws below the truth. It is
	// uniform if the model, the simulation and the sampler agree.
	Below []float64
	// Shift, Spread and Skew are departures from uniformity, each standard
	// normal by chance. Shift is positive where the draws are too low, and
	// Spread where they are too narrow.
	Shift, Spread, Skew float64
}

// Calibrate runs simulation-based calibration (Talts et al. 2018): it samples
// the posteriors of many simulated data sets, and tests whether each truth lies
// among its draws as one of them would. If not, or if more than a tenth of the
// runs did not converge, it returns the report with an [ErrMiscalibrated].
func Calibrate(ctx context.Context, simulate Simulation, opt Options) (*Report, error) {
	report := &Report{Runs: cmp.Or(opt.Runs, 200)}
	if report.Runs < 20 {
		return report, fmt.Errorf("%w: Options.Runs is %d; a test needs at least 20", mh.ErrConfig, opt.Runs)
	}
	var refusal error
	for run := range report.Runs {
		rng := rand.New(rand.NewPCG(opt.Config.Seed, 0x9e3779b97f4a7c15*uint64(run+1)))
		truth, target := simulate(rng)
		cfg := opt.Config
		cfg.Seed = rng.Uint64()
		res, err := mh.Sample(ctx, target, cfg)
		switch {
		case errors.Is(err, mh.ErrNotConverged):
			report.Refused, refusal = report.Refused+1, err
			continue
		case err != nil:
			return report, fmt.Errorf("mhtest: run %d: %w", run, err)
		case len(truth) != target.Dim() || report.Quantities != nil && len(truth) != len(report.Quantities)-1:
			return report, fmt.Errorf("%w: in run %d the truth has %d values for %d parameters; all runs need the same number", mh.ErrConfig, run, len(truth), target.Dim())
		}
		report.add(res.Draws, append(slices.Clone(truth), target.LogProb(slices.Clone(truth))), rng)
	}
	var faults []string
	if report.Refused > report.Runs/10 {
		faults = append(faults, fmt.Sprintf("%d of %d runs were refused, the last with: %v", report.Refused, report.Runs, refusal))
	}
	for i := range report.Quantities {
		if fault := report.Quantities[i].judge(); fault != "" {
			faults = append(faults, fault)
		}
	}
	if faults != nil {
		return report, fmt.Errorf("%w: %s", ErrMiscalibrated, strings.Join(faults, "; "))
	}
	return report, nil
}

// add ranks the true parameters and their log density.
func (r *Report) add(d *diag.Draws, truth []float64, rng *rand.Rand) {
	dim := len(truth) - 1
	if r.Quantities == nil {
		for _, name := range append(d.Names()[:dim:dim], "log density") {
			r.Quantities = append(r.Quantities, Ranks{Name: name})
		}
	}
	for i, want := range truth {
		below, equal, all := 0.0, 1.0, 1.0 // the truth is one more draw, and ties are broken at random
		for k := range d.NumChains() {
			values := d.Chain(k).LogProb
			if i < dim {
				values = d.Chain(k).Values[i]
			}
			all += float64(len(values))
			for _, v := range values {
				if v < want {
					below++
				} else if v == want {
					equal++
				}
			}
		}
		r.Quantities[i].Below = append(r.Quantities[i].Below, (below+equal*rng.Float64())/all)
	}
}

// judge sets the scores, which are those of Neyman's smooth test, and returns
// the fault that they show, if any.
func (r *Ranks) judge() string {
	for _, u := range r.Below {
		v, n := 2*u-1, float64(len(r.Below))
		r.Shift += math.Sqrt(3/n) * v
		r.Spread += math.Sqrt(5/n) * (3*v*v - 1) / 2
		r.Skew += math.Sqrt(7/n) * (5*v*v - 3) * v / 2
	}
	for _, s := range []struct {
		z                  float64
		positive, negative string
	}{{r.Shift, "too low", "too high"}, {r.Spread, "too narrow", "too wide"}, {r.Skew, "short of an upper tail", "short of a lower tail"}} {
		if math.Abs(s.z) >= MaxZ {
			if s.z < 0 {
				s.positive = s.negative
			}
			return fmt.Sprintf("the draws of %s are %s (%.1f standard errors)", r.Name, s.positive, math.Abs(s.z))
		}
	}
	return ""
}
