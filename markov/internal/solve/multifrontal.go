package solve

import "context"

// stack hands out and takes back slices, last in first out.
type stack[T any] []T

// push returns n more elements, which are not cleared.
func (s *stack[T]) push(n int) []T {
	old := len(*s)
	if old+n > cap(*s) {
		*s = append(*s, make([]T, n)...)
	}
	*s = (*s)[:old+n]
	return (*s)[old:]
}

func (s *stack[T]) pop(n int) []T {
	top := (*s)[len(*s)-n:]
	*s = (*s)[:len(*s)-n]
	return top
}

// pile is a stack of dense blocks, each with a list of states.
type pile[T any] struct {
	cells  stack[T]
	states stack[int32] // each list is followed by its length
}

func (p *pile[T]) pushStates(states []int32) {
	p.states = append(append(p.states, states...), int32(len(states)))
}

func (p *pile[T]) popStates() []int32 { return p.states.pop(int(p.states.pop(1)[0])) }

func (p *pile[T]) pushBlock(b block[T], rows, cols int) {
	dst := p.cells.push(rows * cols)
	for i := range rows {
		copy(dst[i*cols:], b.row(i, 0, cols))
	}
}

func (p *pile[T]) popBlock(rows, cols int) block[T] { return block[T]{p.cells.pop(rows * cols), cols} }

// elimination is multifrontal: each front is assembled from rows and columns of
// the matrix and from the updates that its children leave.
type elimination[T any] struct {
	*plan
	ar arithmetic[T]
	// With an exit the rows of the factors are kept, for sums of rewards.
	// Without, their columns are, for the stationary law.
	exit    []float64
	rewards []float64 // one row per state
	extra   int       // columns beside the states: none, or the exit, the rewards and the time

	work             []T
	updates, factors pile[T]
	members          []int32 // the states of the current front, pivots first
	place            []int32 // one more than a state's index in members; -1 once eliminated
	targets          []int32
}

// substituter takes the fronts from last to first: the factors of one, and its
// states, of which the first pivots are eliminated there.
type substituter[T any] func(factors block[T], states []int32, pivots int)

func (e *elimination[T]) run(ctx context.Context, substitute substituter[T]) error {
	e.work = make([]T, e.frontCells)
	e.updates.cells, e.factors.cells = make([]T, 0, e.updateCells), make([]T, 0, e.factorCells)
	e.place = make([]int32, e.a.Len())
	last := len(e.Fronts) - 1
	for i := range last {
		if _, err := e.factor(ctx, i, !e.dropped[i]); err != nil {
			return err
		}
	}
	root, err := e.factor(ctx, last, false)
	if err != nil {
		return err
	}
	substitute(root, e.members, len(e.members))
	e.release(last, last)

	restored := last // the first front whose dropped factors have been computed again
	for i := last - 1; i >= 0; i-- {
		if e.dropped[i] && i < restored {
			restored = int(e.first[i])
			if err := e.refactor(ctx, restored, i); err != nil {
				return err
			}
		}
		states, pivots := e.factors.popStates(), int(e.Fronts[i].Pivots)
		substitute(e.factors.popBlock(e.factorShape(len(states), pivots)), states, pivots)
		e.release(i, i)
	}
	return nil
}

// release lets the pivots of fronts first to last be members again.
func (e *elimination[T]) release(first, last int) {
	for _, s := range e.States[e.Fronts[first].First : e.Fronts[last].First+e.Fronts[last].Pivots] {
		e.place[s] = 0
	}
}

// refactor computes the dropped factors of the subtree of fronts first to top.
func (e *elimination[T]) refactor(ctx context.Context, first, top int) error {
	e.release(first, top)
	e.updates.cells, e.updates.states = e.updates.cells[:0], e.updates.states[:0]
	for i := first; i <= top; i++ {
		if _, err := e.factor(ctx, i, true); err != nil {
			return err
		}
	}
	return nil
}

func (e *elimination[T]) factorShape(size, pivots int) (rows, cols int) {
	if e.exit != nil {
		return pivots, size + e.extra
	}
	return size, pivots
}

// factor assembles and eliminates front i.
func (e *elimination[T]) factor(ctx context.Context, i int, keep bool) (block[T], error) {
	if i%256 == 0 && ctx.Err() != nil {
		return block[T]{}, ctx.Err()
	}
	pivots := int(e.Fronts[i].Pivots)
	e.findMembers(i)
	size := len(e.members)
	stride := strideFor(size + e.extra)
	f := front[T]{e.ar, block[T]{e.work[:size*stride], stride}, size, size + min(1, e.extra), size + e.extra}
	if len(e.Fronts) > 1 {
		clear(f.data)
	}
	e.assemble(&f, pivots)
	for range e.children[i] {
		e.addUpdate(&f)
	}
	if err := f.eliminate(ctx, pivots); err != nil {
		return f.block, err
	}
	if keep {
		rows, cols := e.factorShape(size, pivots)
		e.factors.pushBlock(f.block, rows, cols)
		e.factors.pushStates(e.members)
	}
	if e.Fronts[i].Parent >= 0 {
		e.updates.pushBlock(f.at(pivots, pivots), size-pivots, f.width-pivots)
		e.updates.pushStates(e.members[pivots:])
	}
	for _, s := range e.members[:pivots] {
		e.place[s] = -1
	}
	for _, s := range e.members[pivots:] {
		e.place[s] = 0
	}
	return f.block, nil
}

func (e *elimination[T]) findMembers(i int) {
	f := e.Fronts[i]
	pivots := e.States[f.First : f.First+f.Pivots]
	e.members = e.members[:0]
	e.admit(pivots)
	if e.at == nil {
		return
	}
	lists := e.updates // a copy, so that popping leaves the updates in place
	for range e.children[i] {
		e.admit(lists.popStates())
	}
	for _, s := range pivots {
		e.admit(e.a.Successors(int(s)))
		e.admit(e.at.Successors(int(s)))
	}
}

func (e *elimination[T]) admit(states []int32) {
	for _, s := range states {
		if e.place[s] == 0 {
			e.members = append(e.members, s)
			e.place[s] = int32(len(e.members))
		}
	}
}

// assemble enters the pivots' rows and columns of the matrix.
func (e *elimination[T]) assemble(f *front[T], pivots int) {
	for k, s := range e.members[:pivots] {
		row := f.row(k, 0, f.width)
		cols, vals := e.a.Row(int(s))
		e.ar.load(row, e.place, cols, vals)
		if e.exit != nil {
			row[f.states] = e.ar.from(e.exit[s])
			for l, r := range e.rewards[int(s)*(e.extra-2):][:e.extra-2] {
				row[f.summed+l] = e.ar.from(r)
			}
			row[f.width-1] = e.ar.from(1)
		}
		if f.states > pivots {
			rows, vals := e.at.Row(int(s))
			for l, j := range rows {
				if at := int(e.place[j]); at > pivots {
					f.data[(at-1)*f.stride+k] = e.ar.from(vals[l])
				}
			}
		}
	}
}

// addUpdate adds what the latest child left.
func (e *elimination[T]) addUpdate(f *front[T]) {
	states := e.updates.popStates()
	update := e.updates.popBlock(len(states), len(states)+e.extra)
	e.targets = e.targets[:0]
	for _, s := range states {
		e.targets = append(e.targets, e.place[s]-1)
	}
	for j := f.states; j < f.width; j++ {
		e.targets = append(e.targets, int32(j))
	}
	for k := range states {
		e.ar.scatter(f.row(int(e.targets[k]), 0, f.width), e.targets, update.row(k, 0, update.stride))
	}
}
