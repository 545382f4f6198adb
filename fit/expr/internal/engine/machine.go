package engine

import (
	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
)

// Code is an immutable list of instructions, with the layout of their memory.
// The input lies at the start of that memory.
type Code struct {
	size     int // of the memory
	seed     int // offset of the second input
	numbers  []number
	views    []view
	aux      []*Aux
	segments []*segment
	outputs  []int32 // views
}

type number struct {
	offset int
	value  float64
}

// A view is a part of the memory, or constant data.
type view struct {
	offset, len int
	data        []float64
}

// A segment runs once if span is 0, and else once for each block of so many elements.
type segment struct {
	code        []instruction
	span, block int
	streams     []stream
}

// A stream points one view at the current block of another, or at its start.
type stream struct {
	block, source int32
	advance       bool
}

// An instruction finds its scalars at the offsets r and its vectors in the
// views v. dst is one or the other.
type instruction struct {
	form form
	op   Op
	dst  int32
	r    [4]int32
	v    [3]int32
}

// A form is a case of the machine's switch. The frequent operations have their
// own; the general forms, which look in ops, come first.
type form uint8

const (
	scalarCall form = iota + 1
	vectorEach
	vectorReduce
	vectorWhole
	scalarMove
	scalarAdd
	scalarMul
	scalarDiv
	scalarMulAdd
	scalarWhere
	vectorClear
	vectorCopy
	vectorFill
	vectorMul
	vectorAffine
	vectorAffine2
	vectorAffine3
	vectorMulAffine
	vectorMulAffine2
	vectorExp
	vectorSum
	vectorDot
	vectorLeast
)

// lineLen is the number of elements in a cache line.
const lineLen = 8

// A Machine runs Code in memory of its own.
type Machine struct {
	code   *Code
	memory []float64
	views  [][]float64
}

// NewMachine returns a Machine for c.
func NewMachine(c *Code) *Machine {
	// Loops write to the views: eight of them fill whole cache lines.
	m := &Machine{c, cacheline.Floats(c.size), make([][]float64, len(c.views), (len(c.views)+7)&^7)}
	for _, n := range c.numbers {
		m.memory[n.offset] = n.value
	}
	for i, v := range c.views {
		if m.views[i] = v.data; v.data == nil {
			m.views[i] = m.memory[v.offset:][:v.len]
		}
	}
	return m
}

// Seed returns the memory from the second input on. Run leaves it unchanged.
func (m *Machine) Seed() []float64 { return m.memory[m.code.seed:] }

// Output returns a result of the last Run.
func (m *Machine) Output(i int) []float64 { return m.views[m.code.outputs[i]] }

// Run computes the outputs at x.
func (m *Machine) Run(x []float64) {
	copy(m.memory, x)
	for _, s := range m.code.segments {
		if s.span == 0 {
			m.run(s.code, 0)
		}
		for lo := 0; lo < s.span; lo += s.block {
			n := min(s.block, s.span-lo)
			for _, t := range s.streams {
				if t.advance {
					m.views[t.block] = m.views[t.source][lo : lo+n]
				} else if len(m.views[t.block]) != n {
					m.views[t.block] = m.views[t.source][:n]
				}
			}
			m.run(s.code, lo)
		}
	}
}

func (m *Machine) run(code []instruction, lo int) {
	r, v := m.memory, m.views
	for i := range code {
		switch in := &code[i]; in.form {
		case scalarMove:
			r[in.dst] = r[in.r[0]]
		case scalarAdd:
			r[in.dst] = r[in.r[0]] + r[in.r[1]]
		case scalarMul:
			r[in.dst] = r[in.r[0]] * r[in.r[1]]
		case scalarDiv:
			r[in.dst] = r[in.r[0]] / r[in.r[1]]
		case scalarMulAdd:
			r[in.dst] = r[in.r[0]] + r[in.r[1]]*r[in.r[2]]
		case scalarWhere:
			result := r[in.r[0]]
			if result > 0 {
				result = r[in.r[1]]
			} else if result <= 0 {
				result = r[in.r[2]]
			}
			r[in.dst] = result
		case scalarCall:
			r[in.dst] = ops[in.op].scalar(r[in.r[0]])
		case vectorClear:
			clear(v[in.dst])
		case vectorCopy:
			copy(v[in.dst], v[in.v[0]])
		case vectorFill:
			vec.Fill(v[in.dst], r[in.r[0]])
		case vectorMul:
			vec.Mul(v[in.dst], v[in.v[0]], v[in.v[1]])
		case vectorAffine:
			vec.Affine(v[in.dst], r[in.r[0]], r[in.r[1]], v[in.v[0]])
		case vectorAffine2:
			vec.Affine2(v[in.dst], r[in.r[0]], r[in.r[1]], r[in.r[2]], v[in.v[0]], v[in.v[1]])
		case vectorAffine3:
			vec.Affine3(v[in.dst], r[in.r[0]], r[in.r[1]], r[in.r[2]], r[in.r[3]], v[in.v[0]], v[in.v[1]], v[in.v[2]])
		case vectorMulAffine:
			vec.MulAffine(v[in.dst], r[in.r[0]], r[in.r[1]], v[in.v[0]], v[in.v[1]])
		case vectorMulAffine2:
			vec.MulAffine2(v[in.dst], r[in.r[0]], r[in.r[1]], r[in.r[2]], v[in.v[0]], v[in.v[1]], v[in.v[2]])
		case vectorExp:
			vec.ExpScaled(v[in.dst], r[in.r[0]], v[in.v[0]])
		case vectorSum:
			r[in.dst] = r[in.r[0]] + vec.Sum(v[in.v[0]])
		case vectorDot:
			r[in.dst] = r[in.r[0]] + vec.Dot(v[in.v[0]], v[in.v[1]])
		case vectorLeast:
			r[in.dst] = min(r[in.r[0]], vec.Min(v[in.v[0]]))
		case vectorEach:
			ops[in.op].apply(v[in.dst], v[in.v[0]], v[in.v[1]], v[in.v[2]])
		case vectorReduce:
			r[in.dst] = r[in.r[0]] + ops[in.op].reduce(v[in.v[0]], v[in.v[1]])
		case vectorWhole:
			ops[in.op].whole(v[in.dst], v[in.v[0]], v[in.v[1]], m.code.aux[in.r[0]], lo)
		}
	}
}
