package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/parallel"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// A part is what one task has saved.
type part struct {
	task  int
	draws *diag.Draws // nil if it has none yet
	*checkpoint.Run
}

// gather reads the tasks that belong to the run, and enters the others in faults.
func gather(ctx context.Context, t mh.Target, cfg mh.Config, c *contents, faults *TaskError) (parts []part, err error) {
	tasks, values := c.tasks(), int64(0)
	faults.uncounted = c.largest - len(tasks)
	for _, task := range tasks {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("cluster: cancelled at task %d: %w", task, ctx.Err())
		}
		if !c.saved[task] {
			faults.add(&faults.Missing, task, "")
			continue
		}
		p, err := readPart(folder(cfg.Checkpoint), task)
		if err != nil {
			faults.add(&faults.Damaged, task, err.Error())
			continue
		}
		switch owner := p.Settings.Seed ^ cfg.Seed; {
		case uint32(owner) != 0:
			faults.add(&faults.Mismatched, task, "it was run with another Seed")
		case owner>>32 != uint64(task):
			faults.add(&faults.Duplicated, task, fmt.Sprintf("it has the random streams of task %d", owner>>32))
		default:
			p.Settings.Seed, p.State = cfg.Seed, nil
			parts = append(parts, p)
			if values += p.values(); values > cmp.Or(cfg.MaxMemory, 4<<30)/8 {
				return nil, fmt.Errorf("cluster: %w: the draws of the tasks up to %d pass MaxMemory; raise it for the merge", mh.ErrTooLarge, task)
			}
		}
	}
	if parts, err = ofTheModel(ctx, t, cfg.Workers, parts, faults); err != nil {
		return nil, err
	}
	parts = commonest(parts, faults)
	slices.Sort(faults.Mismatched)
	for _, p := range parts {
		if !p.Finished || slices.ContainsFunc(p.Chains, func(c checkpoint.Chain) bool { return c.Draws < cfg.Draws }) {
			faults.add(&faults.Unfinished, p.task, p.Report.Stopped)
		}
	}
	return parts, nil
}

func readPart(f folder, task int) (p part, err error) {
	p.task = task
	if p.Run, err = checkpoint.Read(f.checkpoint(task)); err == nil {
		p.draws, err = p.Draws()
	}
	return p, err
}

func (p *part) values() (n int64) {
	for _, c := range p.Chains {
		n += int64(c.Rows) * int64(len(c.Columns))
	}
	return n
}

// ofTheModel keeps the parts whose stored log density the Target still gives.
func ofTheModel(ctx context.Context, t mh.Target, workers int, parts []part, faults *TaskError) (kept []part, err error) {
	errs := make([]error, len(parts))
	check := func(i int) {
		if ctx.Err() == nil {
			errs[i] = parts[i].checkModel(t)
		}
	}
	if workers == 1 { // which promises the caller's goroutine
		for i := range parts {
			check(i)
		}
	} else {
		parallel.Limited(cmp.Or(workers, runtime.GOMAXPROCS(0)), len(parts), check)
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("cluster: cancelled while checking the model: %w", ctx.Err())
	}
	for i, p := range parts {
		if errs[i] != nil {
			faults.add(&faults.Mismatched, p.task, errs[i].Error())
		} else {
			kept = append(kept, p)
		}
	}
	return kept, nil
}

// checkModel evaluates the Target where the task's first chain stands. A Chain
// that never steps does that on a clone, within the constraints.
func (p *part) checkModel(t mh.Target) error {
	first := &p.Chains[0]
	stored := float64(first.LogProb)
	if math.IsInf(stored, -1) {
		return nil
	}
	stay := mh.ProposalFunc(func(_, _ []float64, _ *rand.Rand) float64 { return 0 })
	chain, err := mh.NewChain(t, stay, checkpoint.Convert[float64](first.Point), rand.NewPCG(0, 0))
	if err != nil {
		return fmt.Errorf("the Target does not take its stored point: %w", err)
	}
	if !checkpoint.Agree(chain.LogProb(), stored) {
		return checkpoint.OtherModel("the log density", stored, chain.LogProb())
	}
	return nil
}

// commonest keeps the parts with the settings that most of them have.
func commonest(parts []part, faults *TaskError) []part {
	var groups [][]part
	for _, p := range parts {
		i := slices.IndexFunc(groups, func(g []part) bool { return p.Settings.Difference(g[0].Settings) == "" })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], p)
	}
	if len(groups) < 2 {
		return parts
	}
	most := slices.MaxFunc(groups, func(a, b []part) int { return cmp.Compare(len(a), len(b)) })
	for _, p := range parts {
		if difference := p.Settings.Difference(most[0].Settings); difference != "" {
			faults.add(&faults.Mismatched, p.task, fmt.Sprintf("%s, in task %d", difference, most[0].task))
		}
	}
	return most
}
