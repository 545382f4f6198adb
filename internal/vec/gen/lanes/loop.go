package lanes

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Step gives the body of a loop its operands, by their names.
type Step struct {
	scalars  map[string]Value
	pointers map[string]reg.Register
	index    reg.Register
	vectors  int // how many the step works on
	lanes    int // 4, or fewer in the tail
}

// Unrolled reports whether the step belongs to the main loop.
func (s Step) Unrolled() bool { return s.vectors > 1 }

// Leave jumps out of the main loop, to the loop over single vectors, if any
// lane of mask is set. The step must not have changed anything yet.
func (s Step) Leave(mask Value) {
	for len(mask) > 1 {
		mask = append(Or(mask[:1], mask[1:2]), mask[2:]...)
	}
	build.VTESTPD(mask[0], mask[0])
	build.JNE(operand.LabelRef("single"))
}

// Get returns a scalar argument in every lane, or loads the step's part of a
// vector argument into new registers. A tail is repeated to fill the lanes.
func (s Step) Get(name string) Value {
	if v, ok := s.scalars[name]; ok {
		return v
	}
	return each(func(i int, dst operand.Op) {
		switch mem := s.address(name, i); s.lanes {
		case 4:
			build.VMOVUPD(mem, dst)
		case 2:
			build.VBROADCASTF128(mem, dst)
		default:
			build.VBROADCASTSD(mem, dst)
		}
	}, make(Value, s.vectors))
}

func (s Step) address(name string, vector int) operand.Mem {
	return operand.Mem{Base: s.pointers[name], Index: s.index, Scale: 8, Disp: 32 * vector}
}

// Store writes the step's part of the argument dst.
func (s Step) Store(v Value) {
	for i := range s.vectors {
		switch mem, r := s.address("dst", i), v.at(i).(reg.VecVirtual); s.lanes {
		case 4:
			build.VMOVUPD(r, mem)
		case 2:
			build.VMOVUPD(r.AsX(), mem)
		default:
			build.VMOVSD(r.AsX(), mem)
		}
	}
}

// Update applies change to the step's share of the accumulators, which it must
// alter in place. Lanes beyond the tail keep their values.
func (s Step) Update(accumulators Value, change func(Value)) {
	if s.lanes == 4 {
		change(accumulators[:s.vectors])
		return
	}
	changed := Copy(accumulators[:1])
	change(changed)
	build.VBLENDPD(operand.U8(1<<s.lanes-1), changed[0], accumulators[0], accumulators[0])
}

// Accumulators returns count registers that start at c.
func Accumulators(count int, c float64) Value {
	return each(func(_ int, dst operand.Op) { build.VMOVUPD(Const(c)[0], dst) }, make(Value, count))
}

// Into returns the change that merges x into accumulators with an instruction.
func Into(instruction func(...operand.Op), x Value) func(Value) {
	return func(accumulators Value) {
		for i, a := range accumulators {
			instruction(a, x[i], a)
		}
	}
}

// Loop emits the loop over the n elements of the function being written.
func Loop(scalars, vectors string, unroll int, body func(Step)) {
	s := Step{scalars: map[string]Value{}, pointers: map[string]reg.Register{}, index: build.GP64()}
	for name := range strings.FieldsSeq(scalars) {
		r := build.YMM()
		build.VBROADCASTSD(Address(build.Param(name)), r)
		s.scalars[name] = Value{r}
	}
	for name := range strings.FieldsSeq(vectors) {
		s.pointers[name] = build.Load(build.Param(name), build.GP64())
	}
	left := build.Load(build.Param("n"), build.GP64())
	build.XORQ(s.index, s.index)
	stage := func(label string, vectors, lanes int) {
		s.vectors, s.lanes = vectors, lanes
		count := operand.U8(vectors * lanes)
		build.Label(label)
		build.CMPQ(left, count)
		build.JL(operand.LabelRef(label + "Done"))
		build.Label(label + "Loop")
		body(s)
		build.ADDQ(count, s.index)
		build.SUBQ(count, left)
		if lanes == 4 {
			build.CMPQ(left, count)
			build.JGE(operand.LabelRef(label + "Loop"))
		}
		build.Label(label + "Done")
	}
	if unroll > 1 {
		stage("unrolled", unroll, 4)
	}
	stage("single", 1, 4)
	stage("pair", 1, 2)
	stage("last", 1, 1)
}

// Signature returns that of a kernel with the named arguments and a length n.
func Signature(scalars, vectors, results string) string {
	list := func(names string) string { return strings.Join(strings.Fields(names), ", ") }
	if scalars != "" {
		scalars = list(scalars) + " float64, "
	}
	return fmt.Sprintf("(%s *float64, %sn int) %s", list(vectors), scalars, results)
}

// Map writes a kernel that sets each element of dst.
func Map(name, scalars, vectors string, unroll int, element func(Step) Value) {
	vectors = "dst " + vectors
	Function(name, Signature(scalars, vectors, ""))
	Loop(scalars, vectors, unroll, func(s Step) { s.Store(element(s)) })
	Return()
}

// Sum writes a kernel that returns a sum. terms computes the step's operands
// and returns the func that adds them to the accumulators.
func Sum(name, vectors string, unroll int, terms func(Step) func(sum Value)) {
	Function(name, Signature("", vectors, "float64"))
	sum := Accumulators(unroll, 0)
	Loop("", vectors, unroll, func(s Step) { s.Update(sum, terms(s)) })
	Return(Across(build.VADDPD, sum))
}
