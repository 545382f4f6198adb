package space

import (
	"math"
	"slices"
)

const degree = math.Pi / 180

// Range returns the ends of parameter i of c.
func (c Constraint) Range(i int) (lo, hi float64) {
	if c.Kind == Direction && i == 1 {
		return -90, 90
	}
	return c.Lo, c.Hi
}

// Wrap returns the value in the period of c that equals x.
func (c Constraint) Wrap(x float64) float64 {
	if c.Lo <= x && x < c.Hi {
		return x
	}
	period := c.Hi - c.Lo
	if x -= period * math.Floor((x-c.Lo)/period); x < c.Lo || x >= c.Hi {
		return c.Lo // by rounding
	}
	return x
}

func (c Constraint) specialViolated(x []float64) int {
	switch v := x[0]; {
	case c.Kind == Discrete:
		if !(c.Lo <= v && v <= c.Hi && v == math.Round(v)) {
			return 0
		}
	case !(c.Lo <= v && v < c.Hi):
		return 0
	case c.Kind == Direction && !(math.Abs(x[1]) <= 90):
		return 1
	}
	return -1
}

// cut returns the interval that stands for parameter i of c in free
// coordinates: a circle is cut open, and a whole number gets a cell of width one.
func (c Constraint) cut(i int) interval {
	lo, hi := c.Range(i)
	if c.Kind == Discrete {
		return interval{lo - 0.5, hi + 0.5}
	}
	return interval{lo, hi}
}

func (c Constraint) specialToUser(x, u []float64, jacobian *logProduct) {
	for i := range x {
		x[i] = c.cut(i).toUser(u[i])
		slope, _ := c.cut(i).slope(x[i])
		jacobian.times(slope)
	}
	switch c.Kind {
	case Discrete:
		x[0] = math.Floor(x[0] + 0.5)
	case Direction:
		jacobian.times(degree * degree * math.Cos(x[1]*degree))
	}
}

func (c Constraint) specialToFree(u, x []float64) {
	for i, v := range x {
		cut := c.cut(i)
		switch margin := 1e-6 * (cut.hi - cut.lo); v { // the ends belong to the parameter, but have no image
		case cut.lo:
			v += margin
		case cut.hi:
			v -= margin
		}
		u[i] = cut.toFree(v)
	}
}

func (c Constraint) specialPull(gu, gx, x []float64) {
	for i, g := range gx {
		switch {
		case c.Kind == Discrete:
			g = 0
		case i == 1:
			g -= degree * math.Tan(x[1]*degree)
		}
		slope, rate := c.cut(i).slope(x[i])
		gu[i] = g*slope + rate
	}
}

// Special returns the constraints that are not smooth.
func (m *Map) Special() []Constraint { return m.special }

// Has tells whether some parameter is of a kind that is not smooth.
func (m *Map) Has(kind Kind) bool {
	return slices.ContainsFunc(m.special, func(c Constraint) bool { return c.Kind == kind })
}

// Fractional returns the first discrete parameter of x that is not whole, or -1.
func (m *Map) Fractional(x []float64) int {
	for _, c := range m.special {
		if c.Kind == Discrete && x[c.First] != math.Round(x[c.First]) {
			return c.First
		}
	}
	return -1
}

// LogArea returns the log of the solid angle per unit of longitude and latitude
// at x, up to a constant, for all directions together.
func (m *Map) LogArea(x []float64) (sum float64) {
	for _, c := range m.special {
		if c.Kind == Direction {
			sum += math.Log(math.Abs(math.Cos(x[c.First+1] * degree)))
		}
	}
	return sum
}

// Midpoint writes the point halfway from a to b to dst. Circles are followed
// the short way round, and discrete values are rounded towards a.
func (m *Map) Midpoint(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i]/2 + b[i]/2
	}
	for _, c := range m.special {
		i := c.First
		if c.Kind == Discrete {
			dst[i] = a[i] + math.Trunc((b[i]-a[i])/2)
		} else {
			dst[i] = c.Wrap(a[i] + math.Remainder(b[i]-a[i], c.Hi-c.Lo)/2)
		}
	}
}
