package mh

import (
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// Load returns the run in a checkpoint as of its last save, and the error with
// which it ended. It needs no Target, changes nothing, and may be called while
// the run goes on. A run that has not finished comes with [ErrNotConverged].
func Load(path string) (*Result, error) {
	saved, err := checkpoint.Read(path)
	if err != nil {
		return &Result{}, err
	}
	return recall(path, saved)
}

// recall returns what Sample did, without the inner state.
func recall(path string, saved *checkpoint.Run) (*Result, error) {
	report, goals := saved.Report, saved.Goals
	res := &Result{
		Method: report.Method, Warmup: report.Warmup, Thin: saved.Stride << saved.Halvings, Acceptance: saved.Acceptance(),
		Evaluations: report.Evaluations, NaNs: report.NaNs, Divergences: report.Divergences, Notes: report.Notes,
	}
	checkpoint.Unplain(&res.Tempering, report.Tempering)
	var err error
	if res.Draws, err = saved.Draws(); err != nil {
		return res, checkpoint.Errorf(path, "%w", err)
	}
	if res.Draws != nil && !goals.SkipVerdict {
		if res.Verdict, err = goals.Verdict(res.Draws); err != nil {
			return res, checkpoint.Errorf(path, "%w", err)
		}
	}
	if !saved.Finished {
		return res, errorf(ErrNotConverged, "the run in %s has not finished; wait for it, or resume it", path)
	}
	ended := &run{judgment: judgment{made: !goals.SkipVerdict, verdict: res.Verdict}}
	ended.Draws, ended.Stopped = goals.Draws, report.Stopped
	for _, text := range report.Objections {
		ended.judgment.objections = append(ended.judgment.objections, objection{text: text})
	}
	return res, ended.failure()
}
