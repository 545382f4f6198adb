package diag

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/ergodic/ergodic/internal/vec"
)

// Ranks become normal scores by Blom's formula, with ties averaged. A level's
// rank is given as twice the mass under its middle, which for unweighted draws
// is a whole number and indexes a table.

func normalScore(twice, total float64) float64 {
	return mathext.NormalQuantile(min((twice/2+0.125)/(total+0.25), 1))
}

// fillScores sets table[j] to the score of j among (len(table)-1)/2 draws. Away
// from the tails, one Taylor series gives a block of scores to 1e-13, several
// times as fast. The upper half mirrors the lower.
func fillScores(table []float64) {
	scores := table[:len(table)/2+1]
	total := float64(len(scores) - 1)
	for j := 0; j < len(scores); {
		reach := j / 32
		if reach < 2 {
			scores[j] = normalScore(float64(j), total)
			j++
			continue
		}
		reach = min(reach, (len(scores)-1-j)/2)
		z := normalScore(float64(j+reach), total)
		q := z * z
		step := math.Sqrt(2*math.Pi) * math.Exp(q/2) / (2*total + 0.5)
		c2, c3, c4, c5 := z/2, (1+2*q)/6, z*(7+6*q)/24, (7+q*(46+24*q))/120
		c6, c7 := z*(127+q*(326+120*q))/720, (127+q*(1740+q*(2556+720*q)))/5040
		block, offset := scores[j:j+2*reach+1], -float64(reach)
		for k := range block {
			u := step * offset
			uu := u * u
			block[k] = z + u + uu*(c2+c3*u+uu*(c4+c5*u+uu*(c6+c7*u)))
			offset++
		}
		j += len(block)
	}
	for j, z := range scores {
		table[len(table)-1-j] = -z
	}
}

// rankHalves sets inHalves to below without the draws that splitting leaves out.
func (a *analysis) rankHalves() {
	if a.inHalves = a.below; len(a.d.middles) == 0 {
		return
	}
	a.lessMiddles = resize(a.lessMiddles, len(a.below))
	a.inHalves = a.lessMiddles
	middles := slices.Clone(a.d.middles)
	slices.SortFunc(middles, func(s, t int) int { return int(a.level[s] - a.level[t]) })
	k, removed := 0, 0.0
	for _, t := range middles {
		next := int(a.level[t]) + 1
		vec.Affine(a.inHalves[k:next], -removed, 1, a.below[k:next])
		k, removed = next, removed+massAt(a.weight, t)
	}
	vec.Affine(a.inHalves[k:], -removed, 1, a.below[k:])
}

// scoreRanks sets table to the levels' normal scores.
func (a *analysis) scoreRanks() {
	n := len(a.value)
	vec.AxpyTo(a.table[:n], 1, a.inHalves[:n], a.inHalves[1:n+1])
	a.toScores()
}

// scoreFolded sets table to the normal scores of the levels' distances from
// the median, whose order comes from merging the levels on either side.
func (a *analysis) scoreFolded() {
	n, median := len(a.value), a.quantile(0.5)
	distance, table, below := a.items[:n], a.table[:n], a.inHalves[:n+1]
	mid := a.levelsUpTo(median)
	for k, v := range a.value {
		distance[k] = math.Float64bits(v-median) &^ (1 << 63)
	}
	left, right := mid-1, mid
	for {
		left, right = mergeOutward(table, below, distance, left, right)
		if left < 0 || right == n {
			break
		}
		table[left], table[right] = (below[right]+below[right+1])/2, (below[left]+below[left+1])/2
		left, right = left-1, right+1
	}
	vec.Fill(table[:left+1], below[n])
	vec.Fill(table[right:], 0)

	// Now table holds the mass under each level's mirror image in the median.
	vec.Affine3(table[:mid], 0, 2, -1, -1, table[:mid], below[:mid], below[1:mid+1])
	vec.Affine3(table[mid:], 0, -2, 1, 1, table[mid:], below[mid:n], below[mid+1:])
	a.toScores()
}

// mergeOutward advances whichever of left and right is nearer to the median,
// until they tie or one runs out. Each level passed gets the mass under the
// other side's place at that time. Inlined, the loop would run out of registers.
//
//go:noinline
func mergeOutward(table, below []float64, distance []uint64, left, right int) (int, int) {
	table, below, above := table[:len(distance)], below[:len(distance)], below[1:][:len(distance)]
	for uint(left) < uint(len(distance)) && uint(right) < uint(len(distance)) {
		gap := int64(distance[left] - distance[right])
		if gap == 0 {
			break
		}
		// Writing both sides needs no branch; the farther is written again in its turn.
		table[left], table[right] = below[right], above[left]
		goLeft := int(gap >> 63)
		left, right = left+goLeft, right+1+goLeft
	}
	return left, right
}

// toScores turns table from twice the mass under each level's middle to scores.
func (a *analysis) toScores() {
	table := a.table[:len(a.value)]
	if a.weight != nil {
		for k, twice := range table {
			table[k] = normalScore(max(twice, 0), a.inHalves[len(table)])
		}
		return
	}
	if n := 2*a.d.splitDraws + 1; len(a.scores) != n {
		a.scores = resize(a.scores, n)
		fillScores(a.scores)
	}
	scores := a.scores
	for k, twice := range table {
		table[k] = scores[int(twice)]
	}
}
