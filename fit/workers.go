package fit

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ergodic/ergodic/internal/caught"
)

// failed returns what carries the failure of a user's func as far as catch.
func failed(recovered any) *interruption {
	if carried, ok := recovered.(interruption); ok {
		return &carried
	}
	return &interruption{errorf(ErrFunc, "a func of the model did not return: %w", caught.Panic(recovered))}
}

// each runs n jobs on e's workers, of which the caller's goroutine is the first.
func (e *evaluator) each(n int, job func(i int, s *scratch)) {
	var (
		next    atomic.Int64
		failure atomic.Pointer[interruption]
		others  sync.WaitGroup
	)
	work := func(s *scratch) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(i, s)
		}
	}
	for _, s := range e.scratch[1:max(min(n, len(e.scratch)), 1)] {
		others.Add(1)
		go func() {
			finished := false
			defer func() {
				if !finished {
					failure.Store(failed(recover()))
				}
				others.Done()
			}()
			work(s)
			finished = true
		}()
	}
	func() {
		defer others.Wait()
		work(e.scratch[0])
	}()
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
