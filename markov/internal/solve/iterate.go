package solve

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

const (
	tolerance = 1e-11 // on the relative error of every component
	forgotten = 1e-10 // two starts that agree so well have shown every mode to decay
	tiniest   = 1e-290
)

// effort bounds an iteration.
type effort struct {
	sweeps   int     // at most
	patience int     // sweeps before the rate of convergence is judged
	hold     float64 // the share of each value that a sweep leaves in place, which breaks cycles
}

var trialEffort = effort{sweeps: 150, patience: 8}

func fullEffort(a *sparse.Matrix) effort {
	sweeps := max(1000, min(1e6, 2e10/(len(a.Col)+a.Len())))
	return effort{sweeps: sweeps, patience: sweeps / 16, hold: 0.125}
}

// repeat calls sweep until the error that it returns is within tolerance, or
// falls too slowly to get there.
func (e effort) repeat(ctx context.Context, sweep func(count int) float64) error {
	earlier, judged := math.Inf(1), e.patience/2
	for count := 1; count <= e.sweeps; count++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		now := sweep(count)
		if now <= tolerance {
			return nil
		}
		if count == judged {
			reach := now * math.Pow(now/earlier, 2*float64(e.sweeps-count)/float64(count))
			if count >= e.patience && !(reach <= tolerance) {
				break
			}
			earlier, judged = now, 2*judged
		}
	}
	return ErrSlow
}

// iterateLaw is Gauss-Seidel iteration: each state in turn passes on the flow
// that has reached it.
//
// A small change per sweep proves nothing, as weakly coupled parts keep the
// mass they start with. So a second, random start runs alongside. Once the two
// agree, every mode has decayed by many orders of magnitude in the sweeps so
// far, and that rate turns the last change into a bound on the error.
func iterateLaw(ctx context.Context, a *sparse.Matrix, e effort) ([]wide.Float, error) {
	n := a.Len()
	if n == 1 {
		return widen([]float64{1}), nil
	}
	x, scale := make([]float64, n), make([]float64, n)
	waiting := make([][2]float64, n)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range n {
		scale[i] = (1 - e.hold) / a.Leaving(i)
		waiting[i] = [2]float64{1, 2 * rng.Float64()}
	}
	ratio := 1.0 // of the two runs' totals
	err := e.repeat(ctx, func(count int) float64 {
		var change, spread, total0, total1 float64
		for i := range n {
			flow := waiting[i]
			w0, w1 := flow[0]*scale[i], flow[1]*scale[i]
			cols, vals := a.Row(i)
			vec.ScatterPairs(waiting, cols, vals, w0, w1)
			waiting[i] = [2]float64{e.hold * flow[0], e.hold * flow[1]} // which drops the self-loop
			if !(flow[0] >= tiniest && w0 <= 1/tiniest) {
				spread = math.Inf(1)
			}
			if d := math.Abs(w0 - x[i]); d > change*w0 {
				change = d / w0
			}
			if d := math.Abs(w0 - ratio*w1); d > spread*w0 {
				spread = d / w0
			}
			x[i], total0, total1 = w0, total0+flow[0], total1+flow[1]
		}
		ratio = total0 / total1
		return max(spread*(tolerance/forgotten), change*max(1, float64(count)/16))
	})
	if err != nil {
		return nil, err
	}
	return widen(x), nil
}

// iterateRewards sums a Gauss-Seidel series, one kind of reward at a time.
//
// The same series for the exit probabilities is known to sum to 1. A term of
// the rewards lies between two multiples of the exits' term, and so does all
// the rest of its series. These bounds close as fast as the chain mixes,
// however rarely it leaves.
func iterateRewards(ctx context.Context, s System, e effort) ([]float64, error) {
	n, width := len(s.Exit), s.width()
	type term struct{ reward, exit, rest float64 } // rest is the sum of the later exit terms
	terms, sums, scale := make([]term, n), make([]term, n), make([]float64, n)
	for i := range scale {
		scale[i] = (1 - e.hold) / (s.Moves.Leaving(i) + s.Exit[i])
	}
	x := make([]float64, len(s.Rewards))
	for kind := range width {
		clear(sums)
		for i := range terms {
			terms[i] = term{rest: 1}
		}
		earns := s.earners(kind)
		err := e.repeat(ctx, func(count int) float64 {
			byTerms, bySums := newInterval(), newInterval()
			for i := n - 1; i >= 0; i-- {
				var t term
				if count == 1 {
					t.reward, t.exit = s.Rewards[i*width+kind], s.Exit[i]
				}
				old := terms[i]
				terms[i] = term{} // which drops the self-loop
				cols, vals := s.Moves.Row(i)
				for k, j := range cols {
					p, u := vals[k], &terms[j]
					t = term{t.reward + p*u.reward, t.exit + p*u.exit, t.rest + p*u.rest}
				}
				t = term{t.reward*scale[i] + e.hold*old.reward, t.exit*scale[i] + e.hold*old.exit, t.rest*scale[i] + e.hold*old.rest}
				terms[i] = t
				sums[i].reward += t.reward
				sums[i].exit += t.exit
				byTerms.include(t.reward, t.exit)
				bySums.include(sums[i].reward, sums[i].exit)
			}
			// The ratios of the sums bound the solution itself, and hence what
			// the walks that have not yet left will earn.
			lo, hi := bySums.lo, bySums.hi
			if byTerms.lo <= byTerms.hi {
				lo, hi = max(lo, byTerms.lo), min(hi, byTerms.hi)
			}
			worst := 0.0
			for i, t := range terms {
				if earns[i] {
					x[i*width+kind] = sums[i].reward + t.rest*(lo+hi)/2
					worst = max(worst, t.rest*math.Abs(hi-lo)/(sums[i].reward+t.rest*lo))
				}
			}
			return worst
		})
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// earners marks the states from which a reward of one kind can be reached.
func (s System) earners(kind int) []bool {
	var sources []int
	for i := range s.Exit {
		if s.Rewards[i*s.width()+kind] > 0 {
			sources = append(sources, i)
		}
	}
	if len(sources) == len(s.Exit) {
		return slices.Repeat([]bool{true}, len(sources))
	}
	return s.Moves.Transpose().Reach(sources, nil)
}

// interval is the range of some ratios.
type interval struct{ lo, hi float64 }

func newInterval() interval { return interval{math.Inf(1), 0} }

// include widens r to hold a/b, unless that is 0/0.
func (r *interval) include(a, b float64) {
	ratio := a / b
	if ratio < r.lo {
		r.lo = ratio
	}
	if ratio > r.hi {
		r.hi = ratio
	}
}
