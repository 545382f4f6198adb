package mh

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ergodic/ergodic/diag"
)

// Tempering describes a run of [Tempered], after its warm-up.
type Tempering struct {
	// Betas has the inverse temperature of each rung, from 1 down to 0.
	Betas []float64
	// SwapRates has the share of accepted swaps between each rung and the next.
	SwapRates []float64
	// RoundTrips counts the points, in all chains, that came down the whole
	// ladder from the reference to the draws.
	RoundTrips int
	// Modes lists the separate maxima that warm-up found, if there are several.
	// A long curved ridge may count as more than one.
	Modes []Mode
	// Evidence is set unless NoEvidence says why not; see [Result.Evidence].
	Evidence   Evidence
	NoEvidence string
}

// Mode is one of several maxima of a target.
type Mode struct {
	At []float64 // about where its peak is
	// Weight is the share of the draws that are nearer to it than to any other
	// mode, in units of their widths, and Error the standard error of that.
	Weight, Error float64
}

// Evidence is the integral of the prior times the likelihood.
type Evidence struct {
	Log   float64 // its natural logarithm
	Error float64 // the standard error of Log
}

// String returns the log evidence and its error, to the digits that mean something.
func (e Evidence) String() string {
	return diag.Format(e.Log, e.Error) + " ± " + diag.Format(e.Error, e.Error)
}

// ErrNoEvidence means that a run cannot give the evidence, most often because
// the prior is improper or undeclared.
var ErrNoEvidence = errors.New("mh: no evidence")

// Evidence returns the evidence, or marginal likelihood, from a run of
// [Tempered] on a target with a proper prior. Like the draws, it can be trusted
// only if Sample returned no error.
func (r *Result) Evidence() (Evidence, error) {
	if r.Tempering == nil {
		return Evidence{}, errorf(ErrNoEvidence, "it takes the draws of a run whose Method is Tempered")
	}
	if why := r.Tempering.NoEvidence; why != "" {
		return Evidence{}, errorf(ErrNoEvidence, "%s", why)
	}
	return r.Tempering.Evidence, nil
}

// String returns a table of the rungs, then the round trips, modes and evidence.
func (t *Tempering) String() string {
	var b strings.Builder
	fmt.Fprintln(&b, "rung  beta       swaps with the next")
	for i, beta := range t.Betas {
		if fmt.Fprintf(&b, "%4d  %.3g", i, beta); i < len(t.SwapRates) {
			fmt.Fprintf(&b, "%*.0f%%", 13-len(fmt.Sprintf("%.3g", beta)), 100*t.SwapRates[i])
		}
		b.WriteByte('\n')
	}
	fmt.Fprintln(&b, "round trips:", t.RoundTrips)
	for _, m := range t.Modes {
		fmt.Fprintf(&b, "mode of weight %.3f ± %.3f at %.3g\n", m.Weight, m.Error, m.At)
	}
	if t.NoEvidence == "" {
		fmt.Fprintln(&b, "log evidence:", t.Evidence)
	}
	return b.String()
}

func (a *temperedAdapter) review(r *Result, minESS float64) []objection {
	objections := a.rungs[0].adapter.review(r, minESS)
	sum := a.traffic()
	t := &Tempering{Betas: a.betas(), RoundTrips: sum.Trips, NoEvidence: a.noPrior}
	for _, s := range sum.Swaps {
		t.SwapRates = append(t.SwapRates, s.Accepted/s.Tries)
	}
	r.Tempering = t
	r.Method = fmt.Sprintf("tempering on %d rungs with %d round trips, around %s", len(t.Betas), t.RoundTrips, r.Method)

	var all batches
	for _, l := range a.ladders {
		all = l.ledger.appendTo(all)
	}
	objections = append(objections, t.reviewTrips(max(len(a.ladders), int(minESS/50)))...)
	objections = append(objections, a.reviewModes(t, all, 0.25/math.Sqrt(minESS))...)
	if a.prior != nil {
		objections = append(objections, a.reviewEvidence(t, all)...)
	}
	return objections
}

func (t *Tempering) reviewTrips(need int) []objection {
	if t.RoundTrips >= need {
		return nil
	}
	worst := 0
	for i, rate := range t.SwapRates {
		if rate < t.SwapRates[worst] {
			worst = i
		}
	}
	advice := "run longer, or try a Tempered.Method that mixes faster"
	if t.SwapRates[worst] < 0.1 {
		advice = fmt.Sprintf("only %.2g%% of the swaps between beta %.3g and %.3g pass, so use more Rungs or a narrower prior",
			100*t.SwapRates[worst], t.Betas[worst], t.Betas[worst+1])
	}
	return []objection{{shortfall: float64(need) / float64(t.RoundTrips+1), text: fmt.Sprintf(
		"the ladder of temperatures had %d round trips where %d are needed, so modes may be missing; %s",
		t.RoundTrips, need, advice)}}
}

func (a *temperedAdapter) reviewModes(t *Tempering, all batches, tolerance float64) []objection {
	worst := 0.0
	for i, c := range a.ladders[0].modes {
		m := Mode{At: make([]float64, a.model.space.Dim())}
		a.model.space.ToUser(m.At, c.Centre)
		if logWeight, relative := all.alternating(modeColumn(len(a.rungs))+i, 1); logWeight > math.Inf(-1) {
			m.Weight = math.Exp(logWeight)
			m.Error = m.Weight * relative
		}
		t.Modes, worst = append(t.Modes, m), max(worst, m.Error)
	}
	if worst <= tolerance {
		return nil
	}
	return []objection{{shortfall: math.Pow(worst/tolerance, 2), text: fmt.Sprintf(
		"the weights of the %d modes are known to %.2g where %.2g is needed; run longer", len(t.Modes), worst, tolerance)}}
}

// reviewEvidence has two estimates: along the ladder from the prior, and by one
// bridge from the fit to the modes. The second is far more precise if the fit is
// good, and the two check each other.
func (a *temperedAdapter) reviewEvidence(t *Tempering, all batches) (objections []objection) {
	var stepped, fitted Evidence
	stepped.Log, stepped.Error = all.alternating(rungColumn, 2*(len(a.rungs)-1))
	fitted.Log, fitted.Error = all.alternating(leapColumn, 2)
	t.Evidence = stepped
	if overlap := all.total(leapColumn).log() + all.total(leapColumn+1).log(); overlap > math.Log(0.05) {
		if fitted.Error < stepped.Error {
			t.Evidence = fitted
		}
		if gap := math.Abs(fitted.Log - stepped.Log); gap > 0.02+5*math.Hypot(fitted.Error, stepped.Error) {
			objections = append(objections, objection{final: t.RoundTrips > 500, text: fmt.Sprintf(
				"the log evidence is %v along the ladder but %v from the draws; check that the prior is normalised and that its Draw follows its LogProb",
				stepped, fitted)})
		}
	}
	if sum := t.Evidence.Log + t.Evidence.Error; math.IsNaN(sum - sum) {
		t.Evidence, t.NoEvidence = Evidence{}, "the run was too short, or the likelihood is zero on nearly all of the prior"
		return append(objections, objection{text: "the evidence cannot be estimated yet; run longer"})
	}
	if want := a.method.EvidenceError; want > 0 && t.Evidence.Error > want {
		objections = append(objections, objection{shortfall: math.Pow(t.Evidence.Error/want, 2), text: fmt.Sprintf(
			"the log evidence has an error of %.2g where EvidenceError asks for %.2g; run longer", t.Evidence.Error, want)})
	}
	return objections
}
