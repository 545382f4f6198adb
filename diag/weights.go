package diag

import "math"

// AsRepeats tells repeat counts from importance weights for chain files, which
// call both "weight". Given each chain's column, it returns them as counts if
// all are positive whole numbers with a mean under 10,000 and a sum within
// MaxDraws. Otherwise they are importance weights, and ok is false.
func AsRepeats(weights ...[]float64) (repeats [][]int, ok bool) {
	var sum, rows float64
	for _, column := range weights {
		for _, w := range column {
			if !(w >= 1 && w == math.Floor(w)) {
				return nil, false
			}
			sum, rows = sum+w, rows+1
		}
	}
	if sum > MaxDraws || sum > 0 && sum >= 10_000*rows {
		return nil, false
	}
	repeats = make([][]int, len(weights))
	for k, column := range weights {
		repeats[k] = make([]int, len(column))
		for row, w := range column {
			repeats[k][row] = int(w)
		}
	}
	return repeats, true
}
