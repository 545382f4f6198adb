package montecarlo

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh"
)

// The errors of this package wrap one of these, or an error of the Target or
// the context.
var (
	// ErrInvalid marks a bad argument, or a func that gave NaN or panicked.
	ErrInvalid = errors.New("montecarlo: bad input")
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
	var next atomic.Int64
	serve := func(w *worker) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			var seed [32]byte
			binary.LittleEndian.PutUint64(seed[:], j.Seed)
			binary.LittleEndian.PutUint64(seed[8:], uint64(first+i))
			w.source.Seed(seed)
			errs[i] = errGoexit
			if errs[i] = w.shield(func() (err error) { results[i], err = work(w, first+i); return err }); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	var all sync.WaitGroup
	for _, w := range j.workers {
		if j.Workers == 1 {
			serve(w)
		} else {
			all.Go(func() { serve(w) })
		}
	}
	all.Wait()
	return results, cmp.Or(errs...)
}

var errGoexit = invalid("a func called t.Fatal or runtime.Goexit; use t.Error in a func that several goroutines call")

// shield runs f, and turns a panic into an error.
func (w *worker) shield(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = invalid("a func panicked at %v: %v", w.x, r)
		}
	}()
	return f()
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
