package mh

import (
	"fmt"
	"strings"

	"github.com/ergodic/ergodic/diag"
)

// Result is what a run drew, and how.
type Result struct {
	// Draws holds the parameters, then any derived quantities, and each draw's
	// log density. It is nil if the run ended before its first draw.
	Draws *diag.Draws
	// Verdict is the last diagnosis of the draws, or the zero value if there
	// was none. Whether to trust them is told by Sample's error, which also
	// heeds what the method knows, such as divergences.
	Verdict diag.Verdict

	Method      string    // what was chosen and tuned, in words
	Warmup      int       // steps per chain before the first draw
	Thin        int       // steps per kept draw
	Acceptance  []float64 // by chain, the share of the steps after warm-up that moved
	Evaluations int       // calls of the Target, from the first on
	NaNs        int       // those that gave NaN and were rejected
	Divergences int       // NUTS trajectories after warm-up that could not be followed
	Notes       []string  // findings that do not void the draws

	// Tempering is nil unless the method was [Tempered].
	Tempering *Tempering
}

// result returns the run as it stands.
func (r *run) result() *Result {
	res := &Result{Verdict: r.judgment.verdict, Warmup: r.WarmupSteps, Thin: r.Stride}
	res.Evaluations, res.NaNs = r.counts()
	var kept []diag.Chain
	for k, c := range r.chains {
		if c.Kept > 0 {
			kept = append(kept, r.layout.Split(k, c.columns, c.rows())...)
			res.Acceptance = append(res.Acceptance, float64(c.Moves)/float64(r.samplingSteps(c)))
			res.Thin = r.Stride << c.halvings
		}
	}
	if len(kept) > 0 {
		res.Draws, _ = diag.New(r.model.params, kept...) // the names and lengths are known to be valid
	}
	return res
}

// counts returns the evaluations of the whole run, and those that gave NaN.
func (r *run) counts() (calls, nans int) {
	calls, nans = r.earlier.Calls, r.earlier.NaNs
	for _, c := range r.chains {
		calls, nans = calls+c.eval.calls, nans+c.eval.nans
	}
	return calls, nans
}

// samplingSteps returns the steps behind a chain's draws, even while it warms up again.
func (r *run) samplingSteps(c *chain) int {
	if r.Phase < Sampling {
		return c.Kept * r.Stride
	}
	return c.Steps
}

// finalResult adds what the method and the survey have to say.
func (r *run) finalResult() *Result {
	res := r.result()
	if res.Draws == nil {
		return res
	}
	if r.Phase >= Sampling {
		r.adapter.review(res, r.MinESS)
		r.survey.review(res)
	}
	if res.Thin > r.Stride {
		res.Notes = append(res.Notes, fmt.Sprintf("these figures rest on one in %d of the draws that were streamed", res.Thin/r.Stride))
	}
	if r.restarts > 0 {
		res.Notes = append(res.Notes, "the run was saved by another release, so it kept its draws and tuned itself again")
	}
	return res
}

// String returns the summary table and a few lines about the run.
func (r *Result) String() string {
	if r.Draws == nil {
		return "no draws\n"
	}
	var b strings.Builder
	fmt.Fprintln(&b, strings.TrimRight(r.Draws.Summary().String(), "\n"))
	fmt.Fprintf(&b, "%s; %d chains, %d evaluations\n", r.Method, r.Draws.NumChains(), r.Evaluations)
	if r.NaNs > 0 {
		fmt.Fprintf(&b, "note: %d proposals had a NaN density and were rejected\n", r.NaNs)
	}
	if r.Divergences > 0 {
		fmt.Fprintf(&b, "note: %d trajectories diverged\n", r.Divergences)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&b, "note:", note)
	}
	return b.String()
}
