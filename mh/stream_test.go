package mh_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/mh"
)

func checkFilesHold(t *testing.T, root string, want *diag.Draws) {
	t.Helper()
	got, err := chainio.Read(root)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range want.Names() {
		if !reflect.DeepEqual(got.Param(got.Index(name)), want.Param(i)) {
			t.Fatalf("the files' %d draws of %s are not the run's %d", got.Len(), name, want.Len())
		}
	}
	for k := range want.NumChains() {
		if got, want := got.Chain(k), want.Chain(k); got.Ensemble != want.Ensemble || len(got.Stats) != len(want.Stats) {
			t.Fatalf("chain %d is of ensemble %d with %d records, want %d and %d", k, got.Ensemble, len(got.Stats), want.Ensemble, len(want.Stats))
		}
	}
}

// inTurns returns the draws in the order of a Stream.
func inTurns(d *diag.Draws) (draws []mh.Draw) {
	chains := chainsOf(d)
	for index := range chains[0].LogProb {
		for k, c := range chains {
			draw := mh.Draw{Chain: k, Index: index, LogProb: c.LogProb[index]}
			for _, column := range c.Values {
				draw.X = append(draw.X, column[index])
			}
			draws = append(draws, draw)
		}
	}
	return draws
}

func TestStreamedDrawsAreThoseOfSample(t *testing.T) {
	for _, c := range someResumables() {
		t.Run(c.name, func(t *testing.T) {
			cfg := c.config
			cfg.Draws, cfg.SkipVerdict, cfg.MinESS = 200, true, 0
			want := converged(t, c.target(func() {}), cfg)
			cfg.Output = filepath.Join(t.TempDir(), "run")
			stream := mh.NewStream(c.target(func() {}), cfg)
			var got []mh.Draw
			for draw, err := range stream.Draws(t.Context()) {
				if got = append(got, draw); err != nil {
					t.Fatal(err)
				}
			}
			if !reflect.DeepEqual(got, inTurns(want.Draws)) {
				t.Errorf("the %d draws that were yielded are not the %d of Sample", len(got), want.Draws.Len())
			}
			checkSameRun(t, stream.Result(), want)
			checkFilesHold(t, cfg.Output, want.Draws)
		})
	}
}

func TestStreamGoesOnWhereItsLoopWasLeft(t *testing.T) {
	cfg := mh.Config{Draws: 30_000, Chains: 3}
	all := converged(t, scaledBell(0, 2), cfg)
	// So little memory that the copy is thinned, also between resumes.
	cfg.Checkpoint, cfg.Output, cfg.MaxMemory = tempCheckpoint(t), filepath.Join(t.TempDir(), "run"), 200_000
	stream := mh.NewStream(scaledBell(0, 2), cfg)
	var got []mh.Draw
	for _, until := range []int{1, 2, 10_000, 50_001, 89_999, 90_001, 90_001} {
		for draw, err := range stream.Draws(t.Context()) {
			if got = append(got, draw); err != nil {
				t.Fatal(err)
			}
			if len(got) == until {
				break
			}
		}
	}
	if !reflect.DeepEqual(got, inTurns(all.Draws)) {
		t.Errorf("the %d draws that were yielded are not the %d of Sample", len(got), all.Draws.Len())
	}
	checkFilesHold(t, cfg.Output, all.Draws)
	res := stream.Result()
	thinned, err := all.Draws.Thin(16)
	if err != nil || res.Thin != 16 || !reflect.DeepEqual(res.Draws.Param(1), thinned.Param(1)) || !res.Verdict.OK() {
		t.Errorf("the result is not every 16th draw: Thin is %d in\n%v", res.Thin, res)
	}
}

func TestCancelledStreamYieldsAllThatItDrew(t *testing.T) {
	ctx, tick := cancelAfter(t, 10_000)
	stream := mh.NewStream(standardNormal(tick), mh.Config{Draws: 1e12})
	draws, errs := 0, []error{}
	for _, err := range stream.Draws(ctx) {
		if draws++; err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) != 1 || !errors.Is(errs[0], context.Canceled) || draws-1 != stream.Result().Draws.Len() {
		t.Errorf("%d yields with the errors %v, and a result of\n%v", draws, errs, stream.Result())
	}
	for _, err := range mh.NewStream(nil, mh.Config{}).Draws(t.Context()) {
		errs = append(errs, err)
	}
	if len(errs) != 2 || !errors.Is(errs[1], mh.ErrConfig) {
		t.Errorf("got %v for a nil Target", errs[1:])
	}
}

func TestPanicInTheLoopReachesTheCaller(t *testing.T) {
	stream := mh.NewStream(scaledBell(0, 1), mh.Config{Checkpoint: tempCheckpoint(t)})
	for range 2 { // the second finds the checkpoint free
		func() {
			defer func() {
				if cause := recover(); cause != "mine" {
					t.Errorf("recovered %v", cause)
				}
			}()
			for _, err := range stream.Draws(t.Context()) {
				if err == nil {
					panic("mine")
				}
			}
		}()
	}
}

func TestStreamKeepsLittleInMemory(t *testing.T) {
	skipIfShort(t)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // pools outlive the first
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, count := heap(), 0
	cfg := mh.Config{Draws: 1e6, Method: mh.Metropolis{Proposal: mh.Box(3)}}
	for _, err := range mh.NewStream(scaledBell(0, 1), cfg).Draws(t.Context()) {
		if count++; err != nil {
			t.Fatal(err)
		}
		if count%1e6 == 0 && heap()-before > 16<<20 {
			t.Fatalf("%d bytes at draw %d", heap()-before, count)
		}
	}
	if count != 4e6 {
		t.Errorf("%d draws", count)
	}
}

// The draws of a slow Target must show long before its first round ends.
func TestSlowRunCanBeWatched(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var measured atomic.Bool
	cfg := mh.Config{
		Method: mh.Metropolis{Proposal: mh.Box(2)}, Init: slices.Repeat([][]float64{{0, 0}}, 4), Warmup: mh.NoWarmup, Draws: 1e6,
		Output: filepath.Join(t.TempDir(), "run"), Progress: func(p mh.Progress) { measured.Store(p.ESS > 0) },
	}
	for draw, err := range mh.NewStream(standardNormal(func() { time.Sleep(5 * time.Millisecond) }), cfg).Draws(ctx) {
		if err != nil {
			t.Fatal(err)
		}
		if measured.Load() {
			if d, err := chainio.Read(cfg.Output); err != nil || d.Len() <= 4*draw.Index || d.Len() >= 4*4096 {
				t.Errorf("reading the files at draw %d gave %v", draw.Index, err)
			}
			break
		}
	}
}

func TestOutputOfAnotherRunIsRefusedAtOnce(t *testing.T) {
	cfg := mh.Config{Output: filepath.Join(t.TempDir(), "run")}
	want := converged(t, scaledBell(0, 1), cfg)
	if res, err := mh.Sample(t.Context(), scaledBell(0, 1), cfg); !errors.Is(err, fs.ErrExist) || res.Evaluations > 0 {
		t.Errorf("got %v after %d evaluations", err, res.Evaluations)
	}
	checkFilesHold(t, cfg.Output, want.Draws)
	for _, root := range []string{cfg.Output + "2.csv", filepath.Join(cfg.Output+"_1.txt", "below a file")} {
		if res, err := mh.Sample(t.Context(), scaledBell(0, 1), mh.Config{Output: root}); err == nil || !strings.Contains(err.Error(), "Output") || res.Evaluations > 0 {
			t.Errorf("%s: got %v after %d evaluations", root, err, res.Evaluations)
		}
	}
}
