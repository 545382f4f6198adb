// Package lanes writes AVX2 loops from a description of what happens to one
// element. It supplies the unrolling, the tails and the Go declarations.
package lanes

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Value is one operand for each of the vectors that a loop works on at once.
// Operations are emitted vector by vector, so that their latencies overlap. A
// Value of length one stands for the same operand in every vector.
type Value []operand.Op

func (v Value) at(i int) operand.Op { return v[i%len(v)] }

// Predicates of VCMPPD.
const (
	Equal     = 0x00
	Unordered = 0x03
	NotEqual  = 0x04
	Less      = 0x11
	Greater   = 0x1e
)

var constants = map[uint64]Value{}

// Bits returns a memory operand that holds the pattern in every lane.
func Bits(pattern uint64) Value {
	if constants[pattern] == nil {
		mem := build.GLOBL(fmt.Sprintf("c%016x", pattern), build.RODATA|build.NOPTR)
		for lane := range 4 {
			build.DATA(8*lane, operand.U64(pattern))
		}
		constants[pattern] = Value{mem}
	}
	return constants[pattern]
}

// Const returns a memory operand that holds c in every lane.
func Const(c float64) Value { return Bits(math.Float64bits(c)) }

// Masks returns a table in which the vector at element k has all but its last
// k lanes set.
func Masks() operand.Mem {
	masks := build.GLOBL("masks", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.I64(i/4-1))
	}
	return masks
}

// each fills new registers by calling emit once per vector.
func each(emit func(i int, dst operand.Op), like ...Value) Value {
	n := 0
	for _, v := range like {
		n = max(n, len(v))
	}
	out := make(Value, n)
	for i := range out {
		out[i] = build.YMM()
		emit(i, out[i])
	}
	return out
}

// Unary applies a two-operand instruction.
func Unary(instruction func(...operand.Op), x Value) Value {
	return each(func(i int, dst operand.Op) { instruction(x[i], dst) }, x)
}

// Copy returns x in new registers.
func Copy(x Value) Value { return Unary(build.VMOVUPD, x) }

// Binary applies a three-operand instruction. Only y may be in memory.
func Binary(instruction func(...operand.Op), x, y Value) Value {
	return each(func(i int, dst operand.Op) { instruction(y.at(i), x.at(i), dst) }, x, y)
}

// Add returns x + y.
func Add(x, y Value) Value { return Binary(build.VADDPD, x, y) }

// Sub returns x - y.
func Sub(x, y Value) Value { return Binary(build.VSUBPD, x, y) }

// Mul returns x * y.
func Mul(x, y Value) Value { return Binary(build.VMULPD, x, y) }

// Div returns x / y.
func Div(x, y Value) Value { return Binary(build.VDIVPD, x, y) }

// And returns the bits that x and y share.
func And(x, y Value) Value { return Binary(build.VANDPD, x, y) }

// Or returns the bits of either x or y.
func Or(x, y Value) Value { return Binary(build.VORPD, x, y) }

// Shift applies an instruction that shifts by a constant.
func Shift(instruction func(...operand.Op), x Value, by uint8) Value {
	return Binary(instruction, x, Value{operand.U8(by)})
}

// Compare returns all ones where the predicate holds between x and y.
func Compare(x Value, predicate uint8, y Value) Value {
	return each(func(i int, dst operand.Op) { build.VCMPPD(operand.U8(predicate), y.at(i), x.at(i), dst) }, x, y)
}

// Select returns yes where mask is set and no elsewhere. Only yes may be in memory.
func Select(mask, yes, no Value) Value {
	return each(func(i int, dst operand.Op) { build.VBLENDVPD(mask[i], yes.at(i), no.at(i), dst) }, mask)
}

// AddProduct adds x * y to sum in place and returns sum.
func AddProduct(sum, x, y Value) Value {
	for i := range sum {
		build.VFMADD231PD(y.at(i), x.at(i), sum[i])
	}
	return sum
}

// MulAdd replaces x by x*y + z and returns it.
func MulAdd(x, y, z Value) Value {
	for i := range x {
		build.VFMADD213PD(z.at(i), y.at(i), x[i])
	}
	return x
}

// Polynomial returns c[0] + c[1] x + c[2] x² + ...
func Polynomial(x Value, c ...float64) Value {
	p := each(func(_ int, dst operand.Op) { build.VMOVUPD(Const(c[len(c)-1])[0], dst) }, x)
	for k := len(c) - 2; k >= 0; k-- {
		coefficient := Const(c[k])
		if len(x) > 2 {
			coefficient = Copy(coefficient) // one load serves all the vectors
		}
		MulAdd(p, x, coefficient)
	}
	return p
}

// Across merges all lanes of a power of two of vectors into the first lane.
func Across(instruction func(...operand.Op), v Value) reg.VecVirtual {
	for len(v) > 1 {
		v = Binary(instruction, v[:len(v)/2], v[len(v)/2:])
	}
	x := v[0]
	result, other := build.XMM(), build.XMM()
	build.VEXTRACTF128(operand.U8(1), x, other)
	instruction(other, x.(reg.VecVirtual).AsX(), result)
	build.VUNPCKHPD(result, result, other)
	instruction(other, result, result)
	return result
}
