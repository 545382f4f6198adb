package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// Merge pools the chains of all tasks, in their order, and judges them by the
// thresholds of cfg. It takes the same arguments as [Sample], calls t once per
// task to check its model, on cfg.Workers goroutines, and may be called while
// tasks still run.
//
// The Result is never nil, and holds the draws of every task that belongs. If
// one is missing, unfinished or does not belong, the error is a [*TaskError].
// If the draws fall short, it is [mh.ErrNotConverged]; unless Draws is fixed,
// Merge then leaves a higher goal in the folder, so that the same tasks run on
// when they are submitted again.
func Merge(ctx context.Context, t mh.Target, cfg mh.Config) (*mh.Result, error) {
	res := &mh.Result{}
	f, err := folderOf(cfg)
	if err != nil {
		return res, err
	}
	if t == nil {
		return res, fmt.Errorf("cluster: %w: the Target is nil", mh.ErrConfig)
	}
	c, err := f.list()
	if err != nil {
		return res, err
	}
	if len(c.tasks()) == 0 {
		return res, fmt.Errorf("cluster: %w: no task has been started in %s; check the name of the folder", mh.ErrConfig, f)
	}
	faults := &TaskError{}
	parts, err := gather(ctx, t, cfg, c, faults)
	if err == nil {
		err = pool(res, parts)
	}
	if err == nil && res.Draws != nil && !cfg.SkipVerdict {
		goals := checkpoint.Goals{MinESS: cmp.Or(cfg.MinESS, defaultMinESS), MinTailESS: cfg.MinTailESS, MaxRHat: cfg.MaxRHat, Judge: cfg.Judge}
		res.Verdict, err = goals.Verdict(res.Draws)
	}
	if len(c.strays) > 0 {
		res.Notes = append(res.Notes, "left out for their names: "+strings.Join(c.strays, ", "))
	}
	switch {
	case err != nil:
		return res, err
	case len(faults.lines()) > 0:
		return res, faults
	case cfg.SkipVerdict:
		return res, nil
	}
	reasons := slices.Concat(objections(parts), problems(res.Verdict, parts))
	if len(reasons) == 0 && res.Verdict.OK() {
		return res, nil
	}
	return res, fmt.Errorf("cluster: %w: %s", mh.ErrNotConverged, strings.Join(append(reasons, askForMore(f, cfg, parts)), "\n"))
}

// pool fills res with the parts.
func pool(res *mh.Result, parts []part) (err error) {
	var runs []*diag.Draws
	for _, p := range parts {
		report := p.Report
		res.Evaluations, res.NaNs, res.Divergences = res.Evaluations+report.Evaluations, res.NaNs+report.NaNs, res.Divergences+report.Divergences
		if p.draws == nil {
			continue
		}
		runs = append(runs, p.draws)
		res.Warmup, res.Thin = max(res.Warmup, report.Warmup), max(res.Thin, p.Stride<<p.Halvings)
		res.Acceptance = append(res.Acceptance, p.Acceptance()...)
		if res.Method == "" && report.Method != "" {
			res.Method = fmt.Sprintf("%s, in task %d of %d", report.Method, p.task, len(parts))
		}
	}
	res.Notes = byTask(parts, func(p part) []string { return p.Report.Notes })
	if res.Tempering = poolTempering(parts); len(runs) > 0 {
		res.Draws, err = diag.Merge(runs...)
	}
	return err
}

// poolTempering returns the round trips and the evidence of all tasks. Each task
// has a ladder and modes of its own, which mh.Load gives.
func poolTempering(parts []part) (all *mh.Tempering) {
	var logs []float64
	variance := 0.0
	for _, p := range parts {
		var own *mh.Tempering
		if checkpoint.Unplain(&own, p.Report.Tempering); own == nil {
			continue
		} else if len(parts) == 1 {
			return own
		}
		all = cmp.Or(all, &mh.Tempering{})
		all.RoundTrips, all.NoEvidence = all.RoundTrips+own.RoundTrips, cmp.Or(all.NoEvidence, own.NoEvidence)
		logs, variance = append(logs, own.Evidence.Log), variance+own.Evidence.Error*own.Evidence.Error
	}
	if n := float64(len(logs)); all != nil && all.NoEvidence == "" {
		if variance /= n; n > 1 { // tasks that disagree widen the error
			variance = max(variance, stat.Variance(logs, nil))
		}
		all.Evidence = mh.Evidence{Log: stat.Mean(logs, nil), Error: math.Sqrt(variance / n)}
	}
	return all
}

// shown is the most remarks of one kind that a merge passes on.
const shown = 5

// byTask returns the first few remarks, each with the tasks that made it.
func byTask(parts []part, remarks func(part) []string) (lines []string) {
	tasks := map[string][]int{}
	for _, p := range parts {
		for _, remark := range remarks(p) {
			if tasks[remark] = append(tasks[remark], p.task); len(tasks[remark]) == 1 && len(lines) < shown {
				lines = append(lines, remark)
			}
		}
	}
	for i, remark := range lines {
		lines[i] = fmt.Sprintf("task %s: %s", ranges(tasks[remark]), remark)
	}
	if more := len(tasks) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("%d more such remarks are in the checkpoints, for mh.Load", more))
	}
	return lines
}

// objections returns what the methods know against the draws, such as divergences.
func objections(parts []part) []string {
	return byTask(parts, func(p part) []string { return p.Report.Objections })
}

// problems puts the gravest of a verdict into words, with the task of any chain at fault.
func problems(v diag.Verdict, parts []part) (lines []string) {
	var taskOf []int
	for _, p := range parts {
		if p.draws != nil {
			taskOf = append(taskOf, slices.Repeat([]int{p.task}, p.draws.NumChains())...)
		}
	}
	for _, problem := range v.Problems[:min(len(v.Problems), shown)] {
		line := problem.String()
		if problem.Chain >= 0 {
			line += fmt.Sprintf(" Chain %d belongs to task %d.", problem.Chain, taskOf[problem.Chain])
		}
		lines = append(lines, line)
	}
	return lines
}

// askForMore sets the goal of the next submission, and returns advice. The goal
// follows from the checkpoints alone, so merging twice does not raise it twice.
func askForMore(f folder, cfg mh.Config, parts []part) (advice string) {
	if cfg.Draws > 0 {
		return fmt.Sprintf("Draws is fixed at %d: raise it, or leave it 0, and submit the tasks again", cfg.Draws)
	}
	stopped := byTask(parts, func(p part) []string {
		return slices.DeleteFunc([]string{p.Report.Stopped}, func(s string) bool { return s == "" })
	})
	reached := make([]float64, len(parts))
	for i, p := range parts {
		if reached[i] = p.Goals.MinESS; p.Report.ESS > checkpoint.Number(reached[i]) {
			reached[i] = float64(p.Report.ESS)
		}
	}
	slices.Sort(reached)
	goal := int(math.Ceil(2 * reached[len(reached)/2]))
	advice = fmt.Sprintf("submit the same tasks again, and each goes on to an ESS of at least %d", goal)
	if err := f.mark(goalName, goal); err != nil {
		advice = fmt.Sprintf("raise MinESS to %d and submit the tasks again (%v)", goal*len(parts), errors.Unwrap(err))
	}
	return strings.Join(append(stopped, advice), "\n")
}
