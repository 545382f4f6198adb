package fit

import "math"

// coordinates are what a best fit varies. They lie in a box, bounds included:
// an independent parameter is its own coordinate, an ordered vector has its
// first element and its gaps, and a simplex the share that each element takes
// of what the earlier ones left.
type coordinates struct {
	variables []*variable
	lo, hi    []float64
	direct    []int    // by free parameter, the coordinate that equals it, or -1
	labels    []string // of the coordinates, for messages
}

func newCoordinates(p *plan) *coordinates {
	c := &coordinates{variables: p.variables}
	for _, v := range p.variables {
		for i := range v.size() {
			lo, hi, direct := 0.0, 1.0, -1
			switch {
			case v.wraps(i):
				lo, hi, direct = math.Inf(-1), math.Inf(1), len(c.lo)
			case v.shape != simplex && (v.shape != ordered || i == 0):
				lo, hi = v.limits(i)
				direct = len(c.lo)
			case v.shape == ordered && math.IsInf(v.hi, 1):
				hi = v.hi
			}
			c.direct = append(c.direct, direct)
			if v.shape != simplex || i < v.size()-1 {
				c.lo, c.hi, c.labels = append(c.lo, lo), append(c.hi, hi), append(c.labels, p.names[v.first+i])
			}
		}
	}
	return c
}

// each calls f with every variable and its coordinates' first index and number.
func (c *coordinates) each(f func(v *variable, first, end int)) {
	first := 0
	for _, v := range c.variables {
		end := first + v.size()
		if v.shape == simplex {
			end--
		}
		f(v, first, end)
		first = end
	}
}

// room returns the length that a coordinate of an ordered vector multiplies.
func (v *variable) room(previous float64) float64 {
	if math.IsInf(v.hi, 1) {
		return 1
	}
	return v.hi - previous
}

// parameters writes the free parameters at the coordinates u to dst.
func (c *coordinates) parameters(dst, u []float64) {
	c.each(func(v *variable, first, end int) {
		x := v.of(dst)
		copy(x, u[first:end])
		switch v.shape {
		case ordered:
			for i := 1; i < len(x); i++ {
				x[i] = min(x[i-1]+x[i]*v.room(x[i-1]), v.hi)
			}
		case simplex:
			left := 1.0
			for i, share := range u[first:end] {
				x[i], left = left*share, left*(1-share)
			}
			x[len(x)-1] = left
		}
	})
}

// of returns the coordinates of the free parameters x.
func (c *coordinates) of(x []float64) []float64 {
	u := make([]float64, len(c.lo))
	c.each(func(v *variable, first, end int) {
		values, left := v.of(x), 1.0
		for i, value := range values[:end-first] {
			switch {
			case v.shape == ordered && i > 0:
				value = (value - values[i-1]) / max(v.room(values[i-1]), math.SmallestNonzeroFloat64)
			case v.shape == simplex:
				value, left = min(value/max(left, math.SmallestNonzeroFloat64), 1), left-value
			}
			u[first+i] = value
		}
	})
	return u
}

// wrap brings the periodic coordinates into their ranges.
func (c *coordinates) wrap(u []float64) {
	c.each(func(v *variable, first, _ int) {
		if lo, hi := v.limits(0); v.wraps(0) {
			u[first] -= (hi - lo) * math.Floor((u[first]-lo)/(hi-lo))
		}
	})
}

// pullBack converts a gradient in the free parameters x to one in their coordinates u.
func (c *coordinates) pullBack(dst, grad, u, x []float64) {
	c.each(func(v *variable, first, end int) {
		dst, u, g, x := dst[first:end], u[first:end], v.of(grad), v.of(x)
		copy(dst, g)
		later := g[len(g)-1] // the slope through all later elements
		for i := len(g) - 2; i >= 0 && v.shape == ordered; i-- {
			dst[i+1] = later * v.room(x[i])
			if !math.IsInf(v.hi, 1) {
				later *= 1 - u[i+1]
			}
			later += g[i]
			dst[i] = later
		}
		if v.shape == simplex {
			for i := len(u) - 1; i >= 0; i-- {
				dst[i], later = g[i]-later, g[i]*u[i]+later*(1-u[i])
			}
			left := 1.0
			for i := range u {
				dst[i], left = dst[i]*left, left*(1-u[i])
			}
		}
	})
}
