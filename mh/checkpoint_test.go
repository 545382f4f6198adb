package mh_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ergodic/ergodic/mh"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func writeFile(t testing.TB, path string, b []byte) {
	t.Helper()
	if err := os.WriteFile(path, b, 0o666); err != nil {
		t.Fatal(err)
	}
}

// checkRefused wants an ErrCheckpoint that gives the cause, and the file as it was.
func checkRefused(t *testing.T, target mh.Target, cfg mh.Config, cause string) {
	t.Helper()
	before := readFile(t, cfg.Checkpoint)
	_, err := mh.Sample(t.Context(), target, cfg)
	if !errors.Is(err, mh.ErrCheckpoint) || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), cfg.Checkpoint) {
		t.Errorf("got %v, want an ErrCheckpoint with %q", err, cause)
	}
	if !bytes.Equal(readFile(t, cfg.Checkpoint), before) {
		t.Errorf("%s: the file was changed", cause)
	}
}

// scaledBell has a derived quantity of x[0] times factor.
func scaledBell(centre, factor float64) mh.Target {
	return mh.With(mh.Func(1, func(x []float64) float64 { return -(x[0] - centre) * (x[0] - centre) / 2 }),
		mh.Info{DerivedNames: []string{"scaled"}, Derive: func(dst, x []float64) { dst[0] = factor * x[0] }})
}

func TestCheckpointOfAnotherRunIsRefused(t *testing.T) {
	target := scaledBell(0, 1e-20)
	for _, draws := range []int{200, 100_000} { // finished, and not
		base := mh.Config{Checkpoint: tempCheckpoint(t), Method: mh.Metropolis{Proposal: mh.Box(2)}, Draws: draws, SkipVerdict: true}
		ctx, cancel := context.WithCancel(t.Context())
		first := base
		first.Progress = func(p mh.Progress) {
			if p.Phase == mh.Sampling && p.Steps[0] > 0 {
				cancel()
			}
		}
		if _, err := mh.Sample(ctx, target, first); (err == nil) != (draws == 200) {
			t.Fatal(err)
		}
		cancel()
		for cause, change := range map[string]func(*mh.Config){
			"Seed is 0 there and 1 here":                              func(c *mh.Config) { c.Seed = 1 },
			"Chains is 4 there and 2 here":                            func(c *mh.Config) { c.Chains = 2 },
			"Thin is 0 there and 5 here":                              func(c *mh.Config) { c.Thin = 5 },
			"Warmup is 0 there and 50 here":                           func(c *mh.Config) { c.Warmup = 50 },
			"Init is [] there and [[1]] here":                         func(c *mh.Config) { c.Init = [][]float64{{1}} },
			"Method is Metropolis{Proposal: given} there and nil her": func(c *mh.Config) { c.Method = nil },
			"a Box of [2] there and a Box of [3] here":                func(c *mh.Config) { c.Method = mh.Metropolis{Proposal: mh.Box(3)} },
			"Output is not used there and used here":                  func(c *mh.Config) { c.Output = filepath.Join(t.TempDir(), "run") },
			"draws already, and Draws is 100":                         func(c *mh.Config) { c.Draws = 100 },
		} {
			cfg := base
			change(&cfg)
			checkRefused(t, target, cfg, cause)
		}
		for _, c := range []struct {
			cause  string
			target mh.Target
		}{
			{"the log density at a stored point was", scaledBell(0.001, 1e-20)},
			{"scaled at a stored point was", scaledBell(0, 2e-20)},
			{"and is now -Inf", mh.With(mh.Func(1, func([]float64) float64 { return math.Inf(-1) }), mh.Info{DerivedNames: []string{"scaled"}, Derive: func(_, _ []float64) {}})},
			{`parameter 0 is "x[1]" there and "mass" here`, mh.With(target, mh.Info{Names: []string{"mass"}})},
			{`"x[1]" from -9 to 9 here`, mh.With(target, mh.Info{Constraints: []mh.Constraint{mh.Bounded(0, -9, 9)}})},
		} {
			checkRefused(t, c.target, base, c.cause)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	cfg := mh.Config{Checkpoint: tempCheckpoint(t)}
	writeFile(t, cfg.Checkpoint, []byte("time,counts\n1,2\n"))
	checkRefused(t, scaledBell(0, 1), cfg, "does not start as a checkpoint does")
	for _, path := range []string{t.TempDir(), filepath.Join(cfg.Checkpoint, "below a file")} {
		if res, err := mh.Sample(t.Context(), scaledBell(0, 1), mh.Config{Checkpoint: path}); !errors.Is(err, mh.ErrCheckpoint) || res.Evaluations > 0 {
			t.Errorf("%s: got %v after %d evaluations", path, err, res.Evaluations)
		}
	}
	if _, err := mh.Load(cfg.Checkpoint + "2"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a file that is not there", err)
	}
}

func TestCheckpointLeavesOneFile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	converged(t, scaledBell(0, 1), mh.Config{Checkpoint: filepath.Join(folder, "run")})
	if entries, err := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestSecondLiveRunIsRefused(t *testing.T) {
	cfg := mh.Config{Checkpoint: tempCheckpoint(t), Workers: 1}
	var once sync.Once
	converged(t, standardNormal(func() {
		once.Do(func() {
			checkRefused(t, standardNormal(func() {}), cfg, "another live run is using it")
			if _, err := mh.Load(cfg.Checkpoint); !errors.Is(err, mh.ErrNotConverged) {
				t.Errorf("Load gave %v for a run that goes on", err)
			}
		})
	}), cfg)
}

// halfStateful cannot be restored.
type halfStateful struct{ mh.Target }

func (halfStateful) MarshalBinary() ([]byte, error) { return nil, nil }

func TestCheckpointSettingsThatCannotBeHonoured(t *testing.T) {
	for _, cfg := range []mh.Config{{SaveEvery: time.Second}, {SaveEvery: -time.Second, Checkpoint: tempCheckpoint(t)}, {Checkpoint: tempCheckpoint(t)}} {
		if _, err := mh.Sample(t.Context(), halfStateful{mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] })}, cfg); !errors.Is(err, mh.ErrConfig) {
			t.Errorf("%+v: got %v", cfg, err)
		}
	}
}

// The reader's own test tries every length and byte. This one follows some
// through to the end of the run.
func TestHarmedCheckpointResumesOrIsRefused(t *testing.T) {
	cfg := mh.Config{Chains: 2, Draws: 300, SkipVerdict: true}
	want := converged(t, standardNormal(func() {}), cfg)
	cfg.Checkpoint = tempCheckpoint(t)
	for range 5 {
		ctx, tick := cancelAfter(t, want.Evaluations/4)
		_, _ = mh.Sample(ctx, standardNormal(tick), cfg) // the last may finish
	}
	whole := readFile(t, cfg.Checkpoint)
	resumed, refused := 0, 0
	for at := 0; at < len(whole); at += 1 + min(at/2, len(whole)/60) {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, harmed := range [][]byte{whole[:at], flipped} {
			writeFile(t, cfg.Checkpoint, harmed)
			got, err := mh.Sample(t.Context(), standardNormal(func() {}), cfg)
			if err != nil {
				checkRefused(t, standardNormal(func() {}), cfg, "")
				refused++
				continue
			}
			checkSameRun(t, got, want)
			if got, err = mh.Load(cfg.Checkpoint); err != nil {
				t.Fatalf("after a resume from harm at byte %d: %v", at, err)
			}
			checkSameRun(t, got, want)
			resumed++
		}
	}
	if resumed == 0 || refused == 0 {
		t.Errorf("%d resumed and %d refused", resumed, refused)
	}
}
