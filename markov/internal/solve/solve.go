// Package solve finds stationary laws and sums of rewards of finite chains, to
// a small relative error in every component.
package solve

import (
	"context"
	"errors"

	"github.com/ergodic/ergodic/markov/internal/order"
	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// The two ways in which a solver gives up.
var (
	ErrFill = order.ErrFill
	ErrSlow = errors.New("iteration does not settle, as the chain mixes slowly or its parts are weakly coupled")
)

const (
	directBelow = 1000  // states that are always eliminated
	roundOff    = 1e-13 // the imbalance of a reversible chain
)

// Stationary returns weights in proportion to the stationary law of an
// irreducible chain, by the cheapest method that can vouch for them.
func Stationary(ctx context.Context, a *sparse.Matrix) ([]wide.Float, error) {
	if w := Balance(a, roundOff); w != nil {
		return w, nil
	}
	iterate := func(e effort) solver[wide.Float] {
		return func() ([]wide.Float, error) { return iterateLaw(ctx, a, e) }
	}
	return choose(a, func() ([]wide.Float, error) { return Eliminate(ctx, a) },
		iterate(trialEffort), iterate(longerEffort), iterate(fullEffort(a)))
}

// Eliminate is Stationary by elimination alone.
func Eliminate(ctx context.Context, a *sparse.Matrix) ([]wide.Float, error) {
	p, err := newPlan(ctx, a, 0, keptCells)
	if err != nil {
		return nil, err
	}
	return p.stationary(ctx)
}

// Iterate is Stationary by iteration alone.
func Iterate(ctx context.Context, a *sparse.Matrix) ([]wide.Float, error) {
	if w, err := iterateLaw(ctx, a, longerEffort); !errors.Is(err, ErrSlow) {
		return w, err
	}
	return iterateLaw(ctx, a, fullEffort(a))
}

// System is a chain that is sure to leave its states, and earns rewards until it does.
type System struct {
	Moves   *sparse.Matrix
	Exit    []float64 // the probability of leaving from each state
	Rewards []float64 // per step, finite and not negative; a row of several kinds per state
}

func (s System) width() int { return len(s.Rewards) / len(s.Exit) }

// Accumulate returns the expected total rewards from each start, laid out like
// s.Rewards: the solution x of x = Rewards + Moves x.
func Accumulate(ctx context.Context, s System) ([]float64, error) {
	if len(s.Exit) == 0 {
		return nil, nil
	}
	iterate := func(e effort) solver[float64] {
		return func() ([]float64, error) { return iterateRewards(ctx, s, e) }
	}
	return choose(s.Moves, func() ([]float64, error) { return AccumulateExactly(ctx, s) },
		iterate(trialEffort), iterate(longerEffort), iterate(fullEffort(s.Moves)))
}

// AccumulateExactly is Accumulate by elimination alone.
func AccumulateExactly(ctx context.Context, s System) ([]float64, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := newPlan(ctx, s.Moves, 2+s.width(), keptCells)
	if err != nil {
		return nil, err
	}
	return p.accumulate(ctx, s)
}

type solver[T any] func() ([]T, error)

// choose tries elimination and three ever longer iterations, the likeliest to
// succeed first. Graphs that are long, like meshes, mix slowly and are cheap to
// eliminate. Those that are broad mix fast and fill in.
func choose[T any](a *sparse.Matrix, eliminate, trial, longer, full solver[T]) (x []T, err error) {
	if a.Len() <= directBelow || isDense(a) {
		return eliminate()
	}
	solvers := []solver[T]{trial, eliminate, longer, full}
	switch long, broad := a.Shape(trialEffort.sweeps, 4*maxFront); {
	case long || a.Bandwidth() <= narrowBand:
		solvers = []solver[T]{eliminate, longer, full}
	case broad:
		solvers = []solver[T]{trial, longer, eliminate, full}
	}
	for _, solve := range solvers {
		if x, err = solve(); !errors.Is(err, ErrSlow) && !errors.Is(err, ErrFill) {
			break
		}
	}
	return x, err
}
