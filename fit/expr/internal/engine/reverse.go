package engine

import "slices"

// An adjoint is the derivative of the result by a node. It counts as 0 where
// mask is not positive, even if it is NaN there: a branch that is not taken
// need not have a derivative.
type adjoint struct {
	value, mask *Node
	pieces      []piece // what came from slices of the node
}

type piece struct {
	value, mask *Node
	offset      int
}

func (b *builder) masked(a adjoint) *Node {
	if a.mask == nil {
		return a.value
	}
	return b.where(a.mask, a.value, b.zero)
}

func (b *builder) accumulate(a *adjoint, more adjoint) {
	switch {
	case a.value == nil:
		a.value, a.mask = more.value, more.mask
	case a.mask == more.mask:
		a.value = b.add(a.value, more.value)
	case a.mask == nil || more.mask == nil:
		a.value, a.mask = b.add(b.masked(*a), b.masked(more)), nil
	default:
		a.value, a.mask = b.add(b.masked(*a), b.masked(more)), b.apply(Max, a.mask, more.mask)
	}
}

// gradient returns the derivatives of the scalar root by the input.
func (b *builder) gradient(root *Node) *Node {
	adjoints := make([]adjoint, root.id+1)
	adjoints[root.id].value = b.one
	for id := root.id; ; id-- {
		n, a := b.nodes[id], &adjoints[id]
		if a.pieces != nil {
			b.accumulate(a, b.join(n, a.pieces))
		}
		switch {
		case n == b.input && a.value == nil:
			return b.spread(b.zero, n.Len)
		case n == b.input:
			return b.spread(b.masked(*a), n.Len)
		case a.value == nil:
		case n.Op == Slice:
			whole := &adjoints[n.Args[0].id]
			whole.pieces = append(whole.pieces, piece{b.spread(b.masked(*a), n.Len), a.mask, n.Offset})
		default:
			for k, arg := range n.Args {
				if arg.Op == Const {
					continue
				}
				if part := b.pull(n, k, *a); part.value != nil {
					b.accumulate(&adjoints[arg.id], part)
				}
			}
		}
	}
}

// pull returns what the adjoint of n adds to that of its argument k.
func (b *builder) pull(n *Node, k int, a adjoint) adjoint {
	arg := n.Args[k]
	switch {
	case n.Op == Sum:
		return a
	case n.Op == Least:
		return adjoint{}
	case !n.Op.elementwise():
		return adjoint{value: b.transpose(n, k, b.spread(b.masked(a), n.Len)), mask: b.reached(n, k, a.mask)}
	case n.voids() && k == 0 && a.value.isNumber():
		// Outside, the result is not finite and its gradient is of no use.
	case n.Op.chooses():
		mask := b.choice(n, k)
		if mask == nil {
			return adjoint{}
		} else if a.mask != nil {
			mask = b.where(a.mask, mask, b.zero)
		}
		a.mask = mask
	case n.Op == Mul && arg.Len < n.Len && a.value.Len == 0 && a.mask == nil:
		return adjoint{value: b.mul(a.value, b.total(n.Args[1]))} // as the value has it
	default:
		a.value = b.chain(n, k, a.value)
	}
	if arg.Len == n.Len {
		return a
	}
	if a.mask != nil && a.mask.Len > 0 {
		a.value, a.mask = b.masked(a), b.anywhere(a.mask)
	}
	if a.value.Len == 0 {
		a.value = b.times(float64(n.Len), a.value)
	} else {
		a.value = b.sum(a.value)
	}
	return a
}

// join returns the adjoint of n that its slices add up to.
func (b *builder) join(n *Node, pieces []piece) adjoint {
	values, offsets := make([]*Node, len(pieces)), make([]int, len(pieces))
	for i, p := range pieces {
		values[i], offsets[i] = p.value, p.offset
	}
	sum := adjoint{value: b.assemble(n.Len, values, offsets)}
	if n != b.input && slices.ContainsFunc(pieces, func(p piece) bool { return p.mask != nil }) {
		for i, p := range pieces {
			values[i] = b.spread(b.indicator(p.mask), p.value.Len)
		}
		sum.mask = b.assemble(n.Len, values, offsets)
	}
	return sum
}

// indicator returns 1 where mask is positive or nil, and 0 elsewhere.
func (b *builder) indicator(mask *Node) *Node {
	if mask == nil {
		return b.one
	}
	return b.where(mask, b.one, b.zero)
}

func (b *builder) anywhere(mask *Node) *Node { return b.neg(b.least(b.neg(mask))) }

// reached carries a mask back through an operation that mixes elements.
func (b *builder) reached(n *Node, k int, mask *Node) *Node {
	switch {
	case mask == nil || mask.Len == 0:
		return mask
	case n.Op == Assemble || n.Op == Gather:
		return b.transpose(n, k, b.indicator(mask))
	}
	return b.anywhere(mask)
}

// transpose is pull for the operations that mix elements.
func (b *builder) transpose(n *Node, k int, g *Node) *Node {
	arg := n.Args[k]
	switch n.Op {
	case Assemble:
		c, g := b.split(g)
		return b.mul(c, b.slice(g, n.Aux.Index[k], arg.Len))
	case Gather:
		return b.linear(scatter, arg.Len, n.Aux, g)
	case MatVec:
		return b.linear(matTVec, arg.Len, n.Aux, g)
	}
	c, g := b.split(g)
	back := b.node(Node{Op: scanBack, Len: n.Len}, g, n.Args[1])
	if k == 0 {
		return b.mul(c, back)
	}
	byFactor := b.mul(b.slice(back, 1, n.Len-1), b.slice(n, 0, n.Len-1))
	if arg.Len == 0 {
		byFactor = b.sum(byFactor)
	}
	return b.mul(c, byFactor)
}
