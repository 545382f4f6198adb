package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/internal/minimum"
)

// search returns the lowest minimum that it finds. After a failure from the
// user's start it tries another path from there, and then other starts.
func (m *meter) search() *minimum.Solution {
	const attempts = 3
	problem, repeated := m.problem(), false
	problem.Cost = func(u []float64) float64 {
		cost := m.cost(u)
		if !repeated && !notFinite(cost) { // before much time goes into a cost that is not a function
			repeated = true
			m.repeat(u, cost)
		}
		return cost
	}
	var best *minimum.Solution
	converges := func(u []float64) bool {
		// A success beats a failure that is no lower.
		s, margin := minimum.Find(problem, u), 10*minimum.Tolerance
		if best == nil || s.Value < best.Value-margin || s.Status == minimum.Converged && s.Value < best.Value+margin {
			best = s
		}
		return best.Status == minimum.Converged
	}
	guided := !slices.ContainsFunc(m.plan.variables, func(v *variable) bool { return v.start == nil })
	if guided {
		start := m.of(m.randomStart(nil, true))
		if converges(start) || best.Status == minimum.Undefined {
			return best
		}
		if detour, _ := minimum.Approach(problem, start, true); converges(detour) {
			return best
		}
	}
	for _, c := range m.promising(problem, !guided)[:attempts] {
		if converges(c.u) {
			break
		}
	}
	return best
}

// A candidate is a possible start.
type candidate struct {
	u    []float64
	cost float64
}

func sortCandidates(all []candidate) {
	for i, c := range all {
		if notFinite(c.cost) {
			all[i].cost = math.Inf(1)
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
}

// promising takes random starts some way downhill, and returns where they led,
// lowest first. They keep the user's starts if pinned is set, and otherwise
// scatter around them.
func (m *meter) promising(problem *minimum.Problem, pinned bool) []candidate {
	runners, further := 5, 40
	if m.dim > 30 || m.points() > 20_000 {
		runners, further = 3, 4
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var all []candidate
	for defined := 0; defined < 8*runners && len(all) < 100*runners; {
		u := m.of(m.randomStart(rng, pinned))
		all = append(all, candidate{u, m.cost(u)})
		if !notFinite(all[len(all)-1].cost) {
			defined++
		}
	}
	sortCandidates(all)
	all = all[:runners]
	for i, c := range all {
		all[i].u, all[i].cost = minimum.Approach(problem, c.u, false)
	}
	sortCandidates(all)
	// There may be many minima, as for a peak that could lie anywhere. Draw half
	// of the best point's coordinates afresh, and sweep one through its range.
	// Go on for longer if the results disagree.
	var ranged []int
	for _, v := range m.plan.variables {
		for i := range v.size() {
			if j := m.direct[v.first+i]; j >= 0 && (v.start == nil || !pinned) && !notFinite(m.hi[j]-m.lo[j]) {
				ranged = append(ranged, j)
			}
		}
	}
	for i := 0; i < further && (i < 2*len(ranged) || all[len(all)-1].cost > all[0].cost+0.5); i++ {
		u := m.of(m.randomStart(rng, pinned))
		for j := range u {
			if rng.IntN(2) == 0 {
				u[j] = all[0].u[j]
			}
		}
		if len(ranged) > 0 {
			m.sweep(u, ranged[i%len(ranged)], rng)
		}
		u, cost := minimum.Approach(problem, u, false)
		all = append(all, candidate{u, cost})
		sortCandidates(all)
	}
	return all
}

// sweep moves coordinate j of u to the best of some points across its range.
func (m *meter) sweep(u []float64, j int, rng *rand.Rand) {
	const points = 40
	best, lowest := u[j], math.Inf(1)
	for i := range points {
		u[j] = m.lo[j] + (m.hi[j]-m.lo[j])*(float64(i)+rng.Float64())/points
		if cost := m.cost(u); cost < lowest {
			best, lowest = u[j], cost
		}
	}
	u[j] = best
}

// randomStart returns free parameters from the priors or ranges, or failing
// those of sizes around 1. rng may be nil if all have starts and pinned is set.
func (m *meter) randomStart(rng *rand.Rand, pinned bool) []float64 {
	x := make([]float64, m.dim)
	if rng != nil {
		for _, v := range m.plan.variables {
			for i := range v.size() {
				size := math.Exp(1.5 * rng.NormFloat64())
				switch {
				case !notFinite(v.lo):
					size = v.lo + min(size, (v.hi-v.lo)/2)
				case !notFinite(v.hi):
					size = v.hi - size
				case rng.IntN(4) == 0:
					size = -size
				}
				x[v.first+i] = size
			}
			v.settle(v.of(x))
		}
		m.e.draw(x, rng, true)
	}
	for _, v := range m.plan.variables {
		if pinned {
			copy(v.of(x), v.start)
		}
	}
	return x
}
