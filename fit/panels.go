package fit

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// maxPanels bounds the refinement of the panels for a set of events.
const maxPanels = 1000

// panelsFor returns the edges of panels for quadrature over the range of events.
// They are narrow where events crowd, so that nodes fall on sharp peaks, and
// grow far out into an infinite range.
func panelsFor(data Events) []float64 {
	const tailPanels, growth, sampleSize = 30, 3, 8192
	var sample []float64
	for i := 0; i < len(data.X); i += len(data.X)/sampleSize + 1 {
		sample = append(sample, data.X[i])
	}
	slices.Sort(sample)
	sample = slices.Compact(sample) // Rounded values are no peaks.
	lo, hi := data.Lo, data.Hi
	if math.IsInf(lo, 0) {
		lo = sample[0]
	}
	if math.IsInf(hi, 0) {
		hi = sample[len(sample)-1]
	}
	n := min(max(int(math.Sqrt(float64(len(data.X)))/10), 8), 256)
	edges := slices.Compact(Bins(n, lo, hi))
	for reach, i := cmp.Or(hi-lo, math.Abs(lo), 1)/float64(n), 0; i < tailPanels; reach, i = reach*growth, i+1 {
		if math.IsInf(data.Lo, 0) {
			edges = slices.Insert(edges, 0, edges[0]-reach)
		}
		if math.IsInf(data.Hi, 0) {
			edges = append(edges, edges[len(edges)-1]+reach)
		}
	}
	return refine(edges, sample)
}

// refine halves panels in which the sorted sample crowds, and those far wider
// than a neighbour, since the flank of a peak could hide at their edge.
func refine(edges, sample []float64) []float64 {
	for before := 0; len(edges) > before && len(edges) < maxPanels; {
		before = len(edges)
		finer := edges[:1:1]
		for i, hi := range edges[1:] {
			lo := edges[i]
			abrupt := i > 0 && hi-lo > 5*(lo-edges[i-1]) || i+2 < len(edges) && hi-lo > 5*(edges[i+2]-hi)
			inside := sample[sort.SearchFloat64s(sample, lo):sort.SearchFloat64s(sample, hi)]
			if middle := (lo + hi) / 2; (abrupt || crowded(inside, hi-lo)) && middle > lo && middle < hi {
				finer = append(finer, middle)
			}
			finer = append(finer, hi)
		}
		edges = finer
	}
	return edges
}

// crowded reports whether a small part of a panel holds far more than its share
// of the panel's sorted events.
func crowded(x []float64, width float64) bool {
	const parts = 64
	many := 6 + 4*len(x)/parts
	for i := many; i < len(x); i++ {
		if x[i]-x[i-many] < width/parts {
			return true
		}
	}
	return false
}

// subdivide returns edges with each panel cut into k equal ones.
func subdivide(edges []float64, k int) []float64 {
	fine := make([]float64, 0, k*len(edges))
	for i, hi := range edges[1:] {
		for j := range k {
			fine = append(fine, edges[i]+(hi-edges[i])*float64(j)/float64(k))
		}
	}
	return append(fine, edges[len(edges)-1])
}
