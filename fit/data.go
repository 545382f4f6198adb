package fit

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
)

// check returns an error that names the first of values that is not finite or
// that ok, unless nil, refuses.
func check(name string, values []float64, need string, ok func(float64) bool) error {
	for i, v := range values {
		if notFinite(v) || ok != nil && !ok(v) {
			return errorf(ErrData, "%s[%d] is %v but must be %s", name, i, v, need)
		}
	}
	return nil
}

func checkFinite(name string, values []float64) error { return check(name, values, "finite", nil) }

func checkCounts(name string, values []float64) error {
	return check(name, values, "a count of zero or more", func(v float64) bool { return v >= 0 })
}

func checkLength(name string, values []float64, n int) error {
	if len(values) != n {
		return errorf(ErrData, "%s has %d values but needs %d", name, len(values), n)
	}
	return nil
}

// predictors returns the columns of data that have either one predictor or several.
func predictors(x []float64, columns [][]float64) ([][]float64, error) {
	switch {
	case columns == nil:
		return [][]float64{x}, nil
	case x != nil:
		return nil, errorf(ErrData, "X and Columns are both set; put every predictor in Columns")
	}
	return columns, nil
}

// interleave checks columns and returns their values row by row.
func interleave(columns [][]float64) ([]float64, error) {
	if len(columns) == 0 || len(columns[0]) == 0 {
		return nil, errorf(ErrData, "there are no points; X, or each of Columns, needs a value for every one")
	}
	n, width := len(columns[0]), len(columns)
	rows := make([]float64, n*width)
	for j, column := range columns {
		name := "X"
		if width > 1 {
			name = "Columns[" + strconv.Itoa(j) + "]"
		}
		if err := cmp.Or(checkLength(name, column, n), checkFinite(name, column)); err != nil {
			return nil, err
		}
		for i, v := range column {
			rows[i*width+j] = v
		}
	}
	return rows, nil
}

// Histogram holds counts in bins. Bin i runs from Edges[i] up to Edges[i+1];
// bins may be uneven and empty.
type Histogram struct {
	Edges  []float64
	Counts []float64
	// Under and Over count the values that Fill found outside the bins. They
	// take no part in a fit.
	Under, Over int
}

// Bins returns the n+1 edges of n equal bins from lo to hi, or nil if n < 1.
func Bins(n int, lo, hi float64) []float64 {
	if n < 1 {
		return nil
	}
	edges := make([]float64, n+1)
	for i := range edges {
		// Dividing last makes decimal edges such as 0.3 equal to values read as 0.3.
		edges[i] = (lo*float64(n-i) + hi*float64(i)) / float64(n)
	}
	edges[0], edges[n] = lo, hi
	return edges
}

// Fill counts values in the bins with the given edges. A value on an edge goes
// to the bin above it, or if it is on the last edge, to the last bin.
func Fill(edges, values []float64) (Histogram, error) {
	if err := checkEdges(edges); err != nil {
		return Histogram{}, err
	}
	n := len(edges) - 1
	h := Histogram{Edges: slices.Clone(edges), Counts: make([]float64, n)}
	perUnit := float64(n) / (edges[n] - edges[0])
	for i, v := range values {
		switch {
		case math.IsNaN(v):
			return Histogram{}, errorf(ErrData, "value %d is NaN, which belongs to no bin", i)
		case v < edges[0]:
			h.Under++
		case v > edges[n]:
			h.Over++
		default:
			bin := min(max(int((v-edges[0])*perUnit), 0), n-1) // right for equal bins
			if v < edges[bin] || v >= edges[bin+1] {
				bin = binOf(edges, v)
			}
			h.Counts[bin]++
		}
	}
	return h, nil
}

// binOf returns the bin that holds v, or the nearest one.
func binOf(edges []float64, v float64) int {
	inner := edges[1 : len(edges)-1]
	return sort.Search(len(inner), func(i int) bool { return inner[i] > v })
}

// Centres returns the middle of each bin.
func (h Histogram) Centres() []float64 {
	var centres []float64
	for i := 1; i < len(h.Edges); i++ {
		centres = append(centres, (h.Edges[i-1]+h.Edges[i])/2)
	}
	return centres
}

func checkEdges(edges []float64) error {
	if len(edges) < 2 {
		return errorf(ErrData, "there are %d bin edges, but one bin needs two", len(edges))
	}
	last := math.Inf(-1)
	return check("Edges", edges, "finite and above the edge before it", func(v float64) bool {
		rising := v > last
		last = v
		return rising
	})
}
