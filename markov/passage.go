package markov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ergodic/ergodic/markov/internal/wide"
)

func (m *Matrix) mark(states []int) []bool {
	marked := make([]bool, m.Len())
	for _, i := range states {
		marked[i] = true
	}
	return marked
}

// prospects decides from the graph which states can hit the targets, and which
// can miss them for ever.
func (m *Matrix) prospects(targets []int) (isTarget, canHit, canMiss []bool) {
	isTarget = m.mark(targets)
	if m.IsIrreducible() {
		return isTarget, slices.Repeat([]bool{true}, m.Len()), make([]bool, m.Len())
	}
	back := m.p.Transpose()
	canHit = back.Reach(targets, nil)
	canMiss = back.Reach(where(m.Len(), func(i int) bool { return !canHit[i] }), isTarget)
	for _, i := range targets {
		canMiss[i] = false
	}
	return isTarget, canHit, canMiss
}

// HittingProbabilities returns for each start the probability of ever being at
// one of the targets. Zeros and ones that the graph decides are exact.
func (m *Matrix) HittingProbabilities(ctx context.Context, targets ...int) ([]float64, error) {
	if err := m.checkTargets(targets); err != nil {
		return nil, err
	}
	_, canHit, canMiss := m.prospects(targets)
	hit := make([]float64, m.Len())
	for i, unsure := range canMiss {
		if !unsure {
			hit[i] = 1
		}
	}
	r := m.region(func(i int) bool { return canHit[i] && canMiss[i] })
	totals, err := r.accumulate(ctx, 1, func(dst []float64, i int) { dst[0] = m.expect(i, hit) })
	if err != nil {
		return nil, err
	}
	r.spread(hit, capAtOne(totals))
	return hit, nil
}

// expect returns the mean of f one step after a state.
func (m *Matrix) expect(state int, f []float64) (mean float64) {
	cols, vals := m.p.Row(state)
	for k, j := range cols {
		mean += vals[k] * f[j]
	}
	return mean
}

func capAtOne(probabilities []float64) []float64 {
	for i, p := range probabilities {
		probabilities[i] = min(p, 1)
	}
	return probabilities
}

// ReturnProbability returns the probability of ever coming back to a state.
func (m *Matrix) ReturnProbability(ctx context.Context, state int) (float64, error) {
	if err := m.checkStates(state); err != nil {
		return 0, err
	}
	if m.structure().isRecurrent(state) {
		return 1, nil
	}
	hit, err := m.HittingProbabilities(ctx, state)
	if err != nil {
		return 0, err
	}
	return min(1, m.expect(state, hit)), nil
}

// MeanPassageTimes returns for each start the mean number of steps until the
// chain is at one of the targets: 0 at a target, +Inf if it may never get there.
func (m *Matrix) MeanPassageTimes(ctx context.Context, targets ...int) ([]float64, error) {
	if err := m.checkTargets(targets); err != nil {
		return nil, err
	}
	isTarget, _, canMiss := m.prospects(targets)
	return m.passageTimes(ctx, isTarget, canMiss)
}

func (m *Matrix) passageTimes(ctx context.Context, isTarget, canMiss []bool) ([]float64, error) {
	times, err := m.region(func(i int) bool { return !isTarget[i] && !canMiss[i] }).meanTimes(ctx)
	for i := range times {
		if canMiss[i] {
			times[i] = math.Inf(1)
		}
	}
	return times, err
}

// MeanReturnTimes returns for each state the mean number of steps until the
// chain is back there, which is +Inf for a transient one.
func (m *Matrix) MeanReturnTimes(ctx context.Context) ([]float64, error) {
	weights, err := m.weights(ctx)
	if err != nil {
		return nil, err
	}
	times := make([]float64, m.Len())
	for i, w := range weights {
		if times[i] = math.Inf(1); !w.IsZero() {
			times[i] = wide.From(1).Div(w).Float64()
		}
	}
	return times, nil
}

// PassagePMF returns, for t from 0 to steps, the probability that the chain
// started at from is first at one of the targets at step t.
func (m *Matrix) PassagePMF(ctx context.Context, from, steps int, targets ...int) ([]float64, error) {
	if err := m.checkTargets(targets); err != nil {
		return nil, err
	}
	return m.arrivals(ctx, from, steps, 0, targets)
}

// ReturnPMF returns, for t from 0 to steps, the probability that the chain is
// first back at a state at step t.
func (m *Matrix) ReturnPMF(ctx context.Context, state, steps int) ([]float64, error) {
	return m.arrivals(ctx, state, steps, 1, []int{state})
}

// arrivals is the law of the first time, from earliest on, at one of the targets.
func (m *Matrix) arrivals(ctx context.Context, from, steps, earliest int, targets []int) ([]float64, error) {
	law, err := m.PointMass(from)
	if err := cmp.Or(err, checkSteps(steps, 1, "ask for fewer steps")); err != nil {
		return nil, err
	}
	pmf, next := make([]float64, steps+1), make([]float64, len(law))
	for t := range pmf {
		if err := ctx.Err(); err != nil {
			return nil, stopped(err)
		}
		if t > 0 {
			m.step(next, law)
			law, next = next, law
		}
		if t >= earliest {
			for _, j := range targets {
				pmf[t] += law[j]
				law[j] = 0
			}
		}
	}
	return capAtOne(pmf), nil
}
