package engine

import "slices"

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
