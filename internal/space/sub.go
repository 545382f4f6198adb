package space

import (
	"fmt"
	"sort"
)

// partOf returns the part that holds parameter i.
func (m *Map) partOf(i int) *part {
	return &m.parts[sort.Search(len(m.parts), func(j int) bool { return m.parts[j].First > i })-1]
}

// Unit returns the constraint that ties parameter i to others or restricts it
// alone. For a free parameter its Kind is 0.
func (m *Map) Unit(i int) Constraint {
	if p := m.partOf(i); p.Kind != 0 {
		return p.Constraint
	}
	return Constraint{First: i, N: 1}
}

// Sub returns the Map of some of the parameters, in a time that hardly depends
// on the number of the others. Those that a constraint ties together must all be
// there, in order.
func (m *Map) Sub(params []int) (*Map, error) {
	names := make([]string, 0, len(params))
	var rules []Constraint
	for len(names) < len(params) {
		at := len(names)
		c := m.Unit(params[at])
		for j := range c.N {
			if at+j == len(params) || params[at+j] != c.First+j {
				return nil, fmt.Errorf("a constraint ties the parameters from %s to %s together, so they must all be there, in order",
					m.names[c.First], m.names[c.First+c.N-1])
			}
			names = append(names, m.names[c.First+j])
		}
		if c.First = at; c.Kind != 0 {
			rules = append(rules, c)
		}
	}
	return New(names, rules)
}

// FreeOf returns the free coordinates that belong to the parameters of a Sub.
func (m *Map) FreeOf(params []int) (coords []int) {
	for _, i := range params {
		if p := m.partOf(i); i-p.First < p.width {
			coords = append(coords, p.at+i-p.First)
		}
	}
	return coords
}
