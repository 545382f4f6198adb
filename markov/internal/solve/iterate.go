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
	tolerance = 2.5e-11 // on the relative error of every component
	forgotten = 1e-10   // two starts that agree so well have shown every mode to decay
	tiniest   = 1e-290
)

// effort bounds an iteration.
type effort struct {
	sweeps   int     // at most
	patience int     // sweeps before the rate of convergence is judged
	hold     float64 // the share of each value that a sweep leaves in place, which breaks cycles
	regroup  int     // sweeps before states are first grouped, for a law; 0: never
}

var (
	trialEffort  = effort{sweeps: 150, patience: 8}
	longerEffort = effort{sweeps: 512, patience: 256, hold: 0.125, regroup: 40}
)

func fullEffort(a *sparse.Matrix) effort {
	sweeps := max(1000, min(1e6, 2e10/(len(a.Col)+a.Len())))
	return effort{sweeps: sweeps, patience: sweeps / 16, hold: 0.125}
}

// repeat calls sweep until the error that it returns is within tolerance, or
// falls too slowly to get there. Any error over enough is as good as another.
func (e effort) repeat(ctx context.Context, sweep func(count int, enough float64) (float64, error)) error {
	earlier, judged := math.Inf(1), e.patience/2
	for count := 1; count <= e.sweeps; count++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		enough := tolerance
		if count == judged {
			enough = math.Inf(1)
		}
		now, err := sweep(count, enough)
		if err != nil || now <= tolerance {
			return err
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
	scale := make([]float64, n)
	waiting, x, before := make([][2]float64, n), make([][2]float64, n), make([][2]float64, n)
	rng, total := rand.NewPCG(1, 1), 0
	for i := range n {
		share := 1 + int(rng.Uint64()>>40) // whole, so that the total is exact
		waiting[i][1], scale[i] = float64(share), (1-e.hold)/a.Leaving(i)
		total += share
	}
	for i := range n {
		waiting[i][0] = float64(total) / float64(n)
	}
	var groups partition
	cuts := int(math.Cbrt(5 * float64(len(a.Col)))) // so that the groups cost about as much as a sweep
	err := e.repeat(ctx, func(count int, enough float64) (float64, error) {
		if count == e.regroup || count == 2*e.regroup || count == 4*e.regroup {
			groups.refine(x, cuts)
		}
		if groups.count > 1 {
			if err := groups.rebalance(ctx, a, waiting, x, func(i int) float64 { return e.hold / scale[i] }); err != nil {
				return 0, err
			}
		}
		x, before = before, x
		vec.PushPairs(waiting, x, scale, a.Start, a.Col, a.Val, e.hold)
		// A mode may have had as little as 1e-3 of the random start.
		rate := math.Pow(forgotten/1e-3, 1/float64(count))
		perChange, worst := rate/(1-rate), 0.0
		for i := 0; i < n && worst <= enough; i++ {
			v := x[i][0]
			if !(v >= tiniest*scale[i] && v <= math.MaxFloat64) {
				return math.Inf(1), nil
			}
			if d := math.Abs(v-before[i][0]) * perChange; d > worst*v {
				worst = d / v
			}
			if d := math.Abs(v-x[i][1]) * (tolerance / forgotten); d > worst*v {
				worst = d / v
			}
		}
		return worst, nil
	})
	if err != nil {
		return nil, err
	}
	weights := make([]wide.Float, n)
	for i := range weights {
		weights[i] = wide.From(x[i][0])
	}
	return weights, nil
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
		err := e.repeat(ctx, func(count int, _ float64) (float64, error) {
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
			return worst, nil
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
