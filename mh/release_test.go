package mh_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// rewrite changes a checkpoint as another release might have written it.
func rewrite(t *testing.T, path string, change func(*checkpoint.Run)) {
	t.Helper()
	file, saved, err := checkpoint.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	change(saved)
	if err := file.Save(saved); err != nil {
		t.Fatal(err)
	}
}

// otherStates are ways in which the inner state may be of no use.
var otherStates = []func(*checkpoint.Run){
	func(r *checkpoint.Run) { r.StateVersion = "0" },
	func(r *checkpoint.Run) { r.State = r.State[:len(r.State)*9/10] },
}

func TestOtherStateKeepsTheDrawsAndGoesOn(t *testing.T) {
	for i, c := range someResumables() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			cfg := c.config
			cfg.Checkpoint, cfg.Draws, cfg.SkipVerdict, cfg.MinESS = tempCheckpoint(t), 50, true, 0
			before := converged(t, c.target(func() {}), cfg)
			rewrite(t, cfg.Checkpoint, otherStates[i%len(otherStates)])
			checkSameRun(t, converged(t, c.target(func() {}), cfg), before)

			cfg.Draws = 100
			straight := cfg
			straight.Checkpoint = tempCheckpoint(t)
			writeFile(t, straight.Checkpoint, readFile(t, cfg.Checkpoint))
			want := converged(t, c.target(func() {}), straight)
			checkExtends(t, want.Draws, before.Draws)
			if want.Draws.Len() != 2*before.Draws.Len() || want.Evaluations <= before.Evaluations || !strings.Contains(want.String(), "tuned itself again") {
				t.Errorf("got\n%v", want)
			}
			for n := 20; ; n *= 4 { // the second tuning can be resumed like the first
				ctx, tick := cancelAfter(t, n)
				got, err := mh.Sample(ctx, c.target(tick), cfg)
				if checkExtends(t, got.Draws, before.Draws); !errors.Is(err, context.Canceled) {
					checkSameRun(t, got, want)
					break
				}
			}
		})
	}
}

func TestDrawsAfterTuningAgainAreRight(t *testing.T) {
	skipIfShort(t)
	var scores zoo.Scores
	laws := append(zoo.Plain(), zoo.Mix([]float64{0.25, 0.75}, zoo.Blob(2, -3, 0.2), zoo.Blob(2, 3, 0.5)))
	for seed := range uint64(4) {
		for _, law := range laws {
			cfg := mh.Config{Checkpoint: tempCheckpoint(t), Seed: seed, Draws: 200, SkipVerdict: true}
			converged(t, law.Target(seed%2 == 0), cfg)
			rewrite(t, cfg.Checkpoint, otherStates[0])
			cfg.Draws, cfg.SkipVerdict = 0, false
			res := converged(t, law.Target(seed%2 == 0), cfg)
			scores.AddAll(res.Draws, law.Reference(30_000, rand.New(rand.NewPCG(seed, 1))))
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestRecordsOfAnotherKernelKeepTheirColumns(t *testing.T) {
	target := ticking(zoo.Gaussian(2), true)(func() {})
	cfg := mh.Config{Checkpoint: tempCheckpoint(t), Method: mh.NUTS{}, Draws: 100, SkipVerdict: true}
	before := converged(t, target, cfg).Draws.Chain(0).Stats
	rewrite(t, cfg.Checkpoint, func(r *checkpoint.Run) {
		r.StateVersion, r.Layout.Stats = "0", slices.Clone(r.Layout.Stats)
		r.Layout.Stats[slices.Index(r.Layout.Stats, "energy")] = "gone"
	})
	cfg.Draws = 200
	after := converged(t, target, cfg).Draws.Chain(0).Stats
	if !slices.Equal(after["gone"], append(before["energy"], make([]float64, 100)...)) || slices.Min(after["tree_depth"][100:]) < 0 || slices.Max(after["tree_depth"][100:]) < 1 {
		t.Errorf("got %v", after)
	}
}

// storedTarget is the model of the checkpoints in testdata, and must not change.
func storedTarget() mh.Target {
	return mh.With(mh.GradFunc(2, func(grad, x []float64) float64 {
		grad[0], grad[1] = -x[0], -1
		return -x[0]*x[0]/2 - x[1]
	}), mh.Info{
		Names: []string{"mu", "rate"}, Constraints: []mh.Constraint{mh.Bounded(1, 0, 50)},
		DerivedNames: []string{"sum"}, Derive: func(dst, x []float64) { dst[0] = x[0] + x[1] },
	})
}

// The files of testdata/checkpoints stand for users' own: never make them anew.
func TestStoredCheckpointsOpen(t *testing.T) {
	for _, c := range []struct {
		file     string
		cfg      mh.Config
		draws    int
		checksum uint32
		err      error
	}{
		{"format1-finished.ckpt", mh.Config{Method: mh.NUTS{MaxDepth: 8}, Chains: 2, Seed: 1 << 63, Draws: 100, SkipVerdict: true}, 200, 0x2ade541b, nil},
		{"format1-sampling.ckpt", mh.Config{Thin: 2, Init: [][]float64{{0, 1}}}, 216, 0x3489a778, mh.ErrNotConverged},
		{"format1-warming-up.ckpt", mh.Config{Method: mh.Metropolis{Proposal: mh.Box(2)}, Chains: 2, Warmup: 1000}, 0, 0, mh.ErrNotConverged},
	} {
		cfg := c.cfg
		cfg.Checkpoint = tempCheckpoint(t)
		writeFile(t, cfg.Checkpoint, readFile(t, filepath.Join("testdata", "checkpoints", c.file)))
		stored, err := mh.Load(cfg.Checkpoint)
		draws, sum := 0, crc32.NewIEEE()
		for _, chain := range chainsOf(stored.Draws) {
			draws += len(chain.LogProb)
			fmt.Fprint(sum, chain.Values, chain.LogProb, chain.Stats)
		}
		if !errors.Is(err, c.err) || draws != c.draws || sum.Sum32() != c.checksum {
			t.Errorf("%s: got %v and %d draws with the checksum %#x", c.file, err, draws, sum.Sum32())
		}
		if c.err == nil {
			checkSameRun(t, converged(t, storedTarget(), cfg), stored)
		}

		cfg.Draws, cfg.SkipVerdict = 0, false
		res := converged(t, storedTarget(), cfg)
		if stored.Draws != nil {
			checkExtends(t, res.Draws, stored.Draws)
		}
		for i, want := range []float64{0, 1, 1} {
			if z := (res.Draws.Mean(i) - want) / res.Draws.MCSE(i); !(z*z < zoo.MaxZ*zoo.MaxZ) {
				t.Errorf("%s: the mean of %s is %.1f standard errors off", c.file, res.Draws.Names()[i], z)
			}
		}
	}
}
