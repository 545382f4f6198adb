package engine

import (
	"math"
	"slices"
)

// An emitter writes the Code for scheduled nodes. Scalars keep their place in
// memory; a vector's is used again once it is no longer needed.
type emitter struct {
	*Code
	plans    []plan
	free     map[int][]int // offsets by size
	current  *segment
	setup    *segment // the segment before the current loop
	held     []*Node  // whole vectors to release when the loop ends
	zero     int32
	infinity int32
}

// temporary is the key in free of the memory for blocks.
const temporary = -1

// compile returns the code that computes the outputs.
func (b *builder) compile(outputs ...*Node) *Code {
	nodes := b.fuse(outputs)
	e := emitter{Code: &Code{size: b.input.Len}, plans: schedule(nodes, outputs, len(b.nodes)), free: map[int][]int{}}
	e.zero, e.infinity = e.number(0), e.number(math.Inf(1))
	e.views = append(make([]view, 0, 16), view{}) // for absent arguments
	for _, n := range nodes {
		if n.Op != Slice {
			for _, a := range n.Args {
				e.plans[owner(a).id].uses++
			}
		}
	}
	for _, n := range outputs {
		e.plans[owner(n).id].uses++
	}
	code := make([]instruction, 0, len(nodes))
	e.begin(0)
	e.current.code = code
	var level int32
	for _, n := range nodes {
		if p := &e.plans[n.id]; p.span != e.current.span || p.level != level {
			level = p.level
			e.begin(p.span)
		}
		e.emit(n)
	}
	for _, n := range outputs {
		e.outputs = append(e.outputs, e.view(n))
	}
	return e.Code
}

// owner returns the node whose memory n lies in.
func owner(n *Node) *Node {
	for n.Op == Slice {
		n = n.Args[0]
	}
	return n
}

// begin starts a loop of the given length, or straight code for 0.
func (e *emitter) begin(span int) {
	for _, n := range e.held {
		e.free[n.Len] = append(e.free[n.Len], e.plans[n.id].offset)
	}
	e.held = nil
	if span > 0 && e.current.span > 0 {
		e.begin(0)
	}
	e.setup, e.current = e.current, &segment{span: span, block: blockLen}
	e.segments = append(e.segments, e.current)
}

func (e *emitter) number(c float64) int32 {
	offset := e.extend(1)
	e.numbers = append(e.numbers, number{offset, c})
	return int32(offset)
}

// inBlocks reports whether only one block of n exists at a time.
func (e *emitter) inBlocks(n *Node) bool {
	p := &e.plans[n.id]
	return p.span > 0 && n.Op.streamsOut() && !p.whole
}

func (e *emitter) allocate(n *Node) int {
	key, size := n.Len, n.Size()
	if e.inBlocks(n) {
		key, size = temporary, blockLen
	}
	if free := e.free[key]; len(free) > 0 {
		e.free[key] = free[:len(free)-1]
		return free[len(free)-1]
	}
	return e.extend(size)
}

// extend returns the offset of new memory. A vector starts a cache line.
func (e *emitter) extend(size int) int {
	if size > 1 {
		e.size += -e.size & (lineLen - 1)
	}
	e.size += size
	return e.size - size
}

func (e *emitter) release(n *Node) {
	p := &e.plans[n.id]
	switch p.uses--; {
	case p.uses > 0 || n.Len == 0 || len(n.Args) == 0:
	case e.inBlocks(n):
		e.free[temporary] = append(e.free[temporary], p.offset)
	case e.current.span > 0:
		e.held = append(e.held, n)
	default:
		e.free[n.Len] = append(e.free[n.Len], p.offset)
	}
}

func (e *emitter) addView(v view) int32 {
	e.views = append(e.views, v)
	return int32(len(e.views) - 1)
}

// view returns the index of a slice that holds n.
func (e *emitter) view(n *Node) int32 {
	p := &e.plans[n.id]
	if p.view == 0 {
		v := view{offset: p.offset, len: n.Size()}
		if n.Op == Const && n.Len > 0 {
			v.data = n.Aux.Data
		} else if e.inBlocks(n) {
			v.len = blockLen
		}
		p.view = e.addView(v)
	}
	return p.view
}

// operand is view, or in a loop that streams n the view of its current block.
func (e *emitter) operand(n *Node, streamed bool) int32 {
	if !streamed || e.current.span == 0 {
		return e.view(n)
	}
	p := &e.plans[n.id]
	if p.blockLoop != e.current {
		p.blockLoop, p.blockView = e.current, e.addView(view{})
		e.current.streams = append(e.current.streams, stream{p.blockView, e.view(n), !e.inBlocks(n)})
	}
	return p.blockView
}

func (e *emitter) register(n *Node) int32 { return int32(e.plans[n.id].offset) }

func (s *segment) add(in instruction) { s.code = append(s.code, in) }

func (e *emitter) emit(n *Node) {
	p := &e.plans[n.id]
	switch n.Op {
	case Input:
		return
	case Const:
		if n.Len == 0 {
			p.offset = int(e.number(n.Value))
		}
		return
	case Slice:
		p.offset = e.plans[n.Args[0].id].offset + n.Offset
		return
	}
	if n.Op == fill && e.inBlocks(n) {
		e.fillOnce(n)
		return
	}
	p.offset = e.allocate(n)
	switch {
	case n.Op == seed:
		e.seed = p.offset
	case n.Op == Assemble:
		e.assemble(n)
	case n.Len == 0 && scalarForms[n.Op] != 0, n.Len == 0 && ops[n.Op].scalar != nil:
		in := instruction{form: max(scalarForms[n.Op], scalarCall), op: n.Op, dst: e.register(n)}
		for k, a := range n.Args {
			in.r[k] = e.register(a)
		}
		e.current.add(in)
	default:
		e.current.add(e.vector(n))
	}
	for _, a := range n.Args {
		e.release(owner(a))
	}
}

// fillOnce fills a block before the loop, in memory that nothing else uses.
func (e *emitter) fillOnce(n *Node) {
	p := &e.plans[n.id]
	p.offset, p.uses = e.extend(blockLen), p.uses+1
	e.setup.add(instruction{form: vectorFill, dst: e.view(n), r: [4]int32{e.register(n.Args[0])}})
	e.release(owner(n.Args[0]))
}

var scalarForms = [numOps]form{Add: scalarAdd, Mul: scalarMul, Div: scalarDiv, mulAdd: scalarMulAdd, Where: scalarWhere}

var vectorForms = [numOps]form{
	Mul: vectorMul, fill: vectorFill, affine: vectorAffine, affine2: vectorAffine2, affine3: vectorAffine3,
	mulAffine: vectorMulAffine, mulAffine2: vectorMulAffine2, expScaled: vectorExp, plainSum: vectorSum, dot: vectorDot,
	Least: vectorLeast,
}

// vector returns the instruction for a node that a kernel computes.
func (e *emitter) vector(n *Node) instruction {
	in := instruction{form: vectorForms[n.Op], op: n.Op}
	registers, views := in.r[:0], in.v[:0]
	for _, a := range n.Args {
		if a.Len == 0 && in.form != 0 {
			registers = append(registers, e.register(a))
		} else {
			views = append(views, e.operand(a, n.Op.streamsIn()))
		}
	}
	before := e.current
	if e.current.span > 0 {
		before = e.setup
	}
	switch o := &ops[n.Op]; {
	case o.reduce != nil:
		in.form, in.dst, in.r[0] = max(in.form, vectorReduce), e.register(n), e.zero
		if n.Op == Least {
			in.r[0] = e.infinity
		}
		if before != e.current {
			before.add(instruction{form: scalarMove, dst: in.dst, r: in.r})
			in.r[0] = in.dst
		}
		return in
	case o.whole != nil:
		in.form, in.r[0] = vectorWhole, int32(len(e.aux))
		e.aux = append(e.aux, n.Aux)
		if n.Op.streamsIn() {
			before.add(instruction{form: vectorClear, dst: e.view(n)})
		}
		if n.Op == matTVec {
			e.current.block = min(e.current.block, max(matrixBlock/(n.Len/2)&^15, 16))
		}
	default:
		in.form = max(in.form, vectorEach)
	}
	in.dst = e.operand(n, n.Op.streamsOut())
	return in
}

func (e *emitter) assemble(n *Node) {
	tiled := tiles(n)
	if !tiled {
		e.current.add(instruction{form: vectorClear, dst: e.view(n)})
	}
	for k, piece := range n.Args {
		offset := e.plans[n.id].offset + n.Aux.Index[k]
		if piece.Len == 0 {
			in := instruction{form: scalarAdd, dst: int32(offset), r: [4]int32{e.register(piece), int32(offset)}}
			if tiled {
				in.form = scalarMove
			}
			e.current.add(in)
			continue
		}
		dst := e.addView(view{offset: offset, len: piece.Len})
		in := instruction{form: vectorEach, op: Add, dst: dst, v: [3]int32{e.view(piece), dst}}
		if tiled {
			in.form = vectorCopy
		}
		e.current.add(in)
	}
}

// tiles reports whether the pieces of an Assemble cover each element once.
func tiles(n *Node) bool {
	order := make([]int, len(n.Args))
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(j, k int) int { return n.Aux.Index[j] - n.Aux.Index[k] })
	end := 0
	for _, k := range order {
		if n.Aux.Index[k] != end {
			return false
		}
		end += n.Args[k].Size()
	}
	return end == n.Len
}
