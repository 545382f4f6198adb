package mh

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// resume takes the checkpoint for this run, and goes to where it stands if it
// holds anything. It writes nothing.
func (r *run) resume() (resumed bool) {
	file, saved, err := checkpoint.Open(r.Checkpoint)
	if err != nil {
		abort(err)
	}
	if r.file = file; saved == nil {
		return false
	}
	defer func() {
		if !resumed {
			r.chains = nil // they may be half restored
		}
	}()
	if difference := saved.Settings.Difference(r.storedSettings()); difference != "" {
		r.refuse(errors.New(difference))
	}
	for _, c := range saved.Chains {
		if r.Draws > 0 && c.Draws > r.Draws {
			abort(checkpoint.Errorf(r.Checkpoint, "a chain in it has %d draws already, and Draws is %d; ask for at least that many, or call Load", c.Draws, r.Draws))
		}
	}
	r.checkModel(saved)
	r.layout, r.restarts = saved.Layout, saved.Restarts
	restored, sameGoals := r.restore(saved), reflect.DeepEqual(saved.Goals, r.goals())
	if saved.Finished && sameGoals {
		r.recalled, r.Phase = saved, Finished
		return true
	}
	if !restored {
		r.restart(saved)
	}
	for k, c := range r.chains {
		s := &saved.Chains[k]
		c.Kept, c.halvings, c.tap.queue, c.tap.ends = s.Draws, saved.Halvings, s.Queue, s.Files
		if s.Columns != nil {
			c.columns = s.Columns
		}
	}
	if r.MaxEvaluations > 0 {
		r.budget = max(1, r.budget-r.earlier.Calls/r.Chains)
	}
	if r.Phase >= Sampling {
		r.reopen(saved.Goals)
	}
	return true
}

func (r *run) refuse(difference error) {
	abort(checkpoint.Errorf(r.Checkpoint, "it is of another run: %w; undo the change, or choose another path", difference))
}

// checkModel refuses the checkpoint unless the Target still gives the stored
// values, at the points and first draws of a few chains.
func (r *run) checkModel(saved *checkpoint.Run) {
	const few = 8
	r.completely(func(k int) {
		if k >= few {
			return
		}
		e, s := r.chains[k].eval, &saved.Chains[k]
		if !math.IsInf(float64(s.LogProb), -1) {
			r.checkPoint(e, checkpoint.Convert[float64](s.Point), float64(s.LogProb))
		}
		if s.Rows == 0 {
			return
		}
		dim, row := len(s.Point), make([]float64, len(r.model.params)+1)
		for j := range row {
			row[j] = s.Columns[j][0]
		}
		r.checkPoint(e, row[:dim], row[len(row)-1])
		if derived := slices.Clone(row[dim : len(row)-1]); len(derived) > 0 {
			e.derive(derived, e.argument(row[:dim]))
			e.calling = nil
			for i, v := range derived {
				// Unlike a log density, these have no natural scale.
				if stored := row[dim+i]; math.Abs(v-stored) > 1e-6*math.Abs(stored) {
					r.refuse(checkpoint.OtherModel(r.model.params[dim+i].Name, stored, v))
				}
			}
		}
	})
}

func (r *run) checkPoint(e *evaluator, x []float64, stored float64) {
	if !r.model.space.Contains(x) {
		r.refuse(errors.New("a stored point breaks the Target's constraints"))
	}
	if again := e.raw(x); !checkpoint.Agree(again, stored) {
		r.refuse(checkpoint.OtherModel("the log density", stored, again))
	}
}

// completely calls f once for every chain, in parallel, even in a cancelled run.
func (r *run) completely(f func(k int)) {
	other := &run{settings: r.settings, chains: r.chains}
	other.inParallel(func(k int) bool {
		f(k)
		return false
	})
}

// restore loads the inner state, and tells whether this release could.
func (r *run) restore(saved *checkpoint.Run) bool {
	if saved.StateVersion != stateVersion() {
		return false
	}
	a := archive.Loader(bytes.NewReader(saved.State))
	var err error
	guard(&err, func() { r.persist(a) })
	if m, ok := errors.AsType[mismatch](err); ok {
		r.refuse(m.error)
	}
	return err == nil && a.Close() == nil
}

// restart begins the survey and the warm-up again, on new random streams. The
// draws that follow are valid since they start from the points of the old ones.
func (r *run) restart(saved *checkpoint.Run) {
	r.restarts++
	r.makeChains()
	r.Stride, r.homes = saved.Stride, nil
	r.earlier.Calls, r.earlier.NaNs = saved.Report.Evaluations, saved.Report.NaNs
	for k, s := range saved.Chains {
		r.chains[k].Moves, r.chains[k].Tested = min(s.Moves, s.Draws*saved.Stride), s.Rows
		r.homes = append(r.homes, checkpoint.Chain{Point: s.Point, LogProb: s.LogProb})
	}
	if r.layout = saved.Layout; !saved.Started {
		r.homes = nil
	}
}

// returnHome puts the chains of a restarted run back where they stood.
func (r *run) returnHome() {
	for k, home := range r.homes {
		c := r.chains[k]
		startAt(c.walker, c.eval, checkpoint.Convert[float64](home.Point))
	}
	r.homes = nil
}

// reopen aims a run that was sampling, or had finished, at the goals that it has now.
func (r *run) reopen(old checkpoint.Goals) {
	r.checkMemory(len(r.chains[0].row))
	if r.Draws > 0 {
		r.Goal = r.Draws
	} else if old.Draws > 0 {
		r.Goal = max(minDraws, r.mostDraws())
	}
	if !slices.Equal(old.Judge, r.Judge) {
		r.Suspects = nil
	}
	r.Phase, r.Stopped, r.Until = Sampling, "", min(r.Until, r.Goal*r.Stride)
	for _, c := range r.chains {
		c.Resting = false
	}
}

// refit returns a recorder for the run's layout, from one for another. They
// differ only if a restart has led to another kernel.
func (r *run) refit(inner recorder, own checkpoint.Layout) recorder {
	if own.Walkers != r.layout.Walkers {
		abort(checkpoint.Errorf(r.Checkpoint, "it has ensembles of %d walkers, and this release makes them of %d; call Load for its draws", r.layout.Walkers, own.Walkers))
	}
	if slices.Equal(own.Stats, r.layout.Stats) {
		return inner
	}
	return &refitted{inner, own.Stats, r.layout.Stats, make([]float64, own.Width(len(r.model.params))-len(r.model.params)-1)}
}

// refitted records 0 for the figures that its kernel does not have.
type refitted struct {
	inner      recorder // may be nil
	own, names []string
	records    []float64
}

func (f *refitted) statNames() []string { return f.names }

func (f *refitted) record(dst []float64) {
	if f.inner == nil {
		return
	}
	f.inner.record(f.records)
	walkers := copy(dst, f.records[:len(f.records)-len(f.own)])
	for i, name := range f.own {
		if j := slices.Index(f.names, name); j >= 0 {
			dst[walkers+j] = f.records[walkers+i]
		}
	}
}
