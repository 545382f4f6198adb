package engine

import (
	"math"
	"slices"
)

// This file turns what a Go loop recorded, many scalars of the same form, into
// vectors. It works on recorded nodes, where each turn of the loop still looks
// like the others.

const (
	minLanes = 8   // fewer scalars are not worth a vector
	maxPacks = 500 // bounds the work on one loop; the rest stays scalar
)

// A vectoriser is asked about each recorded node before it is lowered.
type vectoriser struct {
	settled map[*Node]bool // not to be taken apart, or not again
}

// replace returns a faster equal of n, or n. done reports whether a node has
// been lowered.
func (v *vectoriser) replace(n *Node, done func(*Node) bool) *Node {
	switch {
	case n.Op == Assemble && len(n.Args) >= minLanes && !v.settled[n] && length(n.Args...) == 0:
		return v.packer().vector(n.Args)
	case n.terms >= minLanes && !v.settled[n]:
		return v.sum(n, done)
	}
	return n
}

// settle marks n as not to be replaced.
func (v *vectoriser) settle(n *Node) *Node {
	if v.settled == nil {
		v.settled = map[*Node]bool{}
	}
	v.settled[n] = true
	return n
}

func (v *vectoriser) packer() *packer { return &packer{vectoriser: v} }

// sum replaces a chain of additions by the sums of vectors of like terms.
func (v *vectoriser) sum(n *Node, done func(*Node) bool) *Node {
	var terms [2][]*Node // added and subtracted
	rest, sign := n, 0
	for rest.terms > 0 && !v.settled[rest] && !done(rest) {
		v.settle(rest)
		signs := [2]int{sign, sign}
		if rest.Op == Sub {
			signs[1] ^= 1
		}
		k := 0 // the side on which the chain goes on
		if rest.Args[1].terms > rest.Args[0].terms {
			k = 1
		}
		terms[signs[1-k]] = append(terms[signs[1-k]], rest.Args[1-k])
		rest, sign = rest.Args[k], signs[k]
	}
	terms[sign] = append(terms[sign], rest)

	total, p, packed := &Node{Op: Const}, v.packer(), false
	for sign, op := range []Op{Add, Sub} {
		slices.Reverse(terms[sign])
		groups, _ := partition(terms[sign], func(n *Node) uint32 { return n.shape })
		for _, group := range groups {
			if len(group) >= minLanes {
				group, packed = []*Node{New(Node{Op: Sum}, p.vector(group))}, true
			}
			for _, term := range group {
				total = v.settle(New(Node{Op: op}, total, term))
			}
		}
	}
	if !packed {
		return n
	}
	return total
}

// partition groups nodes by a key, and returns the place of each node when the
// groups lie end to end.
func partition[K comparable](nodes []*Node, key func(*Node) K) (groups [][]*Node, places []int) {
	index, members := map[K]int{}, [][]int{}
	for i, n := range nodes {
		g, ok := index[key(n)]
		if !ok {
			g, index[key(n)] = len(groups), len(groups)
			groups, members = append(groups, nil), append(members, nil)
		}
		groups[g], members[g] = append(groups[g], n), append(members[g], i)
	}
	places = make([]int, len(nodes))
	for place, i := range slices.Concat(members...) {
		places[i] = place
	}
	return groups, places
}

// A packer makes vectors of lists of scalars, its lanes.
type packer struct {
	*vectoriser
	made  []pack
	open  []*pack // being made, outermost first
	count int
}

type pack struct {
	lanes []*Node
	node  *Node

	// If each lane depends on the one before, previous stands for the vector
	// of those, and first is the one before them all.
	previous, first *Node
	tangled         bool // lanes depend on each other in some other way
}

func (p *packer) vector(lanes []*Node) *Node { return spread(p.pack(lanes), len(lanes)) }

func spread(x *Node, n int) *Node {
	if x.Len == n {
		return x
	}
	return New(Node{Op: fill, Len: n}, x)
}

// pack returns the vector of the lanes, or a scalar if they are all equal.
func (p *packer) pack(lanes []*Node) *Node {
	if !slices.ContainsFunc(lanes, func(n *Node) bool { return n != lanes[0] }) {
		return lanes[0]
	}
	for _, known := range p.made {
		if slices.Equal(known.lanes, lanes) {
			return known.node
		}
	}
	if stand := p.recursion(lanes); stand != nil {
		return stand
	}
	var node *Node
	first := kindOf(lanes[0])
	switch p.count++; {
	case len(lanes) < minLanes || p.count > maxPacks:
		node = p.concat(lanes)
	case slices.ContainsFunc(lanes, func(n *Node) bool { return kindOf(n) != first }):
		node = p.mixed(lanes)
	case first.op == Const:
		node = numbers(lanes)
	case first.op == Input || first.op == Slice:
		node = elements(lanes)
	case first.op == Sum && first.source != nil:
		node = rowProducts(lanes, first.source)
	case first.op.elementwise():
		node = p.operation(lanes)
	default:
		node = p.concat(lanes)
	}
	p.made = append(p.made, pack{lanes: lanes, node: node})
	return node
}

// Scalars of one kind can be packed together.
type kind struct {
	op     Op
	arity  int
	value  uint64
	aux    *Aux
	source *Node
}

func kindOf(n *Node) kind {
	k := kind{op: n.Op, arity: len(n.Args), aux: n.Aux}
	switch n.Op {
	case Guard:
		k.value = math.Float64bits(n.Value)
	case Slice:
		k.source = n.Args[0]
	case Sum:
		_, k.source = rowProduct(n)
	}
	return k
}

// concat lays nodes end to end as they are.
func (p *packer) concat(parts []*Node) *Node { return p.settle(Concat(parts)) }

// mixed packs each kind by itself, and restores the order.
func (p *packer) mixed(lanes []*Node) *Node {
	groups, places := partition(lanes, kindOf)
	var parts []*Node
	for _, group := range groups {
		if len(group) >= minLanes {
			group = []*Node{p.vector(group)}
		}
		parts = append(parts, group...)
	}
	return pick(p.concat(parts), places)
}

func numbers(lanes []*Node) *Node {
	data := make([]float64, len(lanes))
	for i, n := range lanes {
		data[i] = n.Value
	}
	if slices.Min(data) == slices.Max(data) {
		return lanes[0]
	}
	return Vector(data)
}

// elements packs parameters, or elements of one vector.
func elements(lanes []*Node) *Node {
	index := make([]int, len(lanes))
	for i, n := range lanes {
		index[i] = n.Offset
	}
	switch last := slices.Max(index); {
	case slices.Min(index) == last:
		return lanes[0]
	case lanes[0].Op == Input:
		return pick(Parameters(0, last+1), index)
	}
	return pick(lanes[0].Args[0], index)
}

// pick returns the given elements of x.
func pick(x *Node, index []int) *Node {
	for i, j := range index {
		if j != index[0]+i {
			return Indexed(x, index)
		}
	}
	return New(Node{Op: Slice, Offset: index[0], Len: len(index)}, x)
}

// rowProduct returns the factors of a Sum that is the dot product of data and
// another vector, or nil.
func rowProduct(sum *Node) (row, x *Node) {
	if product := sum.Args[0]; product.Op == Mul && product.Args[0].Len == product.Args[1].Len {
		for k, a := range product.Args {
			if a.Op == Const {
				return a, product.Args[1-k]
			}
		}
	}
	return nil, nil
}

func rowProducts(lanes []*Node, x *Node) *Node {
	data := make([]float64, 0, len(lanes)*x.Len)
	for _, n := range lanes {
		row, _ := rowProduct(n)
		data = append(data, row.Aux.Data...)
	}
	return New(Node{Op: MatVec, Len: len(lanes), Aux: &Aux{Data: data}}, x)
}

// operation packs the arguments of lanes that apply one element-wise operation.
func (p *packer) operation(lanes []*Node) *Node {
	this, known, first := &pack{lanes: lanes}, len(p.made), lanes[0]
	p.open = append(p.open, this)
	args := make([]*Node, len(first.Args))
	for k := range args {
		column := make([]*Node, len(lanes))
		for i, n := range lanes {
			column[i] = n.Args[k]
		}
		args[k] = p.pack(column)
	}
	p.open = p.open[:len(p.open)-1]
	body := New(Node{Op: first.Op, Len: length(args...), Value: first.Value, Aux: first.Aux}, args...)
	if this.previous == nil && !this.tangled {
		return body
	}
	p.made = p.made[:known] // they may hold stand-ins
	if scan := this.scan(body); scan != nil {
		return scan
	}
	return p.concat(lanes)
}
