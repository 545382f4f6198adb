package engine

import (
	"math"
	"slices"
)

// In this file a scalar derivative of a vector stands for a vector of copies.

// chain returns g times the derivative of the element-wise node n by argument k.
func (b *builder) chain(n *Node, k int, g *Node) *Node {
	x, y := n.Args[0], n.Args[len(n.Args)-1]
	switch n.Op {
	case Add, fill:
		return g
	case Mul:
		return b.mul(g, n.Args[1-k])
	case Div:
		if k == 0 {
			return b.div(g, y)
		} else if x == b.one {
			return b.neg(b.mul(g, b.mul(n, n)))
		}
		return b.neg(b.mul(b.div(g, y), n))
	case Pow:
		if k == 0 {
			return b.mul(g, b.mul(y, b.apply(ratio, n, x)))
		}
		return b.mul(g, b.xLogY(n, x))
	case XLogY:
		if k == 0 {
			return b.mul(g, b.log(y))
		}
		return b.mul(g, b.apply(ratio, x, y))
	case LogAddExp:
		return b.mul(g, b.share(b.sub(x, y), k))
	case Defined:
		return b.mul(g, b.called(n.Aux, n.Args, k+1))
	case Log:
		return b.div(g, x)
	case Log1p:
		return b.div(g, b.add(b.one, x))
	case Sqrt:
		return b.times(0.5, b.div(g, n))
	}
	return b.mul(g, b.slope(n, x))
}

// slope returns the derivative of n, a function of x alone.
func (b *builder) slope(n, x *Node) *Node {
	square := func(x *Node) *Node { return b.mul(x, x) }
	switch n.Op {
	case Exp:
		return n
	case Expm1:
		return b.apply(Exp, x)
	case Logistic:
		return b.mul(b.shares(x))
	case Abs:
		return b.where(x, b.one, b.where(b.neg(x), b.number(-1), b.zero))
	case Sin:
		return b.apply(Cos, x)
	case Cos:
		return b.neg(b.apply(Sin, x))
	case Tan:
		return b.add(b.one, square(n))
	case Asin:
		return b.div(b.one, b.apply(Sqrt, b.mul(b.sub(b.one, x), b.add(b.one, x))))
	case Acos:
		return b.neg(b.slope(&Node{Op: Asin}, x))
	case Atan:
		return b.div(b.one, b.add(b.one, square(x)))
	case Sinh:
		return b.apply(Cosh, x)
	case Cosh:
		return b.apply(Sinh, x)
	case Tanh:
		return b.times(4, b.mul(b.shares(b.times(2, x))))
	case Erf:
		return b.times(2/math.SqrtPi, b.apply(Exp, b.neg(square(x))))
	case Erfc:
		return b.neg(b.slope(&Node{Op: Erf}, x))
	case LogGamma:
		return b.apply(digamma, x)
	}
	panic("engine: no derivative for " + n.Op.String())
}

// choice returns, for a node that picks among its arguments, a mask that is
// positive where it picks argument k, or nil if it never does.
func (b *builder) choice(n *Node, k int) *Node {
	not := func(test *Node) *Node { return b.where(test, b.zero, b.one) }
	switch {
	case n.Op == Where && k == 1:
		return n.Args[0]
	case n.Op == Where && k == 2:
		return not(n.Args[0])
	case n.Op == Max && k == 0:
		return b.sub(n.Args[0], n.Args[1])
	case n.Op == Max:
		return not(b.choice(n, 0))
	case n.Op == Guard && k == 0:
		return not(b.neg(n.Args[1]))
	}
	return nil
}

func (op Op) chooses() bool { return op == Where || op == Max || op == Guard }

// An adjoint is the derivative of the result by a node. It counts as 0 where
// mask is not positive, even if it is NaN there: a branch that is not taken
// need not have a derivative.
type adjoint struct {
	value, mask *Node
	slices      *pieces // what came from slices of the node
}

type pieces struct {
	values  []*Node
	offsets []int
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
		if a.slices != nil {
			b.accumulate(a, adjoint{value: b.assemble(n.Len, a.slices.values, a.slices.offsets)})
		}
		switch {
		case n == b.input && a.value == nil:
			return b.spread(b.zero, n.Len)
		case n == b.input:
			return b.spread(b.masked(*a), n.Len)
		case a.value == nil:
		case n.Op == Slice:
			whole := &adjoints[n.Args[0].id]
			if whole.slices == nil {
				whole.slices = &pieces{}
			}
			whole.slices.values = append(whole.slices.values, b.spread(b.masked(*a), n.Len))
			whole.slices.offsets = append(whole.slices.offsets, n.Offset)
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
		return adjoint{value: b.transpose(n, k, b.spread(b.masked(a), n.Len))}
	case n.Op == Guard && k == 0 && a.value.isNumber():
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
		a.value, a.mask = b.masked(a), b.neg(b.least(b.neg(a.mask)))
	}
	if a.value.Len == 0 {
		a.value = b.times(float64(n.Len), a.value)
	} else {
		a.value = b.sum(a.value)
	}
	return a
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

// needed returns the nodes on which the derivatives of the roots depend, in order.
func (b *builder) needed(roots []*Node) []*Node {
	marked := make([]bool, len(b.nodes))
	for _, r := range roots {
		marked[r.id] = true
	}
	var nodes []*Node
	for _, n := range slices.Backward(b.nodes) {
		if marked[n.id] {
			nodes = append(nodes, n)
			for _, a := range n.Args {
				marked[a.id] = true
			}
		}
	}
	slices.Reverse(nodes)
	return nodes
}

// tangents returns the derivatives of the roots along a direction of the input.
func (b *builder) tangents(roots, needed []*Node, direction *Node) []*Node {
	of := make([]*Node, needed[len(needed)-1].id+1) // nil for 0
	of[b.input.id] = direction
	for _, n := range needed {
		if !slices.ContainsFunc(n.Args, func(a *Node) bool { return of[a.id] != nil }) {
			continue
		}
		t := b.push(n, of)
		if t.Op != Const || slices.ContainsFunc(t.Values(), func(v float64) bool { return v != 0 }) {
			of[n.id] = t
		}
	}
	results := make([]*Node, len(roots))
	for i, r := range roots {
		results[i] = b.tangent(r, of)
	}
	return results
}

// tangent returns that of n, with the shape of n.
func (b *builder) tangent(n *Node, of []*Node) *Node {
	if of[n.id] == nil {
		return b.spread(b.zero, n.Len)
	}
	return b.spread(of[n.id], n.Len)
}

// push returns the tangent of n from those of its arguments.
func (b *builder) push(n *Node, of []*Node) *Node {
	sum := b.zero
	if n.Op.elementwise() {
		for k, a := range n.Args {
			if t := of[a.id]; t != nil && !n.Op.chooses() {
				sum = b.add(sum, b.chain(n, k, t))
			} else if mask := b.choice(n, k); t != nil && mask != nil {
				sum = b.add(sum, b.where(mask, t, b.zero))
			}
		}
		return sum
	}
	args := make([]*Node, len(n.Args))
	for k, a := range n.Args {
		args[k] = b.tangent(a, of)
	}
	switch n.Op {
	case Least:
		return b.zero
	case Scan:
		if of[n.Args[1].id] != nil {
			carried := b.mul(args[1], b.slice(n, 0, n.Len-1))
			args[0] = b.assemble(n.Len, []*Node{args[0], carried}, []int{0, 1})
		}
		args[1] = n.Args[1]
	}
	return b.rebuild(n, args)
}
