package markov

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/caught"
	"github.com/ergodic/ergodic/internal/parallel"
)

// stepsPerCheck is how far a Walk goes between looks at the context.
const stepsPerCheck = 4 * raceSteps

const iterateInstead = "loop over States instead"

// Path returns the current state of c and the state after each of the given
// number of steps, copied as by [States]. After an error it returns the states
// so far.
func Path[S any](ctx context.Context, c Chain[S], steps int) ([]S, error) {
	if err := checkSteps(steps, 1, iterateInstead); err != nil {
		return nil, err
	}
	if w, ok := any(c).(*Walk); ok && w != nil {
		path, err := w.path(ctx, steps)
		return any(path).([]S), err
	}
	path := make([]S, 0, steps+1)
	for s, err := range States(c) {
		if err != nil {
			return path, err
		}
		if path = append(path, s); len(path) > steps {
			break
		}
		if err := ctx.Err(); err != nil {
			return path, stopped(err)
		}
	}
	return path, nil
}

func (w *Walk) path(ctx context.Context, steps int) ([]int, error) {
	path := make([]int, steps+1)
	path[0] = w.state
	for done := 1; done < len(path); done += stepsPerCheck {
		if err := ctx.Err(); err != nil {
			return path[:done], stopped(err)
		}
		w.Fill(path[done:min(done+stepsPerCheck, len(path))])
	}
	return path, nil
}

var errGoexit = fmt.Errorf("%w: %w", ErrPanic, caught.ErrGoexit)

// PathsOptions describes a set of independent paths.
type PathsOptions struct {
	Paths   int    // at least 1
	Steps   int    // in each path
	Seed    uint64 // path k depends on Seed and k alone
	Workers int    // the most paths run at once; 0: all cores; 1: on the caller's goroutine
}

// Paths runs independent chains in parallel and returns the [Path] of each. It
// calls start once for each path k, from several goroutines at once, with the
// source from which that chain must draw. After an error, or a panic in a
// chain, it returns the states so far.
func Paths[S any](ctx context.Context, start func(k int, src rand.Source) (Chain[S], error), opt PathsOptions) ([][]S, error) {
	switch {
	case start == nil:
		return nil, invalid("the func that starts a chain is nil")
	case opt.Paths < 1:
		return nil, invalid("Paths is %d; ask for at least one", opt.Paths)
	case opt.Workers < 0:
		return nil, invalid("Workers is %d; give 0 for all cores", opt.Workers)
	}
	if err := checkSteps(opt.Steps, opt.Paths, iterateInstead); err != nil {
		return nil, err
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	paths := make([][]S, opt.Paths)
	run := func(k int) {
		if running.Err() != nil {
			return
		}
		err := errGoexit
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("%w: %w", ErrPanic, caught.Panic(r))
			}
			if err != nil {
				fail(fmt.Errorf("%w (in path %d)", err, k))
			}
		}()
		c, startErr := start(k, stream(opt.Seed, k))
		if startErr != nil {
			err = fmt.Errorf("markov: starting a chain: %w", startErr)
			return
		}
		paths[k], err = Path(running, c, opt.Steps)
	}
	parallel.Limited(opt.Workers, opt.Paths, run)
	if err := ctx.Err(); err != nil {
		return paths, stopped(err)
	}
	return paths, context.Cause(running)
}

// stream returns the k-th of a seed's independent sources.
func stream(seed uint64, k int) rand.Source {
	hash := rand.NewChaCha8(parallel.Key(seed, k))
	return rand.NewPCG(hash.Uint64(), hash.Uint64())
}

// Occupation returns the share of the time that paths spend in each state.
func Occupation[S comparable](paths ...[]S) map[S]float64 {
	shares, total := map[S]float64{}, 0
	for _, path := range paths {
		total += len(path)
		for from, to := range stays(path) {
			shares[path[from]] += float64(to - from)
		}
	}
	for s := range shares {
		shares[s] /= float64(total)
	}
	return shares
}

// DwellTimes returns the length in steps of each stay in each state. The last
// stay of a path is left out, since its end was not seen.
func DwellTimes[S comparable](paths ...[]S) map[S][]int {
	times := map[S][]int{}
	for _, path := range paths {
		for from, to := range stays(path) {
			if to < len(path) {
				times[path[from]] = append(times[path[from]], to-from)
			}
		}
	}
	return times
}

// stays yields the bounds of each run of equal states.
func stays[S comparable](path []S) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from, to := 0, 1; to <= len(path); to++ {
			if to == len(path) || path[to] != path[from] {
				if !yield(from, to) {
					return
				}
				from = to
			}
		}
	}
}
