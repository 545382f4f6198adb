package engine

import "slices"

// recursion returns a stand-in for lanes that belong to a pack still being
// made, and nil for other lanes.
func (p *packer) recursion(lanes []*Node) *Node {
	sample, n := lanes[len(lanes)/2], len(lanes)
	for _, outer := range p.open {
		if outer.lanes[0].Op != sample.Op || !slices.Contains(outer.lanes, sample) {
			continue
		}
		if outer.previous == nil {
			outer.previous, outer.first = &Node{Len: n}, lanes[0]
		}
		if len(outer.lanes) == n && lanes[0] == outer.first && slices.Equal(lanes[1:], outer.lanes[:n-1]) {
			outer.previous.Len = n
			return outer.previous
		}
		outer.tangled = true
		return &Node{Len: n}
	}
	return nil
}

// scan returns the pack's vector as a Scan, or nil if body, which gives each
// lane from the one before, is not linear in that.
func (p *pack) scan(body *Node) *Node {
	if p.tangled {
		return nil
	}
	forms := map[*Node]linear{p.previous: {&Node{Op: Const, Value: 1}, &Node{Op: Const}, true}}
	form, n := linearForm(body, forms), len(p.lanes)
	if !form.ok || form.factor == nil {
		return nil
	}
	input := Concat([]*Node{p.first, spread(form.rest, n)})
	return New(Node{Op: Slice, Offset: 1, Len: n}, New(Node{Op: Scan, Len: n + 1}, input, form.factor))
}

// A linear form is factor times a stand-in, plus rest. A nil factor is 0.
type linear struct {
	factor, rest *Node
	ok           bool
}

func linearForm(n *Node, known map[*Node]linear) linear {
	if form, ok := known[n]; ok {
		return form
	}
	form := linear{nil, n, true}
	if n.Len > 0 { // a scalar cannot depend on the stand-in
		var args []linear
		for _, a := range n.Args {
			args = append(args, linearForm(a, known))
		}
		if slices.ContainsFunc(args, func(a linear) bool { return !a.ok }) {
			form = linear{}
		} else if slices.ContainsFunc(args, func(a linear) bool { return a.factor != nil }) {
			form = combine(n.Op, args[0], args[len(args)-1])
		}
	}
	known[n] = form
	return form
}

// combine applies op to two linear forms, of which at least one has a factor.
func combine(op Op, x, y linear) linear {
	apply := func(x, y *Node) *Node {
		if x == nil {
			x = &Node{Op: Const}
		} else if y == nil {
			y = &Node{Op: Const}
		}
		return New(Node{Op: op, Len: length(x, y)}, x, y)
	}
	switch {
	case op == Add || op == Sub:
		return linear{apply(x.factor, y.factor), apply(x.rest, y.rest), true}
	case op == Mul && x.factor == nil:
		return combine(op, y, x)
	case (op == Mul || op == Div) && y.factor == nil && x.rest.Is(0):
		return linear{apply(x.factor, y.rest), x.rest, true}
	case (op == Mul || op == Div) && y.factor == nil:
		return linear{apply(x.factor, y.rest), apply(x.rest, y.rest), true}
	}
	return linear{}
}
