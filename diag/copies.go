package diag

import "math"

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
