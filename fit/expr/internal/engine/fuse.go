package engine

import "slices"

// A fuser rewrites a builder's nodes in place, users before their arguments,
// into the forms that the machine runs.
type fuser struct {
	*builder
	uses  []int32
	order []*Node // the nodes to run, last first
}

// fuse returns the nodes that the outputs need, each after its arguments, and
// resolves the outputs. The builder is of no further use.
func (b *builder) fuse(outputs []*Node) []*Node {
	minusOne := b.number(-1)
	count := len(b.nodes)
	f := fuser{builder: b, uses: make([]int32, count), order: make([]*Node, 0, count)}
	live := make([]bool, count)
	for i, n := range outputs {
		outputs[i] = n.resolved()
		f.uses[outputs[i].id]++
		live[outputs[i].id] = true
	}
	for _, n := range slices.Backward(b.nodes) {
		if f.uses[n.id] > 0 {
			for k, a := range n.Args {
				n.Args[k] = a.resolved()
				f.uses[n.Args[k].id]++
			}
		}
	}
	var keep func(n *Node)
	keep = func(n *Node) {
		f.order = append(f.order, n)
		for _, a := range n.Args {
			if int(a.id) < count {
				live[a.id] = true
			} else {
				keep(a) // made by rewrite, for n alone
			}
		}
	}
	for _, n := range slices.Backward(b.nodes[:count]) {
		if live[n.id] {
			f.rewrite(n, minusOne)
			keep(n)
		}
	}
	slices.Reverse(f.order)
	return f.order
}

func (f *fuser) usedOnce(n *Node) bool { return f.uses[n.id] == 1 }

func (n *Node) become(op Op, args ...*Node) { n.Op, n.Args = op, slices.Clone(args) }

// scaled reports whether n is a scalar times a vector.
func (n *Node) scaled() bool { return n.Op == Mul && n.Args[0].Len < n.Args[1].Len }

func (f *fuser) rewrite(n, minusOne *Node) {
	switch {
	case n.Len == 0 && n.Op == Add:
		for k, a := range n.Args {
			if a.Op == Mul && (f.usedOnce(a) || a.Args[0].Op == Const) {
				n.become(mulAdd, n.Args[1-k], a.Args[0], a.Args[1])
				return
			}
		}
	case n.Len == 0 || !n.Op.elementwise() || n.Op == fill:
	case n.Op == Add || n.scaled():
		c := combination{fuser: f, minusOne: minusOne, offset: f.zero, terms: make([]term, 0, 8)}
		c.open(n, false, 0)
		c.emit(n)
	case n.Op == Exp && n.Args[0].scaled():
		n.become(expScaled, n.Args[0].Args...)
	default:
		for k, a := range n.Args {
			if a.Len == 0 {
				n.Args[k] = f.filled(a, n.Len)
			}
		}
	}
}

// filled returns a vector of n copies of the scalar x.
func (f *fuser) filled(x *Node, n int) *Node {
	copies := Node{Op: fill, Len: n}
	if x.Op == Const && n <= longVector {
		return f.alloc(fold(&copies, []*Node{x}))
	}
	return f.alloc(copies, x)
}

// A combination is a scalar offset plus a sum of terms.
type combination struct {
	*fuser
	minusOne, offset *Node
	terms            []term
}

// A term is a scalar coefficient times the vector x, and times y unless it is nil.
type term struct{ coefficient, x, y *Node }

// maxDepth bounds how many vectors a combination keeps waiting in memory.
const maxDepth = 4

// open takes in the parts of a sum or a scaled vector.
func (c *combination) open(n *Node, negate bool, depth int) {
	if n.Op == Add {
		c.take(n.Args[0], negate, depth+1)
		c.take(n.Args[1], negate, depth+1)
		return
	}
	coefficient, x := n.Args[0], n.Args[1]
	private := depth == 0 || c.usedOnce(n)
	if coefficient == c.minusOne && private {
		c.take(x, !negate, depth)
		return
	}
	c.addTerm(c.signed(coefficient, negate), x, private)
}

func (c *combination) take(n *Node, negate bool, depth int) {
	switch {
	case n.Len == 0 && c.offset == c.zero:
		c.offset = c.signed(n, negate)
	case n.Len == 0:
		c.offset = c.alloc(Node{Op: Add}, c.offset, c.signed(n, negate))
	case n.scaled() || n.Op == Add && c.usedOnce(n) && depth < maxDepth:
		c.open(n, negate, max(depth, 1))
	default:
		c.addTerm(c.signed(c.one, negate), n, true)
	}
}

func (c *combination) addTerm(coefficient, x *Node, private bool) {
	if private && x.Op == Mul && !x.scaled() && c.usedOnce(x) {
		c.terms = append(c.terms, term{coefficient, x.Args[0], x.Args[1]})
	} else {
		c.terms = append(c.terms, term{coefficient, x, nil})
	}
}

func (c *combination) signed(x *Node, negate bool) *Node {
	switch {
	case !negate:
		return x
	case x.Op == Const:
		return c.alloc(Node{Op: Const, Value: -x.Value})
	}
	return c.alloc(Node{Op: Mul}, c.minusOne, x)
}

// emit turns n into the last of as few kernel calls as cover the terms.
func (c *combination) emit(n *Node) {
	var plain, products []term
	for _, t := range c.terms {
		if t.y == nil {
			plain = append(plain, t)
		} else {
			products = append(products, t)
		}
	}
	for offset := c.offset; ; offset = c.zero {
		switch t := plain; {
		case len(products) > 0 && len(t) > 0:
			p := products[0]
			n.become(mulAffine2, offset, p.coefficient, t[0].coefficient, p.x, p.y, t[0].x)
			products, plain = products[1:], t[1:]
		case len(products) > 0:
			n.become(mulAffine, offset, products[0].coefficient, products[0].x, products[0].y)
			products = products[1:]
		case len(t) == 1:
			n.become(affine, offset, t[0].coefficient, t[0].x)
			plain = nil
		case len(t) == 2:
			n.become(affine2, offset, t[0].coefficient, t[1].coefficient, t[0].x, t[1].x)
			plain = nil
		default:
			n.become(affine3, offset, t[0].coefficient, t[1].coefficient, t[2].coefficient, t[0].x, t[1].x, t[2].x)
			plain = t[3:]
		}
		if len(plain)+len(products) == 0 {
			return
		}
		plain = slices.Insert(plain, 0, term{c.one, c.alloc(Node{Op: n.Op, Len: n.Len}, n.Args...), nil})
	}
}
