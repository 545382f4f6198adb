package fit

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A workerPanic carries a failure of a user's func to the calling goroutine.
type workerPanic struct {
	value any // nil after runtime.Goexit
	stack []byte
}

func (w *workerPanic) Error() string {
	if w.value == nil {
		return "the func ended its goroutine, as t.Fatal does\n" + string(w.stack)
	}
	return fmt.Sprintf("%v\n%s", w.value, w.stack)
}

// each runs n jobs on e's workers, of which the caller's goroutine is the first.
func (e *evaluator) each(n int, job func(i int, s *scratch)) {
	var (
		next    atomic.Int64
		failure atomic.Pointer[workerPanic]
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
					failure.Store(&workerPanic{recover(), debug.Stack()})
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
		panic(w)
	}
}

// catch, when deferred, turns a panic in a user's func into an error.
func catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case interruption:
		*err = value.err
	case *workerPanic:
		*err = errorf(ErrFunc, "a func of the model panicked: %w", value)
	default:
		*err = errorf(ErrFunc, "a func of the model panicked: %w", &workerPanic{value, debug.Stack()})
	}
}

// An interruption carries an error as far as catch, which spares a search an
// error check at every evaluation.
type interruption struct{ err error }

func stopIfDone(ctx context.Context) {
	if err := ctx.Err(); err != nil {
		panic(interruption{fmt.Errorf("fit: stopped: %w", err)})
	}
}
