package diag

import (
	"math"
	"sort"
)

// ecdf is an empirical distribution. Its distinct values are called levels.
type ecdf struct {
	value []float64 // of each level, ascending; empty if there is no draw or a NaN
	below []float64 // below[k] is the mass under level k, and the last is the total
	sorter
}

// build sets e to the distribution of x, whose masses may be nil. The level of
// each x goes to level, unless that is nil.
func (e *ecdf) build(level []int32, x, mass []float64) {
	e.value = e.value[:0]
	lo, hi := extent(x)
	if !(lo <= hi) {
		return
	}
	order := e.order(x, lo, hi)
	value, below := resize(e.value, len(x)), resize(e.below, len(x)+1)
	// Gathering in a loop of its own lets many cache misses overlap.
	sorted, sortedMass := value[:len(order)], below[1:][:len(order)]
	for j, item := range order {
		sorted[j], sortedMass[j] = x[uint32(item)], massAt(mass, int(uint32(item)))
	}
	k, last, total := 0, lo, 0.0
	below[0] = 0
	for j, item := range order {
		v, m := sorted[j], sortedMass[j]
		if v > last {
			k++
			value[k], below[k], last = v, total, v
		}
		total += m
		if level != nil {
			level[uint32(item)] = int32(k)
		}
	}
	below[k+1] = total
	e.value, e.below = value[:k+1], below[:k+2]
}

// extent returns the least and greatest of x, or NaN if it has a NaN or is empty.
func extent(x []float64) (lo, hi float64) {
	if len(x) == 0 {
		return math.NaN(), math.NaN()
	}
	lo, hi = x[0], x[0]
	for _, v := range x {
		if !(v >= lo) {
			if v != v {
				return v, v
			}
			lo = v
		}
		if v > hi {
			hi = v
		}
	}
	return lo, hi
}

func (e *ecdf) total() float64 { return e.below[len(e.value)] }

// finite reports whether there are draws and all are finite.
func (e *ecdf) finite() bool {
	return len(e.value) > 0 && isFinite(e.value[0]) && isFinite(e.value[len(e.value)-1])
}

// levelAt returns the level that lies just above the given cumulative mass.
func (e *ecdf) levelAt(mass float64) int {
	return sort.Search(len(e.value)-1, func(k int) bool { return e.below[k+1] > mass })
}

// levelsUpTo returns the number of levels that do not exceed x.
func (e *ecdf) levelsUpTo(x float64) int {
	return sort.Search(len(e.value), func(k int) bool { return e.value[k] > x })
}

// quantile averages the sorted values over a window of unit mass. For plain
// draws that is linear interpolation, R's type 7 (Akinshin 2023).
func (e *ecdf) quantile(p float64) float64 {
	if len(e.value) == 0 || !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	to := 1 + float64((e.total()-1)*p) // rounded as R rounds it
	from := to - 1
	k := e.levelAt(from)
	if k == len(e.value)-1 || e.below[k+1] >= to {
		return e.value[k]
	}
	q, first := 0.0, k
	for ; k < len(e.value) && e.below[k] < to; k++ {
		if share := min(e.below[k+1], to) - max(e.below[k], from); share > 0 {
			q += share * e.value[k]
		}
	}
	return min(max(q, e.value[first]), e.value[k-1])
}

// meanSD returns the mean and standard deviation of x, which it leaves centred
// and rescaled.
func meanSD(x, mass []float64) (mean, sd float64) {
	origin, unit, ok := rescale(x)
	if !ok {
		return origin, math.NaN()
	}
	m := centre(x, mass)
	return (origin/unit + m.mean) * unit, math.Sqrt(m.squares/(m.mass-1)) * unit
}

// rescale shifts and scales x to about 1, so that no offset or unit costs
// accuracy. If x is empty or not finite it fails, and origin is the mean.
func rescale(x []float64) (origin, unit float64, ok bool) {
	lo, hi := extent(x)
	if !isFinite(lo) || !isFinite(hi) {
		return lo + hi, 1, false
	}
	origin, unit = x[0], unitFor(lo, hi)
	for t, v := range x {
		x[t] = v*(1/unit) - origin*(1/unit)
	}
	return origin, unit, true
}

// unitFor returns a power of two near hi - lo whose reciprocal is finite.
func unitFor(lo, hi float64) float64 {
	_, exp := math.Frexp(hi/2 - lo/2)
	return math.Ldexp(1, min(max(exp, -1000), 1000))
}
