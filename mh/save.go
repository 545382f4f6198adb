package mh

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// saving is the part of a run that has to do with its checkpoint.
type saving struct {
	file     *checkpoint.Writer // nil without a checkpoint
	writing  chan error         // the outcome of a save that goes on behind the chains, if one does
	recalled *checkpoint.Run    // a finished run that is all that was asked for

	// A run whose saved state is of no use keeps its draws and tunes itself again.
	restarts int
	earlier  struct{ Calls, NaNs int } // before that
	homes    []checkpoint.Chain        // where the chains stood, until the survey is over
}

func (r *run) startSaving(resumed bool) {
	if r.file == nil {
		return
	}
	if !resumed {
		r.save(nil) // so that a place that cannot be written to shows at once
	}
	r.clock.add(chore{do: r.saveBehind, every: cmp.Or(r.SaveEvery, 10*time.Second), exact: r.SaveEvery != 0})
}

// save writes the checkpoint, if there is one. Only a run's last save has a
// result, which takes a pass over all draws.
func (r *run) save(res *Result) {
	if r.file == nil {
		return
	}
	r.awaitSave()
	if err := r.file.Save(r.snapshot(res)); err != nil {
		abort(err)
	}
}

// saveBehind lets the chains go on while the disk works. It skips a save while
// the last is still being written.
func (r *run) saveBehind() {
	if r.writing != nil && len(r.writing) == 0 {
		return
	}
	r.awaitSave()
	saved, outcome := r.snapshot(nil), make(chan error, 1)
	r.writing = outcome
	go func() { outcome <- r.file.Save(saved) }()
}

// awaitSave must be called before any stored row changes.
func (r *run) awaitSave() {
	if r.writing == nil {
		return
	}
	err := <-r.writing
	if r.writing = nil; err != nil {
		abort(err)
	}
}

// snapshot returns the run as it stands between two steps. It shares no memory
// with the chains but their rows so far.
func (r *run) snapshot(res *Result) *checkpoint.Run {
	var state bytes.Buffer
	a := archive.Saver(&state)
	if r.persist(a); a.Close() != nil {
		abort(checkpoint.Errorf(r.Checkpoint, "cannot save: %w", a.Err()))
	}
	saved := &checkpoint.Run{
		Settings: r.storedSettings(), Goals: r.goals(),
		Started: r.Phase > Starting || r.homes != nil, Finished: r.Phase == Finished && res != nil,
		Layout: r.layout, Stride: r.Stride, Halvings: r.chains[0].halvings, Restarts: r.restarts,
		Report: r.report(res), StateVersion: stateVersion(), State: state.Bytes(),
	}
	for k, c := range r.chains {
		point, logp := checkpoint.Convert[checkpoint.Number](c.x), checkpoint.Number(c.logp)
		if r.homes != nil {
			point, logp = r.homes[k].Point, r.homes[k].LogProb
		}
		saved.Chains = append(saved.Chains, checkpoint.Chain{
			Point: point, LogProb: logp, Draws: c.Kept, Steps: r.samplingSteps(c), Moves: c.Moves,
			Files: c.tap.sync(), Rows: c.rows(), Columns: slices.Clone(c.columns), Queue: slices.Clone(c.tap.queue),
		})
		saved.Finished = saved.Finished && len(c.tap.queue) == 0
	}
	return saved
}

func (r *run) report(res *Result) checkpoint.Report {
	report := checkpoint.Report{Warmup: r.WarmupSteps, ESS: checkpoint.Number(r.judgment.verdict.MinESS), Stopped: r.Stopped}
	report.Evaluations, report.NaNs = r.counts()
	if res == nil {
		return report
	}
	report.Method, report.Divergences, report.Notes, report.Tempering = res.Method, res.Divergences, res.Notes, checkpoint.Plain(res.Tempering)
	for _, o := range r.judgment.objections {
		report.Objections = append(report.Objections, o.text)
	}
	return report
}

func (s *settings) goals() checkpoint.Goals {
	goals := checkpoint.Goals{
		Draws: s.Draws, MinESS: s.MinESS, MinTailESS: s.MinTailESS, MaxRHat: s.MaxRHat, Judge: s.Judge,
		SkipVerdict: s.SkipVerdict, MaxEvaluations: s.MaxEvaluations, MaxMemory: s.MaxMemory,
	}
	if m, ok := reflect.Indirect(reflect.ValueOf(s.Method)).Interface().(Tempered); ok {
		goals.EvidenceError = m.EvidenceError
	}
	return goals
}

func (r *run) storedSettings() *checkpoint.Settings {
	s := &checkpoint.Settings{
		Params: checkpoint.Params(r.model.params), Method: describeMethod(reflect.ValueOf(r.Method)), Chains: r.Chains,
		Seed: r.Seed, Thin: r.Thin, Warmup: r.Warmup, Output: r.Output != "", Stream: r.queue.yield != nil,
	}
	for _, x := range r.Init {
		s.Init = append(s.Init, checkpoint.Convert[checkpoint.Number](x))
	}
	return s
}

// describeMethod writes a Method as its user did, so that the words stay the same
// in later releases: by the exported fields that are set. A user's code is "given".
func describeMethod(v reflect.Value) string {
	if v.Kind() == reflect.Interface {
		if _, ok := v.Interface().(Method); !ok {
			return "given"
		}
		v = v.Elem()
	}
	var parts []string
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Func:
		return "given"
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, describeMethod(v.Index(i)))
		}
		return v.Type().Name() + "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[automatic]() {
			return "nil"
		}
		for f, value := range v.Fields() {
			if f.IsExported() && !value.IsZero() && f.Name != "EvidenceError" { // which is a goal
				parts = append(parts, f.Name+": "+describeMethod(value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(v)
}
