package diag

import (
	"math"
	"slices"
)

// disagreement tells drift and separate modes from the scatter that slow chains
// show by chance, for which it returns no symptom.
func (a *analysis) disagreement(m mixing, onlyModes bool) Problem {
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
	case onlyModes:
		return Problem{}
	case location.early > 1:
		return problem(Drift, -1, "the start of the chains differs from their end")
	case m.rhat < 1.05:
		return Problem{}
	case a.trend() > 0.8+0.02*math.Log(float64(len(a.d.params))):
		return problem(Drift, -1, "the chains move steadily one way")
	case !location.settled:
		return Problem{}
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
	settled bool    // the second halves are long enough to tell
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
	if c.settled = all.mass/n > 14*tau && all.mass/n*a.moveRate() > 20; !c.settled {
		return c
	}
	// The variance of a mean, times its length. Short chains understate it.
	noise := variance * tau * (1 + 20*tau*n/all.mass)
	chance := func(freedom float64) float64 { // among so many parameters
		return noise * (2*freedom + 5*math.Sqrt(2*freedom) + 3*math.Log(float64(len(a.d.params))))
	}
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
