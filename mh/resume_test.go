package mh_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// A resumable is a run to be interrupted. Its target calls tick at each evaluation.
type resumable struct {
	name   string
	target func(tick func()) mh.Target
	config mh.Config
}

func ticking(l zoo.Law, gradient bool) func(tick func()) mh.Target {
	return func(tick func()) mh.Target {
		counted := l
		counted.New = func() zoo.Density {
			density := l.New()
			return func(grad, x []float64) float64 {
				tick()
				return density(grad, x)
			}
		}
		return counted.Target(gradient)
	}
}

// resumables has every Method, and every path of the default.
func resumables() []resumable {
	bounded, curved := zoo.Declared(zoo.Gamma(3), zoo.Uniform, zoo.Normal), zoo.Gaussian(2).Bent(0, 1, 2)
	twoModes := zoo.Mix([]float64{0.25, 0.75}, zoo.Blob(2, -3, 0.2), zoo.Blob(2, 3, 0.5))
	short := func(m mh.Method) mh.Config { return mh.Config{Method: m, Draws: 300, SkipVerdict: true} }
	return []resumable{
		{"jumps", ticking(bounded, false), mh.Config{}},
		{"jumps on a curve", ticking(curved, false), mh.Config{MinESS: 200, Warmup: 2000}},
		{"jumps between modes", ticking(twoModes, true), mh.Config{Chains: 5}},
		{"edges", ticking(zoo.Product(zoo.Repeat(zoo.Uniform, 3)...), false), mh.Config{MinESS: 200, Warmup: 800}},
		{"from jumps to NUTS", ticking(zoo.Product(zoo.Repeat(zoo.Gumbel, 40)...), true), mh.Config{Draws: 2000, SkipVerdict: true}},
		{"jumps with NUTS", ticking(zoo.Mix([]float64{0.5, 0.5}, kinked(12, -3), kinked(12, 3)), true), mh.Config{Draws: 10_000, SkipVerdict: true}},
		{"a funnel", ticking(zoo.EightSchools(), true), mh.Config{Warmup: 1500, Draws: 3000, SkipVerdict: true}},
		{"jumps with a lead", ticking(zoo.Gaussian(7).Bent(0, 1, 1), false), mh.Config{}},
		{"NUTS", ticking(bounded, true), mh.Config{Method: mh.NUTS{}}},
		{"NUTS without a climb", ticking(zoo.Gaussian(110), true), short(mh.NUTS{})},
		{"fixed proposals", ticking(curved, false), mh.Config{
			Method: mh.Metropolis{Proposal: mh.Mixture(mh.Weighted{Weight: 1, Proposal: mh.Box(1)}, mh.Weighted{Weight: 2, Proposal: &cycling{}})},
			Init:   [][]float64{{0, 0}}, Thin: 3, Warmup: 500, Draws: 500, SkipVerdict: true,
		}},
		{"tempering", ticking(twoModes, false), mh.Config{Method: mh.Tempered{}, Init: [][]float64{{-3, 0}}, MinESS: 200}},
		{"tempering from a prior", func(tick func()) mh.Target {
			return mh.Posterior(mh.FlatPrior([]float64{-9, -9}, []float64{9, 9}), ticking(twoModes, true)(tick))
		}, mh.Config{Method: mh.Tempered{Method: mh.NUTS{}}, Chains: 2, MinESS: 100}},
		{"tempering with fixed proposals", ticking(curved, false), mh.Config{
			Method: mh.Tempered{Method: mh.Metropolis{Proposal: &cycling{}}}, Init: [][]float64{{0, 0}}, Draws: 300, SkipVerdict: true,
		}},
		{"ensemble", ticking(bounded, false), mh.Config{Method: mh.Ensemble{}, MinESS: 300}},
		{"slices", ticking(bounded, false), mh.Config{Method: mh.Slice{}}},
		{"blocks", ticking(bounded, true), short(mh.RandomBlocks{
			{Params: []int{2, 0}}, {Params: []int{1}, Method: mh.NUTS{}}, {Params: []int{2}, Method: mh.Metropolis{Proposal: &cycling{}}, Repeat: 2},
		})},
		{"Gibbs", ticking(pair, false), mh.Config{Method: gibbsOfPair(0.8)}},
		{"increments", func(tick func()) mh.Target { return &tied{n: 4, tick: tick} }, mh.Config{Method: incrementalMethods()["nested"]}},
		{"fast and slow", func(tick func()) mh.Target {
			return mh.Staged(3, 1, func(slow []float64) func([]float64) float64 {
				bend := slow[0] * slow[0]
				return func(x []float64) float64 {
					tick()
					return -(bend + (x[1]-bend)*(x[1]-bend) + x[2]*x[2]) / 2
				}
			})
		}, mh.Config{Method: mh.FastSlow{CostRatio: 50}, Warmup: 300, Draws: 200, SkipVerdict: true}},
		{"a target with state", func(tick func()) mh.Target { return &drifting{tick: tick} }, mh.Config{}},
	}
}

// someResumables leaves most out of a short run, for the tests that add little to the first.
func someResumables() []resumable {
	return slices.DeleteFunc(resumables(), func(c resumable) bool {
		return testing.Short() && !slices.Contains([]string{"jumps", "NUTS", "ensemble", "tempering"}, c.name)
	})
}

// counter is the state of a user's Proposal or Target.
type counter struct{ n uint64 }

func (c *counter) MarshalBinary() ([]byte, error) { return binary.AppendUvarint(nil, c.n), nil }

func (c *counter) UnmarshalBinary(b []byte) error {
	c.n, _ = binary.Uvarint(b)
	return nil
}

// cycling moves the parameters in turn.
type cycling struct{ counter }

func (c *cycling) Clone() mh.Proposal { return &cycling{} }

func (c *cycling) Propose(dst, _ []float64, rng *rand.Rand) float64 {
	c.n++
	dst[c.n%uint64(len(dst))] += rng.NormFloat64()
	return 0
}

// drifting depends on its history in the last digits, as a warm-started solver does.
type drifting struct {
	counter
	tick func()
}

func (d *drifting) Dim() int         { return 2 }
func (d *drifting) Clone() mh.Target { return &drifting{tick: d.tick} }

func (d *drifting) LogProb(x []float64) float64 {
	d.tick()
	d.n++
	return -(x[0]*x[0]+x[1]*x[1])/2 + 1e-12*float64(d.n%7)
}

// cancelAfter returns a context that ends at the nth call of tick.
func cancelAfter(t *testing.T, n int) (ctx context.Context, tick func()) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	var calls atomic.Int64
	return ctx, func() {
		if past := calls.Add(1) - int64(n); 0 <= past && past < 8 {
			cancel()
			time.Sleep(time.Millisecond) // for the run to hear of it
		}
	}
}

func tempCheckpoint(t *testing.T) string { return filepath.Join(t.TempDir(), "run.ckpt") }

func chainsOf(d *diag.Draws) (chains []diag.Chain) {
	for k := 0; d != nil && k < d.NumChains(); k++ {
		chains = append(chains, d.Chain(k))
	}
	return chains
}

// checkSameRun compares the draws bit for bit, and all else that a result says.
func checkSameRun(t *testing.T, got, want *mh.Result) {
	t.Helper()
	if !reflect.DeepEqual(chainsOf(got.Draws), chainsOf(want.Draws)) || want.Draws == nil {
		t.Fatalf("the draws differ: got\n%v\nwant\n%v", got, want)
	}
	words := func(r mh.Result) string {
		params, tempering := r.Draws.Params(), r.Tempering
		r.Draws, r.Tempering = nil, nil
		return fmt.Sprintf("%+v %+v %+v", r, params, *cmp.Or(tempering, &mh.Tempering{}))
	}
	if words(*got) != words(*want) {
		t.Fatalf("got\n%s\nwant\n%s", words(*got), words(*want))
	}
}

func TestResumeGivesTheSameRun(t *testing.T) {
	growth := 1.15
	if testing.Short() {
		growth = 2.5
	}
	for _, c := range resumables() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			want, wantErr := mh.Sample(t.Context(), c.target(func() {}), c.config)
			cfg := c.config
			cfg.Checkpoint = tempCheckpoint(t)
			stops := map[string]int{}
			for n := 3.0; ; n *= growth {
				ctx, tick := cancelAfter(t, int(n))
				cfg.Workers = (cfg.Workers + 1) % 4
				got, err := mh.Sample(ctx, c.target(tick), cfg)
				if errors.Is(err, context.Canceled) {
					stops[strings.Split(err.Error(), ": ")[1]]++
					continue
				}
				if fmt.Sprint(err) != fmt.Sprint(wantErr) {
					t.Fatalf("got the error %v, want %v", err, wantErr)
				}
				checkSameRun(t, got, want)
				break
			}
			if t.Log(stops); len(stops) < 3 && !testing.Short() {
				t.Errorf("not every phase was interrupted: %v", stops)
			}
			loaded, err := mh.Load(cfg.Checkpoint)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("Load gave the error %v, want %v", err, wantErr)
			}
			checkSameRun(t, loaded, want)
		})
	}
}

func TestSavingLeavesTheDrawsAlone(t *testing.T) {
	for _, c := range someResumables() {
		want, _ := mh.Sample(t.Context(), c.target(func() {}), c.config)
		cfg := c.config
		cfg.Checkpoint, cfg.SaveEvery = tempCheckpoint(t), time.Millisecond
		got, _ := mh.Sample(t.Context(), c.target(func() {}), cfg)
		checkSameRun(t, got, want)
	}
}

var standardNormal = ticking(zoo.Gaussian(2), false)

// checkExtends tests that every chain of long starts with that of short.
func checkExtends(t *testing.T, long, short *diag.Draws) {
	t.Helper()
	for i := range short.NumParams() {
		longChains := long.Param(i)
		for k, want := range short.Param(i) {
			if got := longChains[k]; len(got) < len(want) || !reflect.DeepEqual(got[:len(want)], want) {
				t.Fatalf("chain %d of parameter %d has lost some of its first %d draws", k, i, len(want))
			}
		}
	}
}

func TestFinishedRunReturnsAtOnce(t *testing.T) {
	cfg := mh.Config{Checkpoint: tempCheckpoint(t)}
	want := converged(t, standardNormal(func() {}), cfg)
	var calls atomic.Int64
	checkSameRun(t, converged(t, standardNormal(func() { calls.Add(1) }), cfg), want)
	if n := calls.Load(); n == 0 || n > 8 {
		t.Errorf("%d evaluations, where the model is to be checked at two points a chain", n)
	}
}

func TestAskingForMoreExtends(t *testing.T) {
	target, path := standardNormal(func() {}), tempCheckpoint(t)
	starved, err := mh.Sample(t.Context(), target, mh.Config{Checkpoint: path, MinESS: 3000, MaxEvaluations: 3000})
	if !errors.Is(err, mh.ErrNotConverged) {
		t.Fatalf("got %v for a run with too few evaluations", err)
	}
	last := starved.Draws
	for _, cfg := range []mh.Config{{MinESS: 3000}, {MinESS: 8000}, {Draws: 20_000}, {MinESS: 200_000}} {
		cfg.Checkpoint = path
		res := converged(t, target, cfg)
		checkExtends(t, res.Draws, last)
		if res.Draws.Len() <= last.Len() || res.Verdict.MinESS < cfg.MinESS || cfg.Draws > 0 && res.Draws.Len() != 4*cfg.Draws {
			t.Errorf("%+v gave %d draws after %d, with an ESS of %.0f", cfg, res.Draws.Len(), last.Len(), res.Verdict.MinESS)
		}
		last = res.Draws
	}
}

func TestAskingForABetterEvidenceExtends(t *testing.T) {
	target := mh.Posterior(mh.FlatPrior([]float64{-9, -9}, []float64{9, 9}), standardNormal(func() {}))
	cfg := mh.Config{Checkpoint: tempCheckpoint(t), Method: mh.Tempered{}}
	first := converged(t, target, cfg)
	want := first.Tempering.Evidence.Error / 1.5
	cfg.Method = &mh.Tempered{EvidenceError: want}
	second := converged(t, target, cfg)
	if checkExtends(t, second.Draws, first.Draws); second.Tempering.Evidence.Error > want {
		t.Errorf("the evidence is %v", second.Tempering.Evidence)
	}
}

func TestExtendedRunEqualsALongOne(t *testing.T) {
	target, path := standardNormal(func() {}), tempCheckpoint(t)
	converged(t, target, mh.Config{Checkpoint: path, Draws: 1000, Thin: 2})
	got := converged(t, target, mh.Config{Checkpoint: path, Draws: 9000, Thin: 2})
	want := converged(t, target, mh.Config{Draws: 9000, Thin: 2})
	if !reflect.DeepEqual(chainsOf(got.Draws), chainsOf(want.Draws)) {
		t.Error("the draws differ")
	}
}

func TestAskingForLessStopsALongRun(t *testing.T) {
	cfg := mh.Config{Checkpoint: tempCheckpoint(t), Draws: 1e6}
	ctx, tick := cancelAfter(t, 30_000)
	stopped, _ := mh.Sample(ctx, standardNormal(tick), cfg)
	cfg.Draws = 0
	res := converged(t, standardNormal(func() {}), cfg)
	if checkExtends(t, res.Draws, stopped.Draws); res.Draws.Len() > 4*stopped.Draws.Len() {
		t.Errorf("%d draws, though %d were enough", res.Draws.Len(), stopped.Draws.Len())
	}
}

// A step that fails has used random numbers, so saving it would change the run.
func TestFailedStepIsNotSaved(t *testing.T) {
	want := converged(t, standardNormal(func() {}), mh.Config{})
	cfg := mh.Config{Checkpoint: tempCheckpoint(t), SaveEvery: 100 * time.Microsecond, Workers: 1}
	for _, share := range []float64{0.02, 0.2, 0.3} {
		left := int(math.Ceil(share * float64(want.Evaluations)))
		_, err := mh.Sample(t.Context(), standardNormal(func() {
			if left--; left == 0 {
				panic("the solver failed")
			}
		}), cfg)
		if !errors.Is(err, mh.ErrPanic) {
			t.Fatalf("got %v", err)
		}
	}
	checkSameRun(t, converged(t, standardNormal(func() {}), cfg), want)
}
