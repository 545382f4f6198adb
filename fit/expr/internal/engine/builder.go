package engine

import (
	"math"
	"slices"
)

// A builder holds a graph in which no two nodes are equal. Each node comes
// after its arguments and its impl.
type builder struct {
	nodes     []*Node
	table     []int32 // open addressing; 1 + id, or 0 for none
	spare     []Node
	data      map[[3]uint64]*Aux // constant vectors, by a few of their features
	input     *Node
	zero, one *Node
}

func newBuilder(dim int) *builder {
	b := &builder{nodes: make([]*Node, 0, 64), table: make([]int32, 256)}
	b.input, b.zero, b.one = b.intern(Node{Op: Input, Len: dim}), b.number(0), b.number(1)
	return b
}

// alloc returns a copy of n with the next id, and does not enter it in the table.
func (b *builder) alloc(n Node, args ...*Node) *Node {
	if len(b.spare) == 0 {
		b.spare = make([]Node, min(16+len(b.nodes)/2, 1024))
	}
	p := &b.spare[0]
	b.spare = b.spare[1:]
	*p = n
	p.id = int32(len(b.nodes))
	p.setArgs(args...)
	b.nodes = append(b.nodes, p)
	return p
}

// find returns the entry of the table that holds the node or would take it.
func (b *builder) find(n *Node, args []*Node) *int32 {
	const odd = 0x9e3779b97f4a7c15
	h := math.Float64bits(n.Value)
	if n.Op == Const && n.Len > 0 {
		h = features(n.Aux.Data)[2]
	}
	h = (h ^ h>>32 + uint64(n.Op) + uint64(n.Len)<<8 + uint64(n.Offset)<<24) * odd
	for _, a := range args {
		h = (h ^ h>>32 + uint64(a.id)) * odd
	}
	for h >>= 32; ; h++ {
		entry := &b.table[h&uint64(len(b.table)-1)]
		if *entry == 0 {
			return entry
		}
		m := b.nodes[*entry-1]
		if m.Op == n.Op && m.Len == n.Len && m.Offset == n.Offset && m.Aux == n.Aux &&
			math.Float64bits(m.Value) == math.Float64bits(n.Value) && slices.Equal(m.Args, args) {
			return entry
		}
	}
}

// intern returns the builder's node that equals n with these arguments.
func (b *builder) intern(n Node, args ...*Node) *Node {
	if 2*len(b.nodes) > len(b.table) {
		b.table = make([]int32, 4*len(b.table))
		for _, m := range b.nodes {
			*b.find(m, m.Args) = m.id + 1
		}
	}
	entry := b.find(&n, args)
	if *entry == 0 {
		*entry = b.alloc(n, args...).id + 1
	}
	return b.nodes[*entry-1]
}

// node is intern with constants folded.
func (b *builder) node(n Node, args ...*Node) *Node {
	if allConst(args) {
		return b.constant(fold(&n, args))
	}
	return b.intern(n, args...)
}

// composite returns the node n, whose value is computed as that of impl.
func (b *builder) composite(n Node, impl func() *Node, args ...*Node) *Node {
	if entry := *b.find(&n, args); entry != 0 {
		return b.nodes[entry-1]
	}
	if n.impl = impl().resolved(); n.impl.Op == Const {
		return n.impl
	}
	return b.intern(n, args...)
}

func (n *Node) resolved() *Node {
	if n.impl != nil {
		return n.impl
	}
	return n
}

func (b *builder) number(c float64) *Node { return b.intern(Node{Op: Const, Value: c}) }

// constant interns a Const. Vectors with equal elements share their memory.
func (b *builder) constant(n Node) *Node {
	if n.Len == 0 {
		return b.number(n.Value)
	}
	if b.data == nil {
		b.data = map[[3]uint64]*Aux{}
	}
	key, aux := features(n.Aux.Data), n.Aux
	if known := b.data[key]; known != nil && (known == aux || slices.Equal(known.Data, aux.Data)) {
		aux = known
	}
	b.data[key] = aux
	return b.intern(Node{Op: Const, Len: n.Len, Aux: aux})
}

func features(data []float64) [3]uint64 {
	var h uint64
	for i := 0; i < len(data); i += 1 + len(data)/16 {
		h = (h ^ h>>29 + math.Float64bits(data[i])) * 0xff51afd7ed558ccd
	}
	return [3]uint64{uint64(len(data)), math.Float64bits(data[len(data)-1]), h}
}

// lower copies recorded graphs into the builder.
func (b *builder) lower(roots ...*Node) []*Node { return walk(roots, &vectoriser{}, b.rebuild) }

// rebuild returns the simplified form of n with other arguments.
func (b *builder) rebuild(n *Node, args []*Node) *Node {
	switch n.Op {
	case Const:
		return b.constant(*n)
	case Input:
		return b.slice(b.input, n.Offset, n.Len)
	case Slice:
		return b.slice(args[0], n.Offset, n.Len)
	case fill:
		return b.spread(args[0], n.Len)
	case Sum:
		return b.total(args[0])
	case Gather, MatVec:
		return b.linear(n.Op, n.Len, n.Aux, args[0])
	}
	if n.Op.elementwise() {
		return b.elementwise(n, args)
	}
	return b.node(Node{Op: n.Op, Len: n.Len, Aux: n.Aux}, args...)
}

// elementwise is rebuild for the operations whose length is that of their arguments.
func (b *builder) elementwise(n *Node, args []*Node) *Node {
	x, y := args[0], args[len(args)-1]
	switch n.Op {
	case Add:
		return b.add(x, y)
	case Sub:
		return b.sub(x, y)
	case Mul:
		return b.mul(x, y)
	case Div:
		return b.div(x, y)
	case Log:
		return b.log(x)
	case Guard:
		return b.guard(x, y, n.Value)
	case XLogY:
		return b.xLogY(x, y)
	case LogAddExp:
		return b.logAddExp(x, y)
	case Logistic:
		return b.composite(Node{Op: Logistic, Len: x.Len}, func() *Node { return b.share(x, 0) }, x)
	case Defined:
		return b.composite(Node{Op: Defined, Len: length(args...), Aux: n.Aux}, func() *Node { return b.called(n.Aux, args, 0) }, args...)
	}
	return b.apply(n.Op, args...)
}

// length returns that of an element-wise result.
func length(args ...*Node) (n int) {
	for _, a := range args {
		n = max(n, a.Len)
	}
	return n
}

func (b *builder) apply(op Op, args ...*Node) *Node {
	return b.node(Node{Op: op, Len: length(args...)}, args...)
}
