// Wide generates the kernel for numbers with a separate exponent.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	l "github.com/ergodic/ergodic/internal/vec/gen/lanes"
)

func main() {
	l.Function("axpyWide", "(dst, x *float64, m float64, e, fours int)")
	dst, x := build.Load(build.Param("dst"), build.GP64()), build.Load(build.Param("x"), build.GP64())
	fours := build.Load(build.Param("fours"), build.GP64())
	am := l.Unary(build.VBROADCASTSD, l.Value{l.Address(build.Param("m"))})
	ae := l.Unary(build.VBROADCASTSD, l.Value{l.Address(build.Param("e"))})
	load := func(mem operand.Mem) (m, e l.Value) {
		first, second := l.Copy(l.Value{mem}), l.Value{mem.Offset(32)}
		return l.Binary(build.VUNPCKLPD, first, second), l.Binary(build.VUNPCKHPD, first, second)
	}

	build.Label("four")
	dm, de := load(operand.Mem{Base: dst})
	xm, xe := load(operand.Mem{Base: x})
	m, e := normal(add(dm, de, l.Mul(xm, am), l.Binary(build.VPADDQ, xe, ae)))
	build.VMOVUPD(l.Binary(build.VUNPCKLPD, m, e)[0], operand.Mem{Base: dst})
	build.VMOVUPD(l.Binary(build.VUNPCKHPD, m, e)[0], operand.Mem{Base: dst, Disp: 32})
	build.ADDQ(operand.U8(64), dst)
	build.ADDQ(operand.U8(64), x)
	build.DECQ(fours)
	build.JNE(operand.LabelRef("four"))
	l.Return()
	l.Generate("wide")
}

// add brings both terms to the larger exponent. A zero takes the other's.
func add(am, ae, bm, be l.Value) (m, e l.Value) {
	be = l.Select(l.Compare(bm, l.Equal, l.Const(0)), ae, be)
	ae = l.Select(l.Compare(am, l.Equal, l.Const(0)), be, ae)
	e = l.Select(l.Binary(build.VPCMPGTQ, ae, be), ae, be)
	align := func(m, own l.Value) l.Value {
		// Two steps or more below, a term is negligible.
		steps := l.Binary(build.VPSUBQ, e, own)
		same, next := l.Binary(build.VPCMPEQQ, steps, l.Bits(0)), l.Binary(build.VPCMPEQQ, steps, l.Bits(1))
		return l.Mul(m, l.Or(l.And(same, l.Const(1)), l.And(next, l.Const(0x1p-512))))
	}
	return l.Add(align(am, ae), align(bm, be)), e
}

// normal moves m into its range. A true comparison is -1 as an integer.
func normal(m, e l.Value) (_, _ l.Value) {
	high, low := l.Compare(l.Copy(l.Const(0x1p256)), lessOrEqual, m), l.Compare(m, l.Less, l.Const(0x1p-256))
	factor := l.Select(low, l.Const(0x1p512), l.Select(high, l.Const(0x1p-512), l.Copy(l.Const(1))))
	return l.Mul(m, factor), l.Binary(build.VPADDQ, l.Binary(build.VPSUBQ, e, high), low)
}

const lessOrEqual = 0x12
