package montecarlo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/caught"
	"github.com/ergodic/ergodic/internal/parallel"
	"github.com/ergodic/ergodic/mh"
)

// The errors of this package wrap one of these, or an error of the Target or
// the context.
var (
	// ErrInvalid marks a bad argument, or a func that gave NaN.
	ErrInvalid = errors.New("montecarlo: invalid input")
	// ErrPanic marks a func that panicked or ended its goroutine.
	ErrPanic = errors.New("montecarlo: a user's func did not return")
	// ErrEnvelope marks a target that rises above the envelope given to [Reject].
	ErrEnvelope = errors.New("montecarlo: envelope too low")
	// ErrUnreliable marks a result that rests on too few points, because the
	// proposal seldom reaches what matters. The result is returned with it.
	ErrUnreliable = errors.New("montecarlo: unreliable result")
)

// Options holds the settings of every method. The zero Options are the
// recommended ones.
type Options struct {
	// N is the number of draws, or of points in an integral. 0 means 10,000
	// draws and a million points.
	N int
	// Seed fixes the result; 0 is a seed like any other.
	Seed uint64
	// Workers bounds the goroutines that call funcs; 0 uses all cores. With 1
	// they are called from the caller's goroutine alone.
	Workers int
}

// MaxValues is the most numbers that the draws of one call may hold: 2 GiB.
const MaxValues = 1 << 28

// chunk is the number of points that share a random stream.
const chunk = 256

// A job shares chunks of points among workers.
type job struct {
	Options
	workers []*worker
}

// A worker has its own copies of what is not safe to share.
type worker struct {
	ctx       context.Context
	proposal  mh.Prior
	target    mh.Target // nil in an integral
	x, copied []float64
	source    rand.ChaCha8
	rng       *rand.Rand
	_         cacheline.Pad
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// faultOf returns the error of a Target or Prior that could not be made.
func faultOf(t mh.Target) error {
	if e, ok := t.(interface{ Err() error }); ok && e.Err() != nil {
		return invalid("%w", e.Err())
	}
	return nil
}

func newJob(ctx context.Context, proposal mh.Prior, opt Options, defaultN int) (*job, error) {
	if opt.N < 0 || opt.Workers < 0 {
		return nil, invalid("N is %d and Workers %d; each must be positive, or 0 for the default", opt.N, opt.Workers)
	}
	if proposal == nil {
		return nil, invalid("the proposal is nil; mh.FlatPrior makes one")
	}
	if err := faultOf(proposal); err != nil {
		return nil, err
	}
	if proposal.Dim() < 1 {
		return nil, invalid("the proposal has no parameters")
	}
	j := &job{Options: opt}
	j.N = cmp.Or(opt.N, defaultN)
	for range min(cmp.Or(opt.Workers, runtime.GOMAXPROCS(0)), chunksPerRound) {
		w := &worker{ctx: ctx, proposal: proposal, x: cacheline.Floats(proposal.Dim()), copied: cacheline.Floats(proposal.Dim())}
		if c, ok := proposal.(mh.Cloner); ok {
			if w.proposal, ok = c.Clone().(mh.Prior); !ok {
				return nil, invalid("the Clone of the proposal has no Draw method")
			}
		}
		w.rng = rand.New(&w.source)
		j.workers = append(j.workers, w)
	}
	return j, nil
}

// point returns a copy of the worker's point, which a func may overwrite.
func (w *worker) point() []float64 {
	copy(w.copied, w.x)
	return w.copied
}

// propose draws a point and returns the log density of the proposal there.
func (w *worker) propose() (float64, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, fmt.Errorf("montecarlo: cancelled: %w", err)
	}
	w.proposal.Draw(w.x, w.rng)
	logq := w.proposal.LogProb(w.point())
	if math.IsNaN(logq - logq) {
		return 0, invalid("the proposal's log density is %v at its own draw %v", logq, w.x)
	}
	return logq, nil
}

// chunksPerRound bounds the chunks whose results are held at once.
const chunksPerRound = 1024

// round works on n chunks from number first on, and returns their results in
// order, or the error of the earliest that failed.
func round[T any](j *job, first, n int, work func(w *worker, number int) (T, error)) ([]T, error) {
	results, errs := make([]T, n), make([]error, n)
	var failed atomic.Int64 // a chunk that failed; later ones are not needed
	failed.Store(int64(n))
	parallel.ByWorker(len(j.workers), n, func(worker, i int) {
		if int64(i) > failed.Load() {
			return
		}
		w := j.workers[worker]
		w.source.Seed(parallel.Key(j.Seed, first+i))
		w.guard(&errs[i], func() { results[i], errs[i] = work(w, first+i) })
		if errs[i] != nil {
			failed.Store(int64(i))
		}
	})
	return results, cmp.Or(errs...)
}

// guard runs f and stores in *err why it did not return, if it did not.
func (w *worker) guard(err *error, f func()) {
	returned := false
	defer func() {
		if !returned {
			*err = fmt.Errorf("%w at %v: %w", ErrPanic, w.x, caught.Panic(recover()))
		}
	}()
	f()
	returned = true
}

// overPoints works through N points, and folds the chunks' results in order.
func overPoints[T any](j *job, work func(w *worker, points int) (T, error), fold func(T)) error {
	for first, chunks := 0, (j.N-1)/chunk+1; first < chunks; first += chunksPerRound {
		results, err := round(j, first, min(chunks-first, chunksPerRound), func(w *worker, number int) (T, error) {
			return work(w, min(chunk, j.N-number*chunk))
		})
		if err != nil {
			return err
		}
		for _, r := range results {
			fold(r)
		}
	}
	return nil
}
