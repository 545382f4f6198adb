package space

import "slices"

// fenced is the Kind of a part that is Bounded but is its own free coordinate.
const fenced Kind = -1

// Bend describes the map of free coordinate i at u, if it is that of a Bounded
// parameter: its value x, dx/du, the derivative of log(dx/du), and the distance
// from x to the nearer bound.
func (m *Map) Bend(i int, u float64) (x, slope, rate, room float64, ok bool) {
	p := m.partAt(i)
	if p.Kind != Bounded {
		return 0, 0, 0, 0, false
	}
	v := interval{p.Lo, p.Hi}
	x = v.toUser(u)
	slope, rate = v.slope(x)
	return x, slope, rate, min(x-p.Lo, p.Hi-x), true
}

// IsStraight tells whether free coordinate i is straightened, and so has edges.
func (m *Map) IsStraight(i int) bool { return m.partAt(i).Kind == fenced }

// Straightened returns a copy of m in which the given free coordinates, all of
// Bounded parameters, are those parameters themselves.
func (m *Map) Straightened(coordinates []int) *Map {
	straight := *m
	straight.parts = slices.Clone(m.parts)
	for i, p := range straight.parts {
		if p.Kind == Bounded && slices.Contains(coordinates, p.at) {
			straight.parts[i].Kind = fenced
		}
	}
	return &straight
}
