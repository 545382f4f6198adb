package engine

import "math"

// A scalar derivative of a vector stands for a vector of copies.

// chain returns g times the derivative of the element-wise node n by argument k.
func (b *builder) chain(n *Node, k int, g *Node) *Node {
	x, y := n.Args[0], n.Args[len(n.Args)-1]
	switch n.Op {
	case Add, fill:
		return g
	case Mul, weighted:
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
