package cluster_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/cluster"
)

func normalAt(mean float64) mh.Target {
	return mh.Func(1, func(x []float64) float64 { return -(x[0] - mean) * (x[0] - mean) / 2 })
}

// setEnv leaves the given variables as the only ones of any launcher.
func setEnv(t *testing.T, settings string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "OMPI_") || strings.HasPrefix(name, "PMI_") {
			t.Setenv(name, "")
		}
	}
	for setting := range strings.FieldsSeq(strings.ReplaceAll(settings, "@", "SLURM_ARRAY_TASK_")) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func TestHere(t *testing.T) {
	for env, want := range map[string][2]int{
		"":                                      {0, 1},
		"@ID=7 @MIN=1 @MAX=10 @COUNT=10":        {7, 10},
		"SLURM_PROCID=0 SLURM_NTASKS=8":         {0, 1}, // a batch script without srun
		"SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8": {5, 8},
		"PMI_RANK=2 PMI_SIZE=3":                 {2, 3},
		"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1": {3, 4},
		"@ID=2 @MIN=0 @MAX=2 @COUNT=3 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2":                  {5, 6},
	} {
		setEnv(t, env)
		if task, err := cluster.Here(); err != nil || [2]int{task.Index, task.Count} != want {
			t.Errorf("%q: got task %d of %d and %v, want %v", env, task.Index, task.Count, err, want)
		}
	}
	for _, env := range []string{"@ID=three", "@ID=-1", "PMI_RANK=3 PMI_SIZE=3", "@ID=0 @MAX=999999 @COUNT=1000000"} {
		setEnv(t, env)
		if _, err := cluster.Sample(t.Context(), normalAt(0), mh.Config{Checkpoint: t.TempDir()}); !errors.Is(err, mh.ErrConfig) {
			t.Errorf("%q: got %v", env, err)
		}
	}
}

func runAll(t *testing.T, count int, target mh.Target, cfg mh.Config) {
	t.Helper()
	for index := range count {
		run(t, cluster.Task{Index: index, Count: count}, target, cfg)
	}
}

func run(t *testing.T, task cluster.Task, target mh.Target, cfg mh.Config) {
	t.Helper()
	if _, err := task.Sample(t.Context(), target, cfg); err != nil {
		t.Fatal(err)
	}
}

func TestLaptopRunIsThatOfSample(t *testing.T) {
	setEnv(t, "")
	cfg := mh.Config{Seed: 5}
	want, _ := mh.Sample(t.Context(), normalAt(0), cfg)
	cfg.Checkpoint = t.TempDir()
	if _, err := cluster.Sample(t.Context(), normalAt(0), cfg); err != nil {
		t.Fatal(err)
	}
	got, err := cluster.Merge(t.Context(), normalAt(0), cfg)
	if err != nil || !reflect.DeepEqual(got.Draws.Param(0), want.Draws.Param(0)) {
		t.Errorf("got %v and\n%v\nwant\n%v", err, got, want)
	}
}

func TestMergedDrawsAreRight(t *testing.T) {
	var scores zoo.Scores
	for seed := range uint64(3) {
		for _, law := range zoo.Plain() {
			cfg := mh.Config{Checkpoint: t.TempDir(), Seed: seed, MinESS: 4000}
			runAll(t, 5, law.Target(false), cfg)
			res, err := cluster.Merge(t.Context(), law.Target(false), cfg)
			if errors.Is(err, mh.ErrNotConverged) { // the pool can fall short of its parts; one more submission must do
				runAll(t, 5, law.Target(false), cfg)
				res, err = cluster.Merge(t.Context(), law.Target(false), cfg)
			}
			if err != nil || res.Draws.NumChains() != 20 {
				t.Fatalf("%s: got %v and\n%v", law.Name, err, res)
			}
			scores.AddAll(res.Draws, law.Reference(50_000, rand.New(rand.NewPCG(seed, 1))))
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestMergeNamesTheTasksAtFault(t *testing.T) {
	cfg := mh.Config{Checkpoint: t.TempDir(), Draws: 500}
	task := func(index int) cluster.Task { return cluster.Task{Index: index, Count: 12} }
	file := func(name string) string { return filepath.Join(cfg.Checkpoint, name+".ckpt") }
	changed := func(change func(*mh.Config)) mh.Config {
		other := cfg
		change(&other)
		return other
	}
	run(t, task(0), normalAt(0), changed(func(c *mh.Config) { c.Thin = 2 }))
	run(t, task(1), normalAt(0), cfg)
	run(t, task(2), normalAt(0), cfg)
	run(t, task(3), normalAt(0.01), cfg)
	run(t, task(4), normalAt(0), changed(func(c *mh.Config) { c.Seed = 1 }))
	run(t, task(5), normalAt(0), changed(func(c *mh.Config) { c.Draws = 100 }))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := task(6).Sample(cancelled, normalAt(0), cfg); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	saved, err := os.ReadFile(file("task-0001"))
	if err = errors.Join(err, os.WriteFile(file("task-0007"), saved, 0o666), os.WriteFile(file("task-0008"), saved[:100], 0o666),
		os.WriteFile(file("task-0001 copy"), saved, 0o666)); err != nil {
		t.Fatal(err)
	}

	res, err := cluster.Merge(t.Context(), normalAt(0), cfg)
	faults, ok := errors.AsType[*cluster.TaskError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	got := [][]int{faults.Missing, faults.Unfinished, faults.Duplicated, faults.Mismatched, faults.Damaged}
	if want := [][]int{{9, 10, 11}, {5, 6}, {7}, {0, 3, 4}, {8}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, want := range []string{"missing tasks: 9-11;", "streams of task 1", "0,3-4 (task 0: Thin is 2 there and 0 here", "cut off", "task-0001 copy.ckpt"} {
		if !strings.Contains(err.Error()+res.String(), want) {
			t.Errorf("%q is missing from\n%v\n%v", want, err, res)
		}
	}
	if res.Draws.Len() != 4*(500+500+100) {
		t.Errorf("%d draws, from tasks 1, 2 and 5", res.Draws.Len())
	}
}

func TestArraysWithGapsAndResubmittedElements(t *testing.T) {
	cfg := mh.Config{Checkpoint: t.TempDir()}
	submit := func(env string) error {
		setEnv(t, env)
		if _, err := cluster.Sample(t.Context(), normalAt(0), cfg); err != nil {
			t.Fatal(err)
		}
		_, err := cluster.Merge(t.Context(), normalAt(0), cfg)
		return err
	}
	for _, step := range []struct{ env, want string }{
		{"@ID=4 @MIN=2 @MAX=6 @STEP=2 @COUNT=3", "missing tasks: 2,6;"},
		{"@ID=6 @MIN=6 @MAX=6 @STEP=1 @COUNT=1", "missing tasks: 2;"},
		{"@ID=2 @MIN=2 @MAX=6 @STEP=1 @COUNT=4", "missing tasks: 1 of an array with uneven gaps"}, // 2,3,4,6
	} {
		if err := submit(step.env); err == nil || !strings.Contains(err.Error(), step.want) {
			t.Errorf("after %q: got %v, want %q", step.env, err, step.want)
		}
	}
	if err := submit("@ID=3 @MIN=2 @MAX=6 @STEP=1 @COUNT=4"); err != nil {
		t.Error(err)
	}
}

func TestResubmittingExtends(t *testing.T) {
	cfg := mh.Config{Checkpoint: t.TempDir()}
	runAll(t, 3, normalAt(0), cfg)
	first, _ := cluster.Merge(t.Context(), normalAt(0), cfg)
	strict := cfg
	strict.MinESS = 1.3 * first.Verdict.MinESS
	_, once := cluster.Merge(t.Context(), normalAt(0), strict)
	_, twice := cluster.Merge(t.Context(), normalAt(0), strict)
	if !errors.Is(once, mh.ErrNotConverged) || twice == nil || once.Error() != twice.Error() {
		t.Fatalf("got\n%v\nand then\n%v", once, twice)
	}
	runAll(t, 3, normalAt(0), cfg)
	second, err := cluster.Merge(t.Context(), normalAt(0), strict)
	if err != nil {
		t.Fatal(err)
	}
	for k, chain := range first.Draws.Param(0) {
		if !slices.Equal(second.Draws.Param(0)[k][:len(chain)], chain) {
			t.Errorf("chain %d has lost its first draws", k)
		}
	}
}

func TestFixedDrawsAreJudgedTogether(t *testing.T) {
	cfg := mh.Config{Checkpoint: t.TempDir(), Draws: 400, MinESS: 3000, Output: filepath.Join(t.TempDir(), "run")}
	cfg.Method = mh.Metropolis{Proposal: mh.Box(3)} // about four draws to an effective one
	runAll(t, 3, normalAt(0), cfg)
	if _, err := cluster.Merge(t.Context(), normalAt(0), cfg); !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "Draws is fixed at 400") {
		t.Fatalf("got %v", err)
	}
	cfg.Draws = 2000 // too few for any task alone
	runAll(t, 3, normalAt(0), cfg)
	if _, err := cluster.Merge(t.Context(), normalAt(0), cfg); err != nil {
		t.Error(err)
	}
	if d, err := chainio.Read(cfg.Output + "-task-0002"); err != nil || d.Len() != 4*2000 {
		t.Errorf("the chain files of task 2 give %v", err)
	}
}

func TestParameterThatNeverMovesDoesNotPass(t *testing.T) {
	firstAlone := mh.ProposalFunc(func(dst, _ []float64, rng *rand.Rand) float64 {
		dst[0] += 2 * rng.NormFloat64()
		return 0
	})
	target := zoo.Gaussian(2).Target(false)
	cfg := mh.Config{Checkpoint: t.TempDir(), Draws: 2000, Init: [][]float64{{0, 0}}, Method: mh.Metropolis{Proposal: firstAlone}}
	runAll(t, 2, target, cfg)
	if _, err := cluster.Merge(t.Context(), target, cfg); !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "task 0-1: x[2] never moved") {
		t.Errorf("got %v", err)
	}
}

func TestEvidenceIsPooled(t *testing.T) {
	target := mh.Posterior(mh.FlatPrior([]float64{-10}, []float64{10}), normalAt(0))
	cfg := mh.Config{Checkpoint: t.TempDir(), Method: mh.Tempered{}}
	runAll(t, 4, target, cfg)
	res, err := cluster.Merge(t.Context(), target, cfg)
	evidence, noEvidence := res.Evidence()
	if want := math.Log(math.Sqrt(2*math.Pi) / 20); err != nil || noEvidence != nil || !(math.Abs(evidence.Log-want) < zoo.MaxZ*evidence.Error) || evidence.Error > 0.05 {
		t.Errorf("got %v, %v and %v, want %.4f", evidence, err, noEvidence, want)
	}
}

func TestTasksInDifferentModesDoNotPass(t *testing.T) {
	target := mh.Func(1, func(x []float64) float64 { return -math.Pow(math.Abs(x[0])-30, 2) / 2 })
	cfg := mh.Config{Checkpoint: t.TempDir(), Chains: 1, Init: [][]float64{{0}}, Method: mh.Metropolis{Proposal: mh.Box(3)}}
	runAll(t, 8, target, cfg)
	if _, err := cluster.Merge(t.Context(), target, cfg); !errors.Is(err, mh.ErrNotConverged) {
		t.Errorf("got %v", err)
	}
}

func TestSIGTERMSaves(t *testing.T) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("the process cannot signal itself")
	}
	calls := 0
	target := mh.Func(1, func(x []float64) float64 {
		if calls++; calls == 5000 && self.Signal(syscall.SIGTERM) == nil {
			time.Sleep(50 * time.Millisecond)
		}
		return -x[0] * x[0] / 2
	})
	cfg := mh.Config{Checkpoint: t.TempDir(), Workers: 1, Draws: 1e7}
	stopped, err := cluster.Task{Count: 1}.Sample(t.Context(), target, cfg)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if saved, _ := cluster.Merge(t.Context(), target, cfg); !reflect.DeepEqual(saved.Draws.Param(0), stopped.Draws.Param(0)) {
		t.Error("the saved draws are not those that were made")
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct {
		task cluster.Task
		cfg  mh.Config
	}{
		{cluster.Task{}, mh.Config{Checkpoint: t.TempDir()}},
		{cluster.Task{Index: 2, Count: 2}, mh.Config{Checkpoint: t.TempDir()}},
		{cluster.Task{Count: 2}, mh.Config{}},
		{cluster.Task{Count: 2}, mh.Config{Checkpoint: t.TempDir(), MinESS: -1}},
		{cluster.Task{Count: 2}, mh.Config{Checkpoint: t.TempDir(), Draws: 10, MaxRHat: 0.5}},
	} {
		if _, err := c.task.Sample(t.Context(), normalAt(0), c.cfg); !errors.Is(err, mh.ErrConfig) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if _, err := cluster.Merge(t.Context(), normalAt(0), mh.Config{Checkpoint: t.TempDir()}); !errors.Is(err, mh.ErrConfig) {
		t.Errorf("an empty folder gave %v", err)
	}
}
