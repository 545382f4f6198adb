package diag

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/internal/vec"
)

// A parameter's draws are seen in two ways. Its rows, pooled, each with a mass,
// give its distribution. Its series, which is all chains end to end with
// repeats expanded, gives its convergence.

// span is a stretch of a series.
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

// layout says where the chains lie in a series.
type layout struct {
	rows, draws int
	whole       []span // one per chain
	halves      []span // two per chain of at least two draws
	middles     []int  // the draws that splitting an odd length leaves out
	splitDraws  int    // draws in the halves
	halfGroup   []int  // the half of an ensemble that each half belongs to; nil without walkers
	weighted    bool   // by importance
	repeated    bool
}

func newLayout(chains []Chain) layout {
	l := layout{whole: make([]span, len(chains)), halves: make([]span, 0, 2*len(chains))}
	walkers := slices.ContainsFunc(chains, func(c Chain) bool { return c.Ensemble != 0 })
	groupOf, groups := map[int]int{}, 0
	for k := range chains {
		c := &chains[k]
		n := c.rows()
		for _, r := range c.Repeats {
			n += r - 1
		}
		s := span{l.draws, l.draws + n}
		l.whole[k] = s
		l.rows += c.rows()
		l.draws += n
		l.weighted = l.weighted || len(c.Weights) > 0
		l.repeated = l.repeated || len(c.Repeats) > 0
		if n%2 == 1 {
			l.middles = append(l.middles, s.lo+n/2)
		}
		if n < 2 {
			continue
		}
		l.halves = append(l.halves, span{s.lo, s.lo + n/2}, span{s.hi - n/2, s.hi})
		if walkers {
			g, seen := groupOf[c.Ensemble]
			if !seen || c.Ensemble == 0 {
				g, groupOf[c.Ensemble] = groups, groups
				groups += 2
			}
			l.halfGroup = append(l.halfGroup, g, g+1)
		}
	}
	l.splitDraws = l.draws - len(l.middles)
	return l
}

func longest(spans []span) (n int) {
	for _, s := range spans {
		n = max(n, s.len())
	}
	return n
}

// massOfRows returns each pooled row's repeat count times its importance
// weight, or nil if there are neither. The masses add up to the equivalent
// count, so formulae written for that many plain draws hold for them too.
func (d *Draws) massOfRows() []float64 {
	if !d.weighted && !d.repeated {
		return nil
	}
	mass := make([]float64, 0, d.rows)
	largest := 0.0
	for _, c := range d.chains {
		for row, w := range c.Weights {
			if c.repeats(row) > 0 {
				largest = max(largest, w)
			}
		}
	}
	var sum, squares float64
	for _, c := range d.chains {
		for row := range c.rows() {
			n, w := float64(c.repeats(row)), 1.0
			if d.weighted {
				w = min(c.Weights[row]/largest, 1)
			}
			mass = append(mass, n*w)
			sum += n * w
			squares += n * w * w
		}
	}
	if d.weighted {
		vec.Scale(mass, sum/squares, mass)
	}
	return mass
}

// weightOfDraws returns the importance weights as a series that adds up to the
// equivalent count, or nil if there are none.
func (d *Draws) weightOfDraws() []float64 {
	if !d.weighted {
		return nil
	}
	w := make([]float64, d.draws)
	d.fillSeries(w, func(c *Chain) []float64 { return c.Weights })
	toEquivalentCount(w)
	return w
}

// toEquivalentCount scales weights so that they add up to (Σw)²/Σw².
func toEquivalentCount(w []float64) {
	largest := floats.Max(w)
	for t := range w {
		w[t] /= largest
	}
	vec.Scale(w, vec.Sum(w)/vec.Dot(w, w), w)
}

// fillSeries writes one column of every chain to dst. Unordered chains are
// shuffled, every column in the same way.
func (d *Draws) fillSeries(dst []float64, column func(*Chain) []float64) {
	for k, s := range d.whole {
		c, x := &d.chains[k], dst[s.lo:s.hi]
		expand(x, column(c), c.Repeats)
		if c.Unordered {
			rand.New(rand.NewPCG(0, uint64(k))).Shuffle(len(x), func(a, b int) { x[a], x[b] = x[b], x[a] })
		}
	}
}

// series returns the series of parameter i, in buf if that is large enough.
func (d *Draws) series(buf []float64, i int) []float64 {
	x := resize(buf, d.draws)
	d.fillSeries(x, func(c *Chain) []float64 { return c.Values[i] })
	prepare(x, d.drawWeight(), d.params[i])
	return x
}

// pooled returns the rows of parameter i, in buf if that is large enough.
func (d *Draws) pooled(buf []float64, i int) []float64 {
	x := resize(buf, d.rows)[:0]
	for k := range d.chains {
		x = append(x, d.chains[k].Values[i]...)
	}
	prepare(x, d.rowMass(), d.params[i])
	return x
}

// prepare unwraps a periodic parameter. Before that it gives draws without mass
// the value of the heaviest, so that whatever they held counts for nothing.
func prepare(x, mass []float64, p Param) {
	heaviest := -1
	for t, m := range mass {
		if m == 0 {
			if heaviest < 0 {
				heaviest = floats.MaxIdx(mass)
			}
			x[t] = x[heaviest]
		}
	}
	if p.Periodic {
		unwrap(x, mass, p)
	}
}

// unwrap cuts a periodic parameter's circle opposite the mean direction and
// lays it out straight, with the mean between the bounds.
func unwrap(x, mass []float64, p Param) {
	period := p.Hi - p.Lo
	var east, north float64
	for t, v := range x {
		sin, cos := math.Sincos(2 * math.Pi * (v - p.Lo) / period)
		east += massAt(mass, t) * cos
		north += massAt(mass, t) * sin
	}
	centre := p.Lo + period*math.Atan2(north, east)/(2*math.Pi)
	var sum, total float64
	for t, v := range x {
		sum += massAt(mass, t) * (v - period*math.Round((v-centre)/period))
		total += massAt(mass, t)
	}
	centre -= period * math.Floor((sum/total-p.Lo)/period)
	for t, v := range x {
		x[t] = v - period*math.Round((v-centre)/period)
	}
}

// massAt returns mass[t], where nil stands for all ones.
func massAt(mass []float64, t int) float64 {
	if mass == nil {
		return 1
	}
	return mass[t]
}

// resize returns a slice of length n with arbitrary contents, reusing buf if
// it can.
func resize[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, n, n+n/8) // a sampler's next verdict is often on a few more draws
	}
	return buf[:n]
}

// count is 1 for true. The compiler makes it without a branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
