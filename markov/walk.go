package markov

import "math/rand/v2"

// Walk is a finite chain in motion, a [Chain] of state numbers. Each step takes
// constant time. A Walk is not safe for concurrent use.
type Walk struct {
	moves *moves
	state int
	src   rand.Source
	spare uint64             // unused random bits, from the top down, followed by a 1
	draws *[raceSteps]uint64 // scratch for race
	solo  int                // blocks to take without a race, as the last one failed
}

// Walk returns a walk from a state that draws its random numbers from src.
func (m *Matrix) Walk(start int, src rand.Source) (*Walk, error) {
	if err := m.checkStates(start); err != nil {
		return nil, err
	}
	if isNil(src) {
		return nil, invalid("the random source is nil; pass one such as rand.NewPCG(1, 2)")
	}
	return &Walk{moves: m.moves(), state: start, src: src}, nil
}

// State returns the current state.
func (w *Walk) State() int { return w.state }

// Step takes one step. It never fails.
func (w *Walk) Step() error {
	if w.moves.shortcut != nil {
		var one [1]int
		w.lookUp(one[:])
	} else {
		w.state = w.moves.next(w.state, w.src.Uint64())
	}
	return nil
}

const (
	lanes     = 32
	laneSteps = 520 // not a power of two, which would put all lanes in one cache set
	raceSteps = lanes * laneSteps
)

// Fill takes len(dst) steps and writes the state after each to dst. The states
// are those that Step would give, only sooner.
func (w *Walk) Fill(dst []int) {
	if w.moves.shortcut != nil {
		w.lookUp(dst)
		return
	}
	for ; len(dst) >= raceSteps; dst = dst[raceSteps:] {
		if w.solo > 0 {
			w.solo--
			w.follow(dst[:raceSteps])
		} else if redone := w.race((*[raceSteps]int)(dst)); redone > raceSteps/2 {
			w.solo = 16
		}
	}
	w.follow(dst)
}

func (w *Walk) follow(path []int) {
	state := w.state
	for t := range path {
		state = w.moves.next(state, w.src.Uint64())
		path[t] = state
	}
	w.state = state
}

// lookUp is follow for a small chain. Most steps need only a few random bits,
// so one number serves for several.
func (w *Walk) lookUp(path []int) {
	const (
		rest     = 64 - shortcutBits
		leftOver = 64 % shortcutBits
	)
	state, spare, table := w.state, w.spare, w.moves.shortcut
	for t := range path {
		if spare<<1 == 0 {
			spare = w.src.Uint64()>>leftOver<<leftOver | 1<<(leftOver-1)
		}
		lead := spare >> rest
		spare <<= shortcutBits
		if next := table[state][lead]; next != undecided {
			state = int(next)
		} else {
			state = w.moves.next(state, lead<<rest|w.src.Uint64()>>shortcutBits)
		}
		path[t] = state
	}
	w.state, w.spare = state, spare
}

// race is follow without the wait for each step's memory access. It runs the
// stretches of the path side by side, each from a guessed state. Walks that
// share their random numbers mostly merge soon, so little of each stretch has
// to be redone from its true start. It returns how much was.
func (w *Walk) race(path *[raceSteps]int) (redone int) {
	if w.draws == nil {
		w.draws = new([raceSteps]uint64)
	}
	m, draws := w.moves, w.draws
	for t := range draws {
		draws[t] = w.src.Uint64()
	}
	var states [lanes]int
	var places, rests [lanes]uint64
	for lane := range states {
		states[lane] = w.state
	}
	for step := range laneSteps {
		for lane := range states {
			places[lane], rests[lane] = m.locate(states[lane], draws[lane*laneSteps+step])
		}
		m.pickAll(&states, &places, &rests)
		for lane := range states {
			path[lane*laneSteps+step] = states[lane]
		}
	}
	for first := laneSteps; first < raceSteps; first += laneSteps {
		for t := first; t < first+laneSteps; t++ {
			actual := m.next(path[t-1], draws[t])
			if actual == path[t] {
				break
			}
			path[t] = actual
			redone++
		}
	}
	w.state = path[raceSteps-1]
	return redone
}
