package space

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
)

// Largest is the magnitude beyond which a parameter counts as having run off
// to infinity. Its square and cube are still finite.
const Largest = 1e100

// smallest is the nearest that a parameter gets to a bound of zero. It keeps
// subnormal numbers, whose logarithm math.Log gets wrong, from the user's func.
const smallest = 1e-300

// Map takes a set of parameters to free coordinates and back. It has no
// scratch state unless it is Warped.
type Map struct {
	names []string
	rules []Constraint // in order of First
	parts []part       // cover every parameter, in order
	free  int

	special []Constraint // the rules that are not smooth

	warp     Warp // may be nil
	unwarped []float64
}

// A part is a Constraint, or with Kind 0 a run of free parameters.
type part struct {
	Constraint
	at, width int // its free coordinates
}

func (p *part) user(x []float64) []float64   { return x[p.First : p.First+p.N] }
func (p *part) coords(u []float64) []float64 { return u[p.at : p.at+p.width] }

// New returns the Map of the named parameters under the rules.
func New(names []string, rules []Constraint) (*Map, error) {
	m := &Map{names: names, rules: slices.Clone(rules)}
	slices.SortFunc(m.rules, func(a, b Constraint) int { return cmp.Compare(a.First, b.First) })
	next := 0
	add := func(c Constraint) {
		if c.N == 0 {
			return
		}
		width := c.N
		if c.Kind == Simplex {
			width--
		}
		m.parts = append(m.parts, part{c, m.free, width})
		m.free += width
		next = c.First + c.N
	}
	for i, c := range m.rules {
		if err := c.check(names); err != nil {
			return nil, err
		}
		if i > 0 && c.First < m.rules[i-1].First+m.rules[i-1].N {
			return nil, fmt.Errorf("%s has two constraints; keep one", names[c.First])
		}
		if !c.Kind.Smooth() {
			m.special = append(m.special, c)
		}
		if c.Kind == Bounded && math.IsInf(c.Lo, -1) && math.IsInf(c.Hi, 1) {
			continue
		}
		add(Constraint{First: next, N: c.First - next})
		add(c)
	}
	add(Constraint{First: next, N: len(names) - next})
	return m, nil
}

// Names returns the names of the user's parameters.
func (m *Map) Names() []string { return m.names }

// Rules returns the constraints, in the order of their parameters.
func (m *Map) Rules() []Constraint { return m.rules }

// Dim returns the number of the user's parameters.
func (m *Map) Dim() int { return len(m.names) }

// Free returns the number of free coordinates.
func (m *Map) Free() int { return m.free }

// partAt returns the part that has free coordinate i.
func (m *Map) partAt(i int) *part {
	return &m.parts[sort.Search(len(m.parts), func(j int) bool { return i < m.parts[j].at+m.parts[j].width })]
}

// FreeName returns the name of the parameter that free coordinate i mainly moves.
func (m *Map) FreeName(i int) string {
	p := m.partAt(i)
	return m.names[p.First+i-p.at]
}

// ToUser writes the image of u to x and returns the log of the Jacobian. It
// returns -Inf where rounding puts x on a bound, or x is beyond Largest.
func (m *Map) ToUser(x, u []float64) (logJacobian float64) {
	if m.warp != nil {
		logJacobian, u = m.warp.Forward(m.unwarped, u), m.unwarped
	}
	jacobian := logProduct{product: 1}
	for i := range m.parts {
		p := &m.parts[i]
		switch p.Kind {
		case Bounded:
			v := interval{p.Lo, p.Hi}
			value := v.toUser(u[p.at])
			slope, _ := v.slope(value)
			if !(p.Lo < value && value < p.Hi && slope > smallest) {
				return math.Inf(-1)
			}
			x[p.First] = value
			jacobian.times(slope)
			continue
		case fenced:
			x[p.First] = u[p.at]
		case Ordered:
			p.orderedToUser(p.user(x), p.coords(u), &jacobian)
		case Simplex:
			simplexToUser(p.user(x), p.coords(u), &jacobian)
		case Discrete, Periodic, Direction:
			p.specialToUser(p.user(x), p.coords(u), &jacobian)
		default:
			copy(p.user(x), p.coords(u))
			continue
		}
		if p.violated(p.user(x)) >= 0 {
			return math.Inf(-1)
		}
	}
	for _, v := range x {
		if !(math.Abs(v) < Largest) {
			return math.Inf(-1)
		}
	}
	return logJacobian + jacobian.value()
}

// ToFree writes the free coordinates of x, which must meet the constraints, to u.
func (m *Map) ToFree(u, x []float64) {
	for i := range m.parts {
		switch p := &m.parts[i]; p.Kind {
		case Bounded:
			u[p.at] = interval{p.Lo, p.Hi}.toFree(x[p.First])
		case Ordered:
			p.orderedToFree(p.coords(u), p.user(x))
		case Simplex:
			simplexToFree(p.coords(u), p.user(x))
		case Discrete, Periodic, Direction:
			p.specialToFree(p.coords(u), p.user(x))
		default:
			copy(p.coords(u), p.user(x))
		}
	}
	if m.warp != nil {
		m.warp.Inverse(u)
	}
}

// Pull turns gx, the gradient of a log density at x, into gu, the gradient by
// the free coordinates of that log density plus the log Jacobian.
func (m *Map) Pull(gu, gx, x []float64) {
	for i := range m.parts {
		switch p := &m.parts[i]; p.Kind {
		case Bounded:
			slope, rate := interval{p.Lo, p.Hi}.slope(x[p.First])
			gu[p.at] = gx[p.First]*slope + rate
		case Ordered:
			p.orderedPull(p.coords(gu), p.user(gx), p.user(x))
		case Simplex:
			simplexPull(p.coords(gu), p.user(gx), p.user(x))
		case Discrete, Periodic, Direction:
			p.specialPull(p.coords(gu), p.user(gx), p.user(x))
		default:
			copy(p.coords(gu), p.user(gx))
		}
	}
	if m.warp != nil {
		m.warp.Pull(gu)
	}
}

// Contains tells whether x meets the constraints.
func (m *Map) Contains(x []float64) bool {
	for i := range m.parts {
		if p := &m.parts[i]; p.Kind != 0 && p.violated(p.user(x)) >= 0 {
			return false
		}
	}
	return true
}

// Explain returns nil if x is finite and meets the constraints, and otherwise
// an error that names the first parameter that does not.
func (m *Map) Explain(x []float64) error {
	for i, v := range x {
		if !(math.Abs(v) < Largest) {
			return fmt.Errorf("%s is %g, but must be a number of magnitude below %g", m.names[i], v, Largest)
		}
	}
	for _, c := range m.rules {
		if i := c.violated(x[c.First : c.First+c.N]); i >= 0 {
			return fmt.Errorf("%s is %g, but must be %v", m.names[c.First+i], x[c.First+i], c)
		}
	}
	return nil
}
