package markov

import (
	"math"
	"math/bits"

	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// moves turns random numbers into steps.
type moves struct {
	start []int32 // of each state's cells
	cells []alias
	// shortcut holds, for a small chain, the next state wherever the leading
	// bits of the random number decide it.
	shortcut [][1 << shortcutBits]uint8
	// packed holds, for a chain of middling size, each cell in a quarter of the
	// room: the leading bits of its threshold, then both outcomes.
	packed []uint32
}

const (
	shortcutBits    = 10
	shortcutStates  = 128
	shortcutEntries = 32 // per state, or too many draws would be undecided
	undecided       = math.MaxUint8

	packedBits = 11 // per outcome
)

func newMoves(p *sparse.Matrix) *moves {
	m := &moves{start: p.Start, cells: newAliases(p)}
	switch n := p.Len(); {
	case n <= shortcutStates && len(p.Col) <= shortcutEntries*n:
		m.tabulate(n)
	case n <= 1<<packedBits:
		m.packed = make([]uint32, len(m.cells))
		for k, c := range m.cells {
			m.packed[k] = uint32(c.threshold>>(32+2*packedBits))<<(2*packedBits) | uint32(c.outcome[0]<<packedBits|c.outcome[1])
		}
	}
	return m
}

func (m *moves) tabulate(states int) {
	m.shortcut = make([][1 << shortcutBits]uint8, states)
	for state := range m.shortcut {
		for lead := range uint64(1 << shortcutBits) {
			low, high := lead<<(64-shortcutBits), (lead+1)<<(64-shortcutBits)-1
			first, _ := m.locate(state, low)
			last, _ := m.locate(state, high)
			next := m.next(state, low)
			if first != last || next != m.next(state, high) {
				next = undecided
			}
			m.shortcut[state][lead] = uint8(next)
		}
	}
}

func (m *moves) next(state int, draw uint64) int {
	cell, rest := m.locate(state, draw)
	return m.cells[cell].pick(rest)
}

// locate splits a random number into a cell and a place within it.
func (m *moves) locate(state int, draw uint64) (cell, rest uint64) {
	first := m.start[state]
	cell, rest = bits.Mul64(draw, uint64(m.start[state+1]-first))
	return uint64(first) + cell, rest
}

// pickAll is the second half of next for many walks. It loads their cells in a
// loop of its own, so that many loads are in flight at once.
func (m *moves) pickAll(states *[lanes]int, places, rests *[lanes]uint64) {
	if m.packed == nil {
		var cells [lanes]alias
		for lane := range cells {
			cells[lane] = m.cells[places[lane]]
		}
		for lane := range states {
			states[lane] = cells[lane].pick(rests[lane])
		}
		return
	}
	var cells [lanes]uint32
	for lane := range cells {
		cells[lane] = m.packed[places[lane]]
	}
	for lane := range states {
		cell := cells[lane]
		margin := int32(rests[lane]>>(32+2*packedBits)) - int32(cell>>(2*packedBits))
		states[lane] = int(cell >> (margin >> 31 & packedBits) & (1<<packedBits - 1))
		if margin == 0 {
			states[lane] = m.cells[places[lane]].pick(rests[lane])
		}
	}
}

// alias is one of the equally likely cells of a row in Walker's alias method.
// Both outcomes are successors, so no rounding can lead anywhere else.
type alias struct {
	threshold uint64   // draws below it take the first outcome
	outcome   [2]int32 // the entry's own column, and the one that fills its cell
}

// pick has no branch, as its outcome cannot be predicted.
func (a *alias) pick(draw uint64) int {
	_, below := bits.Sub64(draw, a.threshold, 0)
	return int(a.outcome[^below&1])
}

// newAliases returns one cell for each entry of p.
func newAliases(p *sparse.Matrix) []alias {
	all := make([]alias, len(p.Col))
	var share []float64
	var under, over []int
	for i := range p.Len() {
		cols, vals := p.Row(i)
		cells := all[p.Start[i]:p.Start[i+1]]
		// No vector sum and no fused product: a seed gives the same path on any processor.
		scale := float64(len(vals)) / (p.Leaving(i) + p.At(i, i))
		share, under, over = share[:0], under[:0], over[:0]
		for k, j := range cols {
			cells[k] = alias{math.MaxUint64, [2]int32{j, j}}
			if share = append(share, float64(vals[k]*scale)); share[k] < 1 {
				under = append(under, k)
			} else {
				over = append(over, k)
			}
		}
		for len(under) > 0 && len(over) > 0 {
			small, large := under[len(under)-1], over[len(over)-1]
			under = under[:len(under)-1]
			cells[small].threshold, cells[small].outcome[1] = uint64(share[small]*0x1p64), cols[large]
			if share[large] = share[large] - 1 + share[small]; share[large] < 1 {
				under, over = append(under, large), over[:len(over)-1]
			}
		}
	}
	return all
}
