package mh_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// tied is n standard normals whose sum is measured as 0 ± 1. It caches the sum,
// and panics if its calls come out of turn.
type tied struct {
	n          int
	bug        string
	offset     float64
	sum, trial float64
	open       bool
	tick       func()
	full       *int // counts the calls of LogProb
}

func (t *tied) Dim() int         { return t.n }
func (t *tied) Clone() mh.Target { c := *t; return &c }

func (t *tied) expect(open, next bool) {
	if t.open != open {
		panic("a call out of turn")
	}
	if t.open = next; t.tick != nil {
		t.tick()
	}
}

func (t *tied) LogProb(x []float64) float64 {
	if t.expect(false, false); t.full != nil {
		*t.full++
	}
	sum, squares := 0.0, 0.0
	for _, v := range x {
		sum, squares = sum+v, squares+v*v
	}
	return t.offset - (squares+sum*sum)/2
}

func (t *tied) Reset(x []float64) {
	t.expect(false, false)
	t.sum = 0
	for _, v := range x {
		t.sum += v
	}
}

func (t *tied) Change(params []int, from, to []float64) (change float64) {
	t.expect(false, true)
	t.trial = t.sum
	for _, i := range params {
		t.trial += to[i] - from[i]
		change -= (to[i]*to[i] - from[i]*from[i]) / 2
		switch {
		case t.bug == "a false edge" && to[i] > 0.5:
			return math.Inf(-1)
		case t.bug == "a small term in one parameter" && i == 1:
			change += 0.02 * (to[i] - from[i])
		}
	}
	if t.bug == "a missing term" {
		return change
	}
	return change - (t.trial*t.trial-t.sum*t.sum)/2
}

func (t *tied) Keep() {
	if t.expect(true, false); t.bug != "a stale cache" {
		t.sum = t.trial
	}
}

func (t *tied) Undo() {
	if t.expect(true, false); t.bug == "no undoing" {
		t.sum = t.trial
	}
}

func (t *tied) MarshalBinary() ([]byte, error) { return fmt.Append(nil, t.sum), nil }

func (t *tied) UnmarshalBinary(b []byte) error {
	_, err := fmt.Sscan(string(b), &t.sum)
	return err
}

// tiedLaw draws from tied: its covariance is I - 11'/(n+1).
func tiedLaw(n int) zoo.Law {
	return zoo.Law{Dim: n, Draw: func(dst []float64, rng *rand.Rand) {
		miss := rng.NormFloat64()
		for i := range dst {
			dst[i] = rng.NormFloat64()
			miss += dst[i]
		}
		for i := range dst {
			dst[i] -= miss / float64(n+1)
		}
	}}
}

func incrementalMethods() map[string]mh.Method {
	return map[string]mh.Method{
		"Slice": mh.Slice{},
		"boxes": eachAlone(4, mh.Metropolis{Proposal: mh.Box(2)}),
		"nested": mh.Blocks{
			{Params: []int{3, 0}},
			{Params: []int{2, 1}, Method: mh.RandomBlocks{{Params: []int{1}}, {Params: []int{0}, Method: mh.Metropolis{}}}},
		},
	}
}

func TestIncrementalTargetGivesItsLaw(t *testing.T) {
	skipIfShort(t)
	for name, method := range incrementalMethods() {
		var s zoo.Scores
		scoreRuns(t, &s, tiedLaw(4), &tied{n: 4}, mh.Config{Method: method}, 8)
		if err := s.Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWrongIncrementsAreCaught(t *testing.T) {
	for name, method := range incrementalMethods() {
		for _, bug := range []string{"a missing term", "a stale cache", "no undoing", "a false edge", "a small term in one parameter"} {
			if _, err := mh.Sample(t.Context(), &tied{n: 4, bug: bug}, mh.Config{Method: method}); !errors.Is(err, mh.ErrIncrement) {
				t.Errorf("%s with %s: got %v", name, bug, err)
			}
		}
	}
}

func TestRoundingIsNoWrongIncrement(t *testing.T) {
	far := [][]float64{{1e8, 0, 0, 0}, {0, -1e9, 0, 0}, {0, 0, 1e7, 1e7}, {0, 0, 0, 0}}
	converged(t, &tied{n: 4, offset: 1e11}, mh.Config{Method: mh.Slice{}})
	converged(t, &tied{n: 4}, mh.Config{Method: mh.Slice{}, Init: far, Warmup: mh.NoWarmup, Draws: 3000, SkipVerdict: true})
	converged(t, &tied{n: 4}, mh.Config{Method: mh.Slice{}, Init: far})
}

func TestIncrementalTargetMustClone(t *testing.T) {
	_, err := mh.Sample(t.Context(), struct{ mh.Incremental }{&tied{n: 2}}, mh.Config{})
	if !errors.Is(err, mh.ErrConfig) || !strings.Contains(err.Error(), "Clone") {
		t.Errorf("got %v", err)
	}
}

// allocated returns the bytes and the objects that a run of one chain allocates.
func allocated(t *testing.T, target mh.Target, method mh.Method, steps int) (bytes, objects float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	converged(t, target, mh.Config{Method: method, Chains: 1, Workers: 1, Warmup: 40, Draws: 2, Thin: steps / 2, SkipVerdict: true})
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc), float64(after.Mallocs - before.Mallocs)
}

func TestManyBlocksCostInProportion(t *testing.T) {
	skipIfShort(t)
	const n, steps = 10_000, 40
	full := 0
	bytes, _ := allocated(t, &tied{n: n, full: &full}, eachAlone(n, mh.Metropolis{Proposal: mh.Box(1)}), steps)
	if bytes > 5000*n || full > 200 {
		t.Errorf("%.0f bytes a block, and %d full evaluations for %d updates", bytes/n, full, 2*steps*n)
	}
}

func TestBlockStepsAllocateNothing(t *testing.T) {
	for name, method := range incrementalMethods() {
		_, few := allocated(t, &tied{n: 4}, method, 10)
		if _, many := allocated(t, &tied{n: 4}, method, 5000); many > few+500 {
			t.Errorf("%s: %.0f allocations in 10 steps, and %.0f in 5000", name, few, many)
		}
	}
}

// ring is an Ising model: spins of 0 or 1 on a ring, where each pair of equal
// neighbours adds 1 to the log density. It needs no cache.
type ring struct{ n int }

func (r ring) Dim() int         { return r.n }
func (r ring) Clone() mh.Target { return r }

// bond returns the term of spin i and the next.
func (r ring) bond(x []float64, i int) float64 { return 1 - math.Abs(x[i%r.n]-x[(i+1)%r.n]) }

func (r ring) LogProb(x []float64) (sum float64) {
	for i := range x {
		sum += r.bond(x, i)
	}
	return sum
}

// Change is written for Slice, which moves one spin at a time.
func (r ring) Change(params []int, from, to []float64) float64 {
	i := params[0] + r.n
	return r.bond(to, i-1) + r.bond(to, i) - r.bond(from, i-1) - r.bond(from, i)
}

func (ring) Reset([]float64) {}
func (ring) Keep()           {}
func (ring) Undo()           {}

func ExampleIncremental() {
	spins := ring{n: 100}
	info := mh.Info{
		DerivedNames: []string{"aligned"},
		Derive:       func(dst, x []float64) { dst[0] = spins.LogProb(x) / 100 },
	}
	for i := range spins.n {
		info.Constraints = append(info.Constraints, mh.Discrete(i, 0, 1))
	}
	res, err := mh.Sample(context.Background(), mh.With(spins, info), mh.Config{Method: mh.Slice{}, Judge: []string{"aligned"}, MinESS: 4000})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.2f of the neighbours are aligned; exactly %.2f\n", res.Draws.Mean(100), math.E/(1+math.E))
	// Output: 0.73 of the neighbours are aligned; exactly 0.73
}
