package markov

import (
	"fmt"
	"slices"
	"sync"

	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// Class is a communicating class: states that can all reach one another.
type Class struct {
	States    []int // ascending
	Recurrent bool  // no step leaves the class; otherwise it is transient
	Period    int   // the greatest common divisor of the lengths of its cycles; 0 if it has none
}

// structure is what the graph of a chain decides.
type structure struct {
	*sparse.Components
	recurrent []int // the closed classes
	// members lists the states of each class, and place gives each state's index there.
	members func() (members [][]int, place []int32)
}

func newStructure(p *sparse.Matrix) *structure {
	c := p.Components()
	return &structure{c, where(len(c.Closed), func(k int) bool { return c.Closed[k] }),
		sync.OnceValues(func() ([][]int, []int32) { return group(c.Of, len(c.Closed)) })}
}

// group lists the indices that have each key, and the place of each in its list.
func group(keys []int32, count int) (groups [][]int, place []int32) {
	sizes, place := make([]int32, count), make([]int32, len(keys))
	for i, k := range keys {
		place[i] = sizes[k]
		sizes[k]++
	}
	groups, room := make([][]int, count), make([]int, len(keys))
	for k, size := range sizes {
		groups[k], room = room[:size:size], room[size:]
	}
	for i, k := range keys {
		groups[k][place[i]] = i
	}
	return groups, place
}

// where returns the numbers below n that pass a test.
func where(n int, test func(int) bool) []int {
	count := 0
	for i := range n { // growing a long list would take several times its memory
		if test(i) {
			count++
		}
	}
	found := slices.Grow([]int(nil), count)
	for i := range n {
		if test(i) {
			found = append(found, i)
		}
	}
	return found
}

func (s *structure) isRecurrent(state int) bool { return s.Closed[s.Of[state]] }

// states returns the states of class k, which the caller must not change.
func (s *structure) states(k int) []int {
	members, _ := s.members()
	return members[k]
}

// closedClass returns the chain on the recurrent class k.
func (m *Matrix) closedClass(k int) *sparse.Matrix {
	if m.IsIrreducible() {
		return m.p
	}
	members, place := m.structure().members()
	sub, _ := m.p.Restrict(members[k], func(j int32) int32 { return place[j] })
	return sub
}

// Classes returns the communicating classes in order of their smallest state.
func (m *Matrix) Classes() []Class {
	s := m.structure()
	members, _ := group(s.Of, len(s.Closed))
	classes := make([]Class, len(members))
	for k := range classes {
		classes[k] = Class{members[k], s.Closed[k], int(s.Period[k])}
	}
	return classes
}

// ClassOf returns the communicating class of a state.
func (m *Matrix) ClassOf(state int) (Class, error) {
	if err := m.checkStates(state); err != nil {
		return Class{}, err
	}
	s := m.structure()
	k := int(s.Of[state])
	return Class{slices.Clone(s.states(k)), s.Closed[k], int(s.Period[k])}, nil
}

// RecurrentClasses returns the closed classes in order of their smallest state.
// Stationary laws and absorption probabilities come in this order.
func (m *Matrix) RecurrentClasses() []Class {
	return slices.DeleteFunc(m.Classes(), func(c Class) bool { return !c.Recurrent })
}

// CyclicClasses splits the class of a state into as many sets as its period.
// A step within the class leads from each set to the next, and from the last
// to the first, which holds the given state. A state on no cycle gives none.
func (m *Matrix) CyclicClasses(state int) ([][]int, error) {
	class, err := m.ClassOf(state)
	if err != nil || class.Period == 0 {
		return nil, err
	}
	depth, sets := m.structure().Depth, make([][]int, class.Period)
	for _, i := range class.States {
		phase := (int(depth[i]-depth[state])%class.Period + class.Period) % class.Period
		sets[phase] = append(sets[phase], i)
	}
	return sets, nil
}

// Accessible returns the states that can be reached from a state, itself included.
func (m *Matrix) Accessible(from int) ([]int, error) {
	if err := m.checkStates(from); err != nil {
		return nil, err
	}
	reached := m.p.Reach([]int{from}, nil)
	return where(m.Len(), func(i int) bool { return reached[i] }), nil
}

// Recurrent returns the states to which the chain is sure to return.
func (m *Matrix) Recurrent() []int { return where(m.Len(), m.structure().isRecurrent) }

// Transient returns the states that the chain sooner or later leaves for good.
func (m *Matrix) Transient() []int {
	s := m.structure()
	return where(m.Len(), func(i int) bool { return !s.isRecurrent(i) })
}

// Absorbing returns the states that are never left.
func (m *Matrix) Absorbing() []int {
	return where(m.Len(), func(i int) bool { return m.p.Leaving(i) == 0 })
}

// IsIrreducible reports whether every state can reach every other.
func (m *Matrix) IsIrreducible() bool { return len(m.structure().Closed) == 1 }

// IsAperiodic reports whether every recurrent class has period 1, which is when
// the powers of the matrix converge.
func (m *Matrix) IsAperiodic() bool { return m.checkAperiodic() == nil }

// IsErgodic reports whether the chain is irreducible and aperiodic.
func (m *Matrix) IsErgodic() bool { return m.IsIrreducible() && m.IsAperiodic() }

func (m *Matrix) checkAperiodic() error {
	s := m.structure()
	for _, k := range s.recurrent {
		if s.Period[k] > 1 {
			return fmt.Errorf("%w: states %s have period %d, so the law at step n has no limit; its average over time tends to a stationary law",
				ErrPeriodic, list(s.states(k), m.Label), s.Period[k])
		}
	}
	return nil
}

// checkOneLaw fails if there are several stationary laws.
func (m *Matrix) checkOneLaw() error {
	s := m.structure()
	if len(s.recurrent) == 1 {
		return nil
	}
	return fmt.Errorf("%w: it has %d closed classes, among them %s and %s, each with a stationary law of its own; StationaryLaws gives them all",
		ErrReducible, len(s.recurrent), list(s.states(s.recurrent[0]), m.Label), list(s.states(s.recurrent[1]), m.Label))
}
