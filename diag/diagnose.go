package diag

import (
	"math"
	"slices"
)

// finding is the outcome of judging one parameter.
type finding struct {
	mixing
	constant bool
	problem  Problem // without a Symptom if there is none
}

func problem(s Symptom, chain int, format string, args ...any) Problem {
	return Problem{Symptom: s, Chain: chain, format: format, args: args}
}

func (a *analysis) judge(i int, t Thresholds) finding {
	f := finding{mixing: mixing{math.NaN(), math.NaN(), math.NaN()}}
	a.load(i)
	switch length := longest(a.d.whole); {
	case length > 0 && !a.finite():
		f.problem = a.d.firstNotFinite(i)
	case length < 2*minHalf:
		f.problem = problem(TooFewDraws, -1, "the longest chain has %d, and judging one takes %d", length, 2*minHalf)
	case len(a.value) == 1:
		f.constant = true
	default:
		f.mixing = a.mixing()
		if k := a.frozenChain(); k >= 0 {
			f.problem = problem(Stuck, k, "chain %d never leaves %.6g", k, a.value[a.level[a.d.whole[k].lo]])
		} else if !t.metBy(f.mixing) {
			f.problem = a.diagnose(f.mixing, t)
		}
	}
	return f
}

func (d *Draws) firstNotFinite(i int) Problem {
	for k, c := range d.chains {
		for row, v := range c.Values[i] {
			if !isFinite(v) && c.repeats(row) > 0 && massAt(c.Weights, row) > 0 {
				return problem(NotFinite, k, "row %d of chain %d is %g", row, k, v)
			}
		}
	}
	return problem(NotFinite, -1, "its draws overflow")
}

// moveRate returns the share of steps that change the parameter.
func (a *analysis) moveRate() float64 {
	moves, steps := a.moves, -1
	for _, s := range a.d.whole {
		steps += s.len()
		if s.len() > 0 && s.lo > 0 {
			moves -= count(a.level[s.lo] != a.level[s.lo-1])
			steps--
		}
	}
	return float64(moves) / float64(steps)
}

// discrete reports whether the chains keep returning to a few values, in which
// case staying put says nothing about proposals.
func (a *analysis) discrete() bool { return len(a.value) <= 20 && a.moves > 2*len(a.value) }

// frozenChain returns a chain that never moves although the others' rate says
// that it should have many times, or -1. R-hat can miss one among many.
func (a *analysis) frozenChain() int {
	rate := a.moveRate()
	for k, s := range a.d.whole {
		if s.len() < 2*minHalf || rate > 0 && rate*float64(s.len()) < 30 {
			continue
		}
		level := a.level[s.lo:s.hi]
		if slices.ContainsFunc(level, func(l int32) bool { return l != level[0] }) {
			continue
		}
		// A value that the other chains often take is no sign of trouble.
		if mass := a.below[level[0]+1] - a.below[level[0]]; !a.discrete() || mass < a.total()*0.9 {
			return k
		}
	}
	return -1
}

// longestStay returns the longest run of equal draws and its chain.
func (a *analysis) longestStay() (chain int, stay span) {
	for k, s := range a.d.whole {
		run := 0
		for t := s.lo + 1; t < s.hi; t++ {
			run = (run + 1) & -count(a.level[t] == a.level[t-1])
			if run >= stay.len() {
				chain, stay = k, span{t - run, t + 1}
			}
		}
	}
	return chain, stay
}

// diagnose finds out why a parameter misses the thresholds.
func (a *analysis) diagnose(m mixing, t Thresholds) Problem {
	rate := a.moveRate()
	if !a.discrete() {
		// Stays are about geometric, so one of 50 times their mean is no accident.
		k, stay := a.longestStay()
		if n := a.d.whole[k].len(); stay.len() >= n/10 && float64(stay.len())*rate > 50 {
			return problem(Stuck, k, "chain %d stays at %.6g for %d of its %d draws", k, a.value[a.level[stay.lo]], stay.len(), n)
		}
	}
	if !(m.rhat < min(t.MaxRHat, 1.01)) {
		if p := a.disagreement(m); p.Symptom != 0 {
			return p
		}
	}
	if rate < 0.05 && !a.discrete() {
		return problem(StepsTooLarge, -1, "only %.2g%% of the steps move", 100*rate)
	}
	if rate > 0.6 {
		if step := a.typicalStep(); step < 0.4 {
			return problem(StepsTooSmall, -1, "%.0f%% of the steps move, but by only %.2g standard deviations", 100*rate, step)
		}
	}
	if a.weight != nil && a.total() < 0.1*float64(a.d.draws) && a.total() < 2*t.MinESS {
		return problem(UnevenWeights, -1, "the %d draws are worth %.0f of equal weight", a.d.draws, a.total())
	}
	// R-hat - 1 falls, and the ESS grows, about in proportion to the length.
	factor := max(t.MinESS/m.bulk, t.MinTailESS/m.tail, (m.rhat-1)/(t.MaxRHat-1))
	if !(factor > 1 && factor < 1e6) {
		return problem(TooFewDraws, -1, "there are %d", a.d.draws)
	}
	return problem(TooFewDraws, -1, "about %.0f times as many are needed", math.Ceil(factor))
}

// typicalStep returns the root mean square step in normal scores.
func (a *analysis) typicalStep() float64 {
	a.scoreRanks()
	squares := 0.0
	for _, s := range a.d.whole {
		for t := s.lo + 1; t < s.hi; t++ {
			step := a.table[a.level[t]] - a.table[a.level[t-1]]
			squares += step * step
		}
	}
	return math.Sqrt(squares / float64(a.d.draws))
}

// disagreement tells drift and separate modes from the scatter that slow chains
// show by chance, for which it returns no symptom.
func (a *analysis) disagreement(m mixing) Problem {
	if m.rhat > 1.05 {
		if modes, crossings := a.rareCrossings(); modes > 1 && crossings > 0 {
			return problem(DifferentModes, -1, "it has %d modes, and the chains cross between them only %d times", modes, crossings)
		}
	}
	a.scoreRanks()
	location := a.compareStretches()
	switch {
	case location.apart > 1 && location.apart > location.early:
		return problem(DifferentModes, location.outlier, "each chain has settled, but chain %d is in another place than the rest", location.outlier)
	case location.early > 1:
		return problem(Drift, -1, "the start of the chains differs from their end")
	case m.rhat < 1.05:
		return Problem{}
	case a.trend() > 0.8:
		return problem(Drift, -1, "the chains move steadily one way")
	}
	a.scoreFolded()
	switch width := a.compareStretches(); {
	case width.apart > 1 && width.apart > width.early:
		return problem(DifferentModes, width.outlier, "each chain has settled, but chain %d has another width than the rest", width.outlier)
	case width.early > 1:
		return problem(Drift, -1, "the chains' spread changes as they run")
	}
	return Problem{}
}

// rareCrossings returns the number of modes and of moves from one to another,
// if a deep valley parts them and chains seldom cross it. A slow chain's density
// is lumpy too, but such a chain takes as long to cross a lump as to leave it.
func (a *analysis) rareCrossings() (modes, crossings int) {
	if a.discrete() {
		return 0, 0
	}
	density, err := a.d.Density(a.param)
	if err != nil {
		return 0, 0
	}
	peaks := density.Modes()
	if len(peaks) < 2 {
		return 0, 0
	}
	// A chain is in the mode whose peak it passed last.
	passes := 0
	for _, s := range a.d.whole {
		mode, side := -1, -1
		for _, level := range a.level[s.lo:s.hi] {
			next, _ := slices.BinarySearch(peaks, a.value[level])
			if side >= 0 && next != side {
				passed := next - count(next > side)
				passes++
				crossings += count(mode >= 0 && passed != mode)
				mode = passed
			}
			side = next
		}
	}
	// A free random walk passes a point about the root of its steps times.
	stays := float64(crossings + len(a.d.whole))
	if float64(passes) < stays*max(30, 2.5*math.Sqrt(float64(a.moves)/stays)) {
		return 0, 0
	}
	return len(peaks), crossings
}

// comparison holds two mean squares, each over the most that chance would give.
type comparison struct {
	apart   float64 // of the chains' second halves from each other
	early   float64 // of each chain's start from its second half
	outlier int     // the chain farthest from the rest
}

// compareStretches compares means of the series in table. Their noise is taken
// from within the chains' second halves, so it finds nothing unless these are
// many autocorrelation times long.
func (a *analysis) compareStretches() (c comparison) {
	var chains []int
	var late []span
	for k, s := range a.d.whole {
		if s.len() >= 2*minHalf {
			chains, late = append(chains, k), append(late, span{s.hi - s.len()/2, s.hi})
		}
	}
	a.lookUp()
	tau := max(a.timeWithin(a.y, late), 1)
	all, squares, between := pool(a.parts)
	variance, n := squares/all.mass, float64(len(late))
	if !(all.mass/n > 14*tau && all.mass/n*a.moveRate() > 20) {
		return c
	}
	// The variance of a mean, times its length. Short chains understate it.
	noise := variance * tau * (1 + 20*tau*n/all.mass)
	chance := func(freedom float64) float64 { return noise * (2*freedom + 5*math.Sqrt(2*freedom)) }
	if n > 1 {
		c.apart = between / chance(n-1)
	}
	for _, share := range []int{2, 10, 30} {
		squares := 0.0
		for j, k := range chains {
			s := a.d.whole[k]
			start := span{s.lo, s.lo + max(s.len()/share, 1)}
			shift := -a.parts[j].mean
			for _, v := range start.of(a.y) {
				shift += v / float64(start.len())
			}
			squares += shift * shift / (1/float64(start.len()) + 1/a.parts[j].mass)
		}
		c.early = max(c.early, squares/chance(n))
	}
	farthest := 0.0
	for j, p := range a.parts {
		if distance := math.Abs(p.mean - all.mean); distance > farthest {
			farthest, c.outlier = distance, chains[j]
		}
	}
	return c
}

// trend returns the share of the variance within chains that straight lines in
// time explain, for the series in table.
func (a *analysis) trend() float64 {
	a.lookUp()
	var explained, total float64
	for _, s := range a.d.whole {
		if s.len() < 2*minHalf {
			continue
		}
		y, n := s.of(a.y), float64(s.len())
		total += centre(y, nil).squares
		product := 0.0
		for t, v := range y {
			product += float64(t) * v
		}
		explained += product * product / (n * (n*n - 1) / 12)
	}
	return explained / total
}

// findCopies looks for two chains that begin alike or end alike. Copies agree
// perfectly, so R-hat and ESS would both flatter them.
func (d *Draws) findCopies(varying []int) (first, second int, found bool) {
	varying = varying[:min(len(varying), 4)]
	seen := map[uint64]int{}
	for _, step := range []int{1, -1} {
		clear(seen)
		for k := range d.chains {
			if print, ok := d.chains[k].fingerprint(varying, step); ok {
				if first, found := seen[print]; found {
					return first, k, true
				}
				seen[print] = k
			}
		}
	}
	return 0, 0, false
}

// fingerprint hashes the chain's first 32 moves (step 1) or its last (step -1).
// It fails if there are too few moves for a match to be more than chance.
func (c *Chain) fingerprint(params []int, step int) (hash uint64, ok bool) {
	const prime = 0x9e3779b97f4a7c15
	row, moves, last := (c.rows()-1)*count(step < 0), 0, uint64(0)
	for time := 0; row >= 0 && row < c.rows() && moves < 32; row += step {
		point := uint64(0)
		for _, i := range params {
			point = (point ^ point>>32 ^ math.Float64bits(c.Values[i][row])) * prime
		}
		if point != last {
			hash = (hash ^ hash>>32 ^ point + uint64(time)) * prime
			moves, last = moves+1, point
		}
		time += c.repeats(row)
	}
	return hash, moves >= 24
}
