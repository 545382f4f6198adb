package engine

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
)

// rank orders nodes by what a multiplication by them costs: numbers, other
// scalars, vectors.
func (n *Node) rank() int {
	switch {
	case n.Len > 0:
		return 2
	case n.Op != Const:
		return 1
	}
	return 0
}

func ordered(x, y *Node) (first, second *Node) {
	if x.rank() > y.rank() || x.rank() == y.rank() && x.id > y.id {
		return y, x
	}
	return x, y
}

// split returns x as a coefficient of lower rank times the rest. Products keep
// their coefficient outermost, where a sum or a kernel takes it in for free.
func (b *builder) split(x *Node) (coefficient, rest *Node) {
	if x.Op == Mul && x.Args[0].rank() < x.Args[1].rank() {
		return x.Args[0], x.Args[1]
	}
	return b.one, x
}

func (b *builder) add(x, y *Node) *Node {
	if x, y = ordered(x, y); x.Is(0) {
		return y
	} else if y.Is(0) {
		return x
	}
	cx, rx := b.split(x)
	if cy, ry := b.split(y); rx == ry && rx.Op != Const {
		return b.mul(b.add(cx, cy), rx)
	}
	return b.apply(Add, x, y)
}

func (b *builder) sub(x, y *Node) *Node { return b.add(x, b.neg(y)) }

func (b *builder) neg(x *Node) *Node { return b.times(-1, x) }

func (b *builder) times(c float64, x *Node) *Node { return b.mul(b.number(c), x) }

func (b *builder) mul(x, y *Node) *Node {
	if x, y = ordered(x, y); x == b.one {
		return y
	} else if y == b.one {
		return x
	}
	cx, rx := b.split(x)
	cy, ry := b.split(y)
	switch {
	case x.rank() < y.rank() && cy != b.one:
		return b.mul(b.mul(x, cy), ry)
	case x.rank() == y.rank() && (cx != b.one || cy != b.one):
		return b.mul(b.mul(cx, cy), b.mul(rx, ry))
	}
	return b.apply(Mul, x, y)
}

func (b *builder) div(x, y *Node) *Node {
	if x == b.one && y.Op == Div && y.Args[0] == b.one {
		return y.Args[1]
	}
	if x != b.one && x.Op != Const && y.Op == Const || x != b.one && x.rank() != y.rank() {
		return b.mul(x, b.div(b.one, y))
	}
	cx, rx := b.split(x)
	if cy, ry := b.split(y); cx != b.one || cy != b.one {
		return b.mul(b.div(cx, cy), b.div(rx, ry))
	}
	return b.apply(Div, x, y)
}

func (b *builder) log(x *Node) *Node {
	switch {
	case x.Op == Exp:
		return x.Args[0]
	case x.Op == Sqrt:
		return b.times(0.5, b.log(x.Args[0]))
	}
	return b.apply(Log, x)
}

func (b *builder) where(test, yes, no *Node) *Node { return b.apply(Where, test, yes, no) }

func (b *builder) guard(x, margin *Node, outside float64) *Node {
	if margin.Op == Exp || margin.Op == Logistic || margin.Op == Const && vec.Min(margin.Values()) >= 0 {
		return b.spread(x, margin.Len)
	}
	n := Node{Op: Guard, Len: length(x, margin), Value: outside}
	return b.composite(n, func() *Node { return b.where(b.neg(margin), b.number(outside), x) }, x, margin)
}

// voids reports whether n is a Guard whose failure in one element decides a sum.
func (n *Node) voids() bool { return n.Op == Guard && !(math.Abs(n.Value) < math.Inf(1)) }

func (b *builder) xLogY(x, y *Node) *Node {
	n := Node{Op: XLogY, Len: length(x, y)}
	if x.Op == Const && (y.Op == Exp || x.Len != y.Len || n.Len == 0) && !slices.Contains(x.Values(), 0) {
		return b.mul(x, b.log(y))
	} else if y.Op == Exp {
		// The derivative then needs no division by y, which may underflow.
		n.Op, y = weighted, b.log(y)
	}
	return b.composite(n, func() *Node {
		factor := y
		if n.Op == XLogY {
			factor = b.log(y)
		}
		return b.mul(x, b.where(b.apply(Abs, x), factor, b.zero))
	}, x, y)
}

// odds returns exp(-|x|).
func (b *builder) odds(x *Node) *Node { return b.apply(Exp, b.apply(negAbs, x)) }

func (b *builder) logAddExp(x, y *Node) *Node {
	return b.composite(Node{Op: LogAddExp, Len: length(x, y)}, func() *Node {
		return b.add(b.apply(Max, x, y), b.apply(Log1p, b.odds(b.sub(x, y))))
	}, x, y)
}

// shares returns the logistic function of |x| and of -|x|.
func (b *builder) shares(x *Node) (larger, smaller *Node) {
	larger = b.div(b.one, b.add(b.one, b.odds(x)))
	return larger, b.mul(b.odds(x), larger)
}

// share returns the logistic function of x for side 0, and of -x for side 1.
func (b *builder) share(x *Node, side int) *Node {
	larger, smaller := b.shares(x)
	if side == 0 {
		return b.where(x, larger, smaller)
	}
	return b.where(x, smaller, larger)
}

// called returns the value of a user's func for part 0, and else its derivative
// by argument part-1.
func (b *builder) called(f *Aux, args []*Node, part int) *Node {
	k, n := len(args), length(args...)
	size := max(n, 1)
	// The offsets are the same for every call, but only their Aux is compared.
	packed := b.composite(Node{Op: Assemble, Len: k * size, Aux: f}, func() *Node {
		pieces, offsets := make([]*Node, k), make([]int, k)
		for j, a := range args {
			pieces[j], offsets[j] = b.spread(a, n), j*size
		}
		return b.assemble(k*size, pieces, offsets)
	}, args...)
	results := b.node(Node{Op: callFunc, Len: (k+1)*size + 2*k, Aux: f}, packed, b.number(float64(k)))
	return b.slice(results, part*size, n)
}

// spread returns x as a vector of n elements, or as it is for n = 0.
func (b *builder) spread(x *Node, n int) *Node {
	if x.Len >= n {
		return x
	}
	return b.node(Node{Op: fill, Len: n}, x)
}

func (b *builder) slice(x *Node, offset, n int) *Node {
	switch {
	case x.Len == n:
		return x
	case x.Op == Slice:
		return b.slice(x.Args[0], x.Offset+offset, n)
	}
	return b.node(Node{Op: Slice, Offset: offset, Len: n}, x)
}

func (b *builder) assemble(n int, pieces []*Node, offsets []int) *Node {
	if len(pieces) == 1 && pieces[0].Len == n {
		return pieces[0]
	}
	return b.node(Node{Op: Assemble, Len: n, Aux: &Aux{Index: offsets}}, pieces...)
}

// linear applies Gather, MatVec or one of their transposes. A coefficient is
// multiplied in on the shorter side.
func (b *builder) linear(op Op, n int, aux *Aux, x *Node) *Node {
	c := b.one
	if n <= x.Len {
		c, x = b.split(x)
	}
	if op == matTVec {
		return b.mul(c, b.slice(b.node(Node{Op: op, Len: 2 * n, Aux: aux}, x), 0, n))
	}
	return b.mul(c, b.node(Node{Op: op, Len: n, Aux: aux}, x))
}

// total returns the sum of the elements of x, taken term by term so that sums
// of logs and of products need not be stored.
func (b *builder) total(x *Node) *Node {
	if x.Len == 0 {
		return x
	}
	over := func(term *Node) *Node {
		if term.Len == 0 {
			return b.times(float64(x.Len), term)
		}
		return b.total(term)
	}
	return b.composite(Node{Op: Sum}, func() *Node {
		switch c, rest := b.split(x); {
		case c != b.one:
			return b.mul(c, b.total(rest))
		case x.Op == Add:
			return b.add(over(x.Args[0]), over(x.Args[1]))
		case x.Op == Log:
			return b.node(Node{Op: sumLog}, x.Args[0])
		case x.Op == Log1p:
			return b.node(Node{Op: sumLog1p}, x.Args[0])
		case x.Op == XLogY && x.Args[0].Len == x.Args[1].Len:
			return b.node(Node{Op: dotLog}, x.Args...)
		case x.voids():
			return b.guard(over(x.Args[0]), b.least(x.Args[1]), x.Value)
		case x.Op == LogAddExp || x.Op == weighted:
			return b.total(x.impl)
		}
		return b.sum(x)
	}, x)
}

// sum returns the sum of the elements of the vector x as they stand.
func (b *builder) sum(x *Node) *Node {
	c, x := b.split(x)
	if x.Op == Mul {
		return b.mul(c, b.node(Node{Op: dot}, x.Args...))
	}
	return b.mul(c, b.node(Node{Op: plainSum}, x))
}

func (b *builder) least(x *Node) *Node {
	if x.Len == 0 {
		return x
	}
	return b.node(Node{Op: Least}, x)
}
