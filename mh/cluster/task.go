package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// MaxTasks is the most tasks in one run.
const MaxTasks = 100_000

// Task is one process's place among those that share a run. Make it by hand for
// a batch system that [Here] does not know, with an Index from 0 to Count-1.
type Task struct {
	Index int // in a job array, it follows the array's own numbers
	Count int // of the tasks that were started together

	batch batch // if it comes from the environment
}

// Here returns the task that the environment says this process is: an element
// of a Slurm job array, a rank of srun or mpirun, a rank within such an element,
// or else task 0 of 1.
func Here() (Task, error) {
	var err error
	number := func(name string, otherwise int) int {
		text := os.Getenv(name)
		if text == "" {
			return otherwise
		}
		n, bad := strconv.ParseUint(text, 10, 24)
		if bad != nil {
			err = fmt.Errorf("cluster: %w: the variable %s is %q, where a task's number or a count belongs; unset it, or make the Task by hand", mh.ErrConfig, name, text)
		}
		return int(n)
	}
	element := number("SLURM_ARRAY_TASK_ID", 0)
	b := batch{
		first: number("SLURM_ARRAY_TASK_MIN", element), last: number("SLURM_ARRAY_TASK_MAX", element),
		step: number("SLURM_ARRAY_TASK_STEP", 1), elements: number("SLURM_ARRAY_TASK_COUNT", 1), ranks: 1,
	}
	// mpirun comes first, as its ranks inherit the variables of Slurm's step.
	// A batch script has SLURM_PROCID too, but no step.
	rank := 0
	for _, launcher := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
	} {
		if os.Getenv(launcher[0]) != "" && os.Getenv(launcher[1]) != "" {
			rank, b.ranks = number(launcher[0], 0), number(launcher[1], 1)
			break
		}
	}
	if err == nil && (rank >= b.ranks || element < b.first || element > b.last || !b.valid()) {
		err = fmt.Errorf("cluster: %w: the environment makes this rank %d of %d in element %d of an array of %d from %d to %d, "+
			"which is impossible or over the limit of %d tasks", mh.ErrConfig, rank, b.ranks, element, b.elements, b.first, b.last, MaxTasks)
	}
	if err != nil {
		return Task{}, err
	}
	return Task{Index: element*b.ranks + rank, Count: b.elements * b.ranks, batch: b}, nil
}

// Sample runs the task that this process is: see [Here] and [Task.Sample].
func Sample(ctx context.Context, t mh.Target, cfg mh.Config) (*mh.Result, error) {
	task, err := Here()
	if err != nil {
		return &mh.Result{}, err
	}
	return task.Sample(ctx, t, cfg)
}

// Sample is [mh.Sample] for one task, on random streams of its own, and returns
// that task's draws. On SIGTERM it saves and returns [context.Canceled].
//
// cfg.Checkpoint names the folder that all tasks share. Chains, Draws and the
// limits count for each task, and Output gets the task's number appended. MinESS
// and MinTailESS are for all tasks together: each runs until it has converged on
// its share, or on what R-hat needs if that is more. With a fixed number of
// Draws and several tasks, the verdict is left to [Merge].
func (task Task) Sample(ctx context.Context, t mh.Target, cfg mh.Config) (*mh.Result, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	f, c, err := task.enter(cfg)
	if err != nil {
		return &mh.Result{}, err
	}
	cfg = shareOf(cfg, c)
	cfg.Checkpoint, cfg.Seed = f.checkpoint(task.Index), cfg.Seed^uint64(task.Index)<<32
	if cfg.Output != "" {
		cfg.Output += "-" + taskName(task.Index)
	}
	res, err := mh.Sample(ctx, t, cfg)
	if errors.Is(err, mh.ErrNotConverged) && cfg.Draws > 0 && c.count() > 1 {
		if saved, _ := checkpoint.Read(cfg.Checkpoint); saved != nil && saved.Report.Stopped == "" {
			return res, nil // it has drawn all that it was to
		}
	}
	return res, err
}

// enter records the task's batch in the folder, and returns what that holds.
func (task Task) enter(cfg mh.Config) (f folder, c *contents, err error) {
	b := task.batch
	if b == (batch{}) {
		b = batch{last: task.Count - 1, step: 1, elements: task.Count, ranks: 1}
		if task.Index < 0 || task.Index >= task.Count || task.Count > MaxTasks {
			return f, nil, fmt.Errorf("cluster: %w: task %d of %d; Index must be from 0 to Count-1, and Count at most %d", mh.ErrConfig, task.Index, task.Count, MaxTasks)
		}
	}
	if f, err = folderOf(cfg); err != nil {
		return f, nil, err
	}
	// So a merge misses those tasks of the batch that never start.
	if err = f.mark(batchName, b.first, b.last, b.step, b.elements, b.ranks); err != nil {
		return f, nil, err
	}
	c, err = f.list()
	return f, c, err
}

// defaultMinESS is that of mh.Config.
const defaultMinESS = 1000

// shareOf returns cfg with the thresholds that one task is to meet.
func shareOf(cfg mh.Config, c *contents) mh.Config {
	if cfg.SkipVerdict {
		return cfg
	}
	cfg.MinESS = cmp.Or(cfg.MinESS, defaultMinESS)
	if count := float64(c.count()); count > 1 {
		const spare = 1.2
		cfg.MinESS, cfg.MinTailESS = cfg.MinESS*spare/count, cfg.MinTailESS*spare/count
		if cfg.Draws == 0 {
			// Over many chains, R-hat exceeds 1 by about one over the ESS of each.
			perChain := math.Round(1.5 / (cmp.Or(cfg.MaxRHat, 1.01) - 1))
			cfg.MinESS = max(cfg.MinESS, perChain*float64(cmp.Or(cfg.Chains, 4)))
		}
	}
	if cfg.Draws == 0 {
		cfg.MinESS = max(cfg.MinESS, float64(c.goal))
	}
	return cfg
}
