package markov

import (
	"math/bits"
	"math/rand/v2"
)

// Walk is a finite chain in motion, a [Chain] of state numbers. Each step takes
// one random number and constant time. A Walk is not safe for concurrent use.
type Walk struct {
	moves
	state int
	src   rand.Source
	draws []uint64 // scratch for Fill
	solo  int      // blocks that Fill takes in one lane, as lanes have failed to merge
}

// moves turns random numbers into steps.
type moves struct {
	start []int32
	cells []alias
}

func (m *moves) next(state int, draw uint64) int {
	first := m.start[state]
	k, rest := bits.Mul64(draw, uint64(m.start[state+1]-first))
	cell := &m.cells[uint64(first)+k]
	_, below := bits.Sub64(rest, cell.threshold, 0)
	return int(cell.outcome[1-below&1])
}

// Walk returns a walk from a state that draws its random numbers from src.
func (m *Matrix) Walk(start int, src rand.Source) (*Walk, error) {
	if err := m.checkStates(start); err != nil {
		return nil, err
	}
	if isNil(src) {
		return nil, invalid("the random source is nil; pass one such as rand.NewPCG(1, 2)")
	}
	return &Walk{moves: moves{m.p.Start, m.aliases()}, state: start, src: src}, nil
}

// State returns the current state.
func (w *Walk) State() int { return w.state }

// Step takes one step. It never fails.
func (w *Walk) Step() error {
	w.state = w.next(w.state, w.src.Uint64())
	return nil
}

const (
	lanes     = 8
	laneSteps = 1000
	soloRun   = 16
)

// Fill takes len(dst) steps and writes the state after each to dst. The states
// are those that Step would give, only sooner.
func (w *Walk) Fill(dst []int) {
	const block = lanes * laneSteps
	for ; len(dst) >= block; dst = dst[block:] {
		w.drawBlock()
		path, draws := (*[block]int)(dst), (*[block]uint64)(w.draws)
		if w.solo > 0 {
			w.solo--
			w.follow(path[:], draws[:], w.state)
		} else if redone := w.race(path, draws, w.state); redone > block/2 {
			w.solo = soloRun
		}
		w.state = path[block-1]
	}
	for t := range dst {
		w.state = w.next(w.state, w.src.Uint64())
		dst[t] = w.state
	}
}

func (w *Walk) drawBlock() {
	if w.draws == nil {
		w.draws = make([]uint64, lanes*laneSteps)
	}
	draws := w.draws
	if pcg, ok := w.src.(*rand.PCG); ok {
		local := *pcg // so that Uint64 is a direct call
		for t := range draws {
			draws[t] = local.Uint64()
		}
		*pcg = local
		return
	}
	for t := range draws {
		draws[t] = w.src.Uint64()
	}
}

func (m moves) follow(path []int, draws []uint64, state int) {
	for t, draw := range draws {
		state = m.next(state, draw)
		path[t] = state
	}
}

// race is follow without the wait for each step's memory access. It runs the
// stretches of the path side by side, each from a guessed state. Walks that
// share their random numbers soon merge, so little of each stretch has to be
// redone from its true start. It returns how much was.
func (m moves) race(path *[lanes * laneSteps]int, draws *[lanes * laneSteps]uint64, state int) (redone int) {
	for t := 0; t < len(path); t += laneSteps {
		path[t] = m.next(state, draws[t])
	}
	for step := 1; step < laneSteps; step++ {
		for t := step; t < len(path); t += laneSteps {
			path[t] = m.next(path[t-1], draws[t])
		}
	}
	for lane := laneSteps; lane < len(path); lane += laneSteps {
		for t := lane; t < lane+laneSteps; t++ {
			actual := m.next(path[t-1], draws[t])
			if actual == path[t] {
				break
			}
			path[t] = actual
			redone++
		}
	}
	return redone
}
