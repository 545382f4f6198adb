package fit

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/ergodic/ergodic/internal/caught"
	"github.com/ergodic/ergodic/internal/parallel"
)

// failed returns what carries the failure of a user's func as far as catch.
func failed(recovered any) *interruption {
	if carried, ok := recovered.(interruption); ok {
		return &carried
	}
	return &interruption{errorf(ErrFunc, "a func of the model did not return: %w", caught.Panic(recovered))}
}

// each runs n jobs on e's workers. A job that does not return fails in the caller.
func (e *evaluator) each(n int, job func(i int, s *scratch)) {
	if n == 1 || len(e.scratch) == 1 { // allocates nothing
		for i := range n {
			job(i, e.scratch[0])
		}
		return
	}
	var failure atomic.Pointer[interruption]
	parallel.ByWorker(len(e.scratch), n, func(worker, i int) {
		if failure.Load() != nil {
			return
		}
		finished := false
		defer func() {
			if !finished {
				failure.Store(failed(recover()))
			}
		}()
		job(i, e.scratch[worker])
		finished = true
	})
	if w := failure.Load(); w != nil {
		panic(*w)
	}
}

// catch, when deferred, turns a panic in a user's func into an error.
func catch(err *error) {
	if recovered := recover(); recovered != nil {
		*err = failed(recovered).err
	}
}

// An interruption carries an error as far as catch, which spares a search an
// error check at every evaluation.
type interruption struct{ err error }

// Error lets package mh report an interruption that reaches it as a panic.
func (i interruption) Error() string { return i.err.Error() }

func stopIfDone(ctx context.Context) {
	if err := ctx.Err(); err != nil {
		panic(interruption{fmt.Errorf("fit: stopped: %w", err)})
	}
}
