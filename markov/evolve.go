package markov

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/solve"
)

// PointMass returns the law that is certain of one state.
func (m *Matrix) PointMass(state int) ([]float64, error) {
	if err := m.checkStates(state); err != nil {
		return nil, err
	}
	law := make([]float64, m.Len())
	law[state] = 1
	return law, nil
}

// LawAfter returns the law of the state some steps after it had the given law.
func (m *Matrix) LawAfter(ctx context.Context, law []float64, steps int) ([]float64, error) {
	laws, err := m.Evolve(ctx, law, []int{steps})
	if err != nil {
		return nil, err
	}
	return laws[0], nil
}

// Evolve returns the law of the state at each of the times, in any order, given
// its law at time 0. Up to [MaxDenseStates] states the cost grows only with the
// logarithm of the time; beyond, each step is taken.
func (m *Matrix) Evolve(ctx context.Context, law []float64, times []int) ([][]float64, error) {
	if err := checkResult(len(times), m.Len(), "ask for fewer times"); err != nil {
		return nil, err
	}
	laws := make([][]float64, len(times))
	if err := m.evolve(ctx, law, times, func(k int, law []float64) { laws[k] = slices.Clone(law) }); err != nil {
		return nil, err
	}
	return laws, nil
}

// evolve shows visit the law at each times[k].
func (m *Matrix) evolve(ctx context.Context, start []float64, times []int, visit func(k int, law []float64)) error {
	if err := m.checkWeights("law", start); err != nil {
		return err
	}
	if !sumsToOne(start) {
		return invalid("the law sums to %.12g, not 1; divide it by its sum", vec.Sum(start))
	}
	if len(times) == 0 {
		return nil
	}
	if k := slices.IndexFunc(times, func(t int) bool { return t < 0 }); k >= 0 {
		return invalid("time %d is %d; a number of steps must not be negative", k, times[k])
	}
	law := slices.Clone(start)
	normalise(law)
	if m.squaringPays(slices.Max(times), len(times)) {
		n := m.Len()
		laws := slices.Repeat(law, len(times))
		if err := m.advance(ctx, laws, times); err != nil {
			return err
		}
		for k := range times {
			visit(k, laws[k*n:][:n])
		}
		return nil
	}

	order := where(len(times), func(int) bool { return true })
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	next, now := make([]float64, len(law)), 0
	for _, k := range order {
		for ; now < times[k]; now++ {
			if err := ctx.Err(); err != nil {
				return stopped(err)
			}
			m.step(next, law)
			law, next = next, law
		}
		normalise(law)
		visit(k, law)
	}
	return nil
}

// squaringPays compares the costs of the two ways to take laws through time.
func (m *Matrix) squaringPays(steps, laws int) bool {
	const speedUp = 16 // of a dense product over a sparse one, per multiplication
	n := float64(m.Len())
	dense := float64(bits.Len(uint(steps))) * n * n * (n + 4*float64(laws))
	return n <= MaxDenseStates && n*float64(laws) <= MaxResult && dense < speedUp*float64(steps)*float64(len(m.p.Col))
}

// step sets dst to the law one step after law.
func (m *Matrix) step(dst, law []float64) {
	clear(dst)
	for i, w := range law {
		if w == 0 {
			continue
		}
		cols, vals := m.p.Row(i)
		if len(cols) == len(dst) {
			vec.Axpy(dst, w, vals)
			continue
		}
		for k, j := range cols {
			dst[j] += w * vals[k]
		}
	}
}

// advance takes row k of laws through times[k] steps by repeated squaring.
func (m *Matrix) advance(ctx context.Context, laws []float64, times []int) error {
	n := m.Len()
	power, spare, row := m.dense(), make([]float64, n*n), make([]float64, n)
	for bit := range bits.Len(uint(slices.Max(times))) {
		if bit > 0 {
			if err := compose(ctx, spare, power, power, n); err != nil {
				return err
			}
			power, spare = spare, power
		}
		for k, t := range times {
			if t>>bit&1 == 1 {
				if err := compose(ctx, row, laws[k*n:][:n], power, n); err != nil {
					return err
				}
				copy(laws[k*n:], row)
			}
		}
	}
	return nil
}

// compose sets dst = a b for laws a and a transition matrix b of n states. It
// scales each row to 1, or every squaring would double the rounding of its sum.
func compose(ctx context.Context, dst, a, b []float64, n int) error {
	if err := solve.Product(ctx, dst, a, b, n); err != nil {
		return stopped(err)
	}
	for row := range slices.Chunk(dst, n) {
		normalise(row)
	}
	return nil
}

// dense returns the matrix in row-major order.
func (m *Matrix) dense() []float64 {
	n := m.Len()
	p := make([]float64, n*n)
	m.p.Each(func(i, j int, v float64) { p[i*n+j] = v })
	return p
}

// Power returns the probabilities of going from each state to each in the given
// number of steps.
func (m *Matrix) Power(ctx context.Context, steps int) (*mat.Dense, error) {
	if err := cmp.Or(checkSteps(steps, 0, ""), m.checkDense("LawAfter gives one row")); err != nil {
		return nil, err
	}
	n := m.Len()
	p, spare := m.dense(), make([]float64, n*n)
	if steps == 0 {
		for i := range n {
			spare[i*n+i] = 1
		}
		return mat.NewDense(n, n, spare), nil
	}
	power := slices.Clone(p)
	for bit := bits.Len(uint(steps)) - 2; bit >= 0; bit-- {
		if err := compose(ctx, spare, power, power, n); err != nil {
			return nil, err
		}
		if steps>>bit&1 == 0 {
			power, spare = spare, power
		} else if err := compose(ctx, power, spare, p, n); err != nil {
			return nil, err
		}
	}
	return mat.NewDense(n, n, power), nil
}

// Limit returns the limit of [Matrix.Power]. If there is none the error is
// [ErrPeriodic], and names the states that cycle.
func (m *Matrix) Limit(ctx context.Context) (*mat.Dense, error) {
	n := m.Len()
	if err := cmp.Or(m.checkAperiodic(), checkResult(n, n, "combine AbsorptionProbabilities with StationaryLaws")); err != nil {
		return nil, err
	}
	ends, err := m.AbsorptionProbabilities(ctx)
	if err != nil {
		return nil, err
	}
	laws, err := m.StationaryLaws(ctx, StationaryOptions{})
	if err != nil {
		return nil, err
	}
	limit := mat.NewDense(n, n, nil)
	for i := range n {
		for k, law := range laws {
			for at, j := range law.States {
				limit.Set(i, j, ends.At(i, k)*law.P[at])
			}
		}
	}
	return limit, nil
}

// Distance returns the total variation distance from equilibrium at each of the
// times, given the law at time 0. It needs a single stationary law, and has an
// absolute error of about 1e-15, or 1e-11 where that law is found by iteration.
func (m *Matrix) Distance(ctx context.Context, law []float64, times []int) ([]float64, error) {
	pi, err := m.stationary(ctx)
	if err != nil {
		return nil, err
	}
	distances := make([]float64, len(times))
	if err := m.evolve(ctx, law, times, func(k int, law []float64) { distances[k] = totalVariation(law, pi) }); err != nil {
		return nil, err
	}
	return distances, nil
}

func totalVariation(a, b []float64) float64 { return math.Min(1, floats.Distance(a, b, 1)/2) }
