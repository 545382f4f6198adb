package mh

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
)

// minDraws is the fewest draws per chain on which a run stops by itself.
const minDraws = 100

// A judgment is what the diagnostics and the method say of the draws.
type judgment struct {
	made       bool
	verdict    diag.Verdict
	objections []objection
	tails      float64 // see tailShortfall
}

func (j *judgment) passed() bool { return j.verdict.OK() && len(j.objections) == 0 }

// planSampling sets the thinning and the first goal from what warm-up showed.
func (r *run) planSampling() {
	r.Stride, r.Goal = max(r.Thin, 1), r.Draws
	if r.Draws > 0 {
		return
	}
	// A target that was slow to learn may have more surprises, so it gets a
	// longer look. But after a failed warm-up the run may be hopeless.
	steps := r.MinESS * r.Tau / float64(r.Chains)
	if r.Warmup == 0 {
		steps = max(steps, 0.5*float64(r.WarmupSteps))
	}
	steps = min(steps, r.affordableSteps()/8)
	if r.Thin == 0 && !r.survey.plan.keepEvery {
		r.Stride = max(1, int(min(steps*float64(r.Chains)/r.MinESS, r.Tau)/4))
	}
	r.setGoal(max(steps/float64(r.Stride), minDraws, 0.6*r.MinESS/float64(r.Chains)))
}

func (r *run) setGoal(draws float64) {
	r.Goal = int(min(math.Ceil(draws), float64(r.maxDraws(len(r.chains[0].row)))))
}

// affordableSteps estimates how many sampling steps a chain can take in all.
func (r *run) affordableSteps() float64 {
	c := r.chains[0]
	perStep := max(1, float64(c.eval.calls)/float64(max(1, r.WarmupSteps+c.Steps)))
	return float64(c.Steps) + float64(r.allowance()-c.eval.calls)/perStep
}

// decide ends the run or sets its next goal. spent tells that the evaluations
// are used up.
func (r *run) decide(spent bool) {
	if r.SkipVerdict {
		r.conclude(spent)
		return
	}
	// While the quantities that failed last time still do, the rest can wait.
	if len(r.Suspects) > 0 && len(r.model.params) > 2*len(r.Suspects) && r.Goal*r.Chains*len(r.model.params) > 500_000 {
		if r.judge(r.Suspects); !r.judgment.verdict.OK() {
			if r.conclude(spent); r.Phase == Sampling {
				return
			}
		}
	}
	r.judge(r.Judge)
	problems := r.judgment.verdict.Problems
	r.Suspects = slowestOf(problems)
	if r.conclude(spent); r.Phase == Finished && !r.survey.plan.climb {
		checkWanderers(r.chains[0].walker, problems)
	}
}

// slowestOf names the few parameters with the smallest effective sample size.
func slowestOf(problems []diag.Problem) (names []string) {
	bySize := func(a, b diag.Problem) int { return cmp.Compare(a.BulkESS, b.BulkESS) }
	for _, p := range slices.SortedStableFunc(slices.Values(problems), bySize) {
		if p.Param != "" && len(names) < 4 && !slices.Contains(names, p.Param) {
			names = append(names, p.Param)
		}
	}
	return names
}

// conclude acts on the latest judgment.
func (r *run) conclude(spent bool) {
	r.Phase, r.Stopped = Finished, ""
	short := slices.ContainsFunc(r.chains, func(c *chain) bool { return c.Kept < r.Draws })
	j, steps := &r.judgment, float64(r.Until)
	growth := r.shortfall()
	switch {
	case !short && r.Draws > 0:
	case !short && j.passed():
		if r.TailChecks < maxTailChecks && j.tails > 1 && 2*j.tails*steps < r.affordableSteps() && 2*j.tails*float64(r.Goal) < float64(r.maxDraws(len(r.chains[0].row))) {
			r.Phase = Sampling
			r.TailChecks++
			r.setGoal(float64(r.Goal) * j.tails)
		}
	case spent || r.Until >= r.allowance():
		r.Stopped = "the run has used up its MaxEvaluations"
	case slices.ContainsFunc(j.objections, func(o objection) bool { return o.final }):
	case r.Goal >= r.maxDraws(len(r.chains[0].row)):
		r.Stopped = "more draws would pass MaxMemory; raise it or Thin"
	case steps > r.affordableSteps()/5 && steps*growth > 8*r.affordableSteps():
		r.Stopped = "at this rate the run would need many times its MaxEvaluations"
	default:
		r.Phase = Sampling
		r.setGoal(float64(r.Goal) * min(max(1.12*growth, 1.2), 3))
	}
}

// shortfall estimates the factor by which the run must grow to pass.
func (r *run) shortfall() float64 {
	v := r.judgment.verdict
	growth := max(r.MinESS/v.MinESS, r.MinTailESS/v.MinTailESS, min((v.MaxRHat-1)/(r.MaxRHat-1), 2))
	for _, o := range r.judgment.objections {
		growth = max(growth, cmp.Or(o.shortfall, 1.5))
	}
	if math.IsNaN(growth) {
		return math.Inf(1)
	}
	return growth
}

// judge sets the judgment from the named quantities, or from all.
func (r *run) judge(names []string) {
	res := r.result()
	j := judgment{made: true}
	defer func() { r.judgment = j }()
	if res.Draws == nil || res.Draws.NumChains() < r.Chains {
		j.objections = []objection{{text: "a chain has no draws"}}
		return
	}
	judged := res.Draws
	if names != nil {
		judged = must(judged.Select(names...))
	}
	j.verdict = judged.Verdict(diag.Thresholds{MaxRHat: r.MaxRHat, MinESS: r.MinESS, MinTailESS: r.MinTailESS})
	for _, name := range j.verdict.Constant {
		if r.model.mustMove(name) {
			j.objections = append(j.objections, objection{text: name + " never moved, so the chains are stuck; try shorter steps, or leave the proposal to the default"})
			break
		}
	}
	j.objections = slices.Concat(j.objections, r.adapter.review(res, r.MinESS), r.survey.review(res), piledUp(res.Draws, r.model.space))
	if j.passed() && r.Judge == nil && (res.Tempering == nil || res.Tempering.Modes == nil) { // or it has weighed them
		j.objections = r.survey.unvisited(res.Draws)
	}
	if j.passed() && r.Draws == 0 && r.TailChecks < maxTailChecks {
		j.tails = tailShortfall(judged, r.MinESS)
	}
}

// failure returns the ErrNotConverged of a finished run, if it has one.
func (r *run) failure() error {
	j := &r.judgment
	if r.Stopped == "" && (!j.made || j.passed()) {
		return nil
	}
	var reasons []string
	for _, o := range j.objections {
		reasons = append(reasons, o.text)
	}
	const shown = 3
	problems := j.verdict.Problems
	for _, p := range problems[:min(len(problems), shown)] {
		reasons = append(reasons, p.String())
	}
	if len(problems) > shown {
		reasons = append(reasons, fmt.Sprintf("Result.Verdict has %d more problems", len(problems)-shown))
	}
	advice := cmp.Or(r.Stopped, "more draws would not help")
	if r.Stopped != "" && r.MaxEvaluations == 0 && !r.survey.plan.keepEvery && j.verdict.MaxRHat > 1.1 {
		advice += "; if the data fix only a combination of parameters, such as a product, the posterior may have no end, so give them bounds or priors"
	}
	if r.Draws > 0 && r.Stopped == "" {
		advice = fmt.Sprintf("Draws is fixed at %d: leave it 0 to run until converged, or set SkipVerdict", r.Draws)
	}
	return errorf(ErrNotConverged, "%s", strings.Join(append(reasons, advice), "\n"))
}
