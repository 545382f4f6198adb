package engine

import (
	"cmp"
	"math"
	"slices"
)

const (
	longVector  = 1024 // longer ones are worked on in blocks
	blockLen    = 512  // a few blocks fit in the first-level cache
	matrixBlock = 3072 // elements of a matrix that stay there between two products
)

// A plan says when and where a node is computed.
type plan struct {
	// Nodes run in order of level. Those of an odd level run in loops over
	// blocks, one loop for each length.
	level int32
	span  int  // the length of its loop, or 0
	whole bool // all its elements are needed at once, so a block is not enough

	uses      int32 // that remain, of its memory
	offset    int   // in the machine's memory
	view      int32 // 0 for none yet
	blockView int32 // in the loop blockLoop
	blockLoop *segment
}

// streamsIn reports whether the op takes its vector arguments block by block.
func (op Op) streamsIn() bool {
	return op.elementwise() || ops[op].reduce != nil || op == scatter || op == matTVec
}

// streamsOut reports whether the op yields its result block by block.
func (op Op) streamsOut() bool { return op.elementwise() || op == Gather || op == MatVec }

// schedule sorts the nodes into the order in which they run.
func schedule(nodes, outputs []*Node, count int) []plan {
	plans := make([]plan, count)
	// streamed reports whether n can take blocks of a as they are computed.
	streamed := func(n, a *Node) bool {
		return plans[n.id].span > 0 && plans[a.id].span > 0 && n.Op.streamsIn() && a.Op.streamsOut()
	}
	loops := false
	for _, n := range nodes {
		p := &plans[n.id]
		if n.Op.streamsOut() {
			p.span = n.Len
		} else if n.Op.streamsIn() {
			p.span = n.Args[0].Len
		}
		if p.span <= longVector {
			p.span = 0
		}
		for _, a := range n.Args {
			ready := plans[a.id].level
			if !streamed(n, a) {
				ready += ready & 1
			}
			p.level = max(p.level, ready)
		}
		if p.span > 0 {
			p.level, loops = p.level|1, true
		}
	}
	if !loops {
		return plans
	}

	// Delay each streamed result to the loop that first wants it.
	wanted := slices.Repeat([]int32{math.MaxInt32}, count)
	for _, n := range outputs {
		wanted[n.id], plans[n.id].whole = 0, true
	}
	for _, n := range slices.Backward(nodes) {
		p := &plans[n.id]
		p.level = max(p.level, wanted[n.id])
		for _, a := range n.Args {
			if streamed(n, a) {
				wanted[a.id] = min(wanted[a.id], p.level)
			} else {
				wanted[a.id] = 0
			}
		}
	}
	for _, n := range nodes {
		for _, a := range n.Args {
			if !streamed(n, a) || plans[a.id].level != plans[n.id].level {
				plans[a.id].whole = true
			}
		}
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int {
		p, q := &plans[a.id], &plans[b.id]
		return cmp.Or(cmp.Compare(p.level, q.level), cmp.Compare(p.span, q.span))
	})
	return plans
}
