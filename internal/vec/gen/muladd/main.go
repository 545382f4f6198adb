// Muladd generates the kernels of the matrix product and of the sparse sweep.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	l "github.com/ergodic/ergodic/internal/vec/gen/lanes"
)

func main() {
	masks := build.GLOBL("tileMasks", build.RODATA|build.NOPTR)
	for i := range 16 {
		build.DATA(8*i, operand.I64(i/8-1))
	}
	for _, rows := range []int{6, 4, 2, 1} {
		mulAdd(rows, masks)
	}
	pushPairs()
	l.Generate("muladd")
}

func load(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func loadBytes(name string) reg.Register {
	r := load(name)
	build.SHLQ(operand.U8(3), r)
	return r
}

// A strip is a few rows of c += a b, taken in tiles of eight columns.
type strip struct {
	rows          int
	c, a, b       reg.Register
	ldc, lda, ldb reg.Register // in bytes
}

// mulAdd needs positive n and k. Tiles of b lie tileStep elements apart.
func mulAdd(rows int, masks operand.Mem) {
	l.Function(fmt.Sprint("mulAdd", rows), "(c, a, b *float64, ldc, lda, ldb, tileStep, n, k int)")
	s := strip{rows, load("c"), load("a"), load("b"), loadBytes("ldc"), loadBytes("lda"), loadBytes("ldb")}
	n := load("n")
	build.Label("tiles")
	build.SUBQ(operand.U8(8), n)
	build.JL(operand.LabelRef("edge"))
	s.tile("whole", nil)
	build.ADDQ(operand.U8(64), s.c)
	build.ADDQ(loadBytes("tileStep"), s.b)
	build.JMP(operand.LabelRef("tiles"))

	build.Label("edge")
	build.NEGQ(n) // the columns missing from the last tile
	build.CMPQ(n, operand.U8(8))
	build.JE(operand.LabelRef("done"))
	table := build.GP64()
	build.LEAQ(masks, table)
	build.LEAQ(operand.Mem{Base: table, Index: n, Scale: 8}, table)
	s.tile("part", table)
	build.Label("done")
	l.Return()
}

// rowsOf returns the addresses of the strip's rows in a matrix, and the
// registers that they count from.
func (s strip) rowsOf(first, stride reg.Register) (rows []operand.Mem, bases []reg.Register) {
	for i := range s.rows {
		if i%3 == 0 {
			base := build.GP64()
			build.MOVQ(first, base)
			for range i {
				build.ADDQ(stride, base)
			}
			bases = append(bases, base)
		}
		row := operand.Mem{Base: bases[i/3]}
		if i%3 > 0 {
			row.Index, row.Scale = stride, uint8(i%3)
		}
		rows = append(rows, row)
	}
	return rows, bases
}

// tile sums the products in registers and then adds them to c. With a mask it
// touches only the columns that the mask selects.
func (s strip) tile(label string, mask reg.Register) {
	halfMask := func(half int) reg.Register {
		m := build.YMM()
		build.VMOVUPD(operand.Mem{Base: mask, Disp: 32 * half}, m)
		return m
	}
	read := func(mem operand.Mem, half int) reg.Register {
		r := build.YMM()
		if mask == nil {
			build.VMOVUPD(mem.Offset(32*half), r)
		} else {
			build.VMASKMOVPD(mem.Offset(32*half), halfMask(half), r)
		}
		return r
	}
	sums := make([]reg.Register, 2*s.rows)
	for i := range sums {
		sums[i] = build.YMM()
		build.VXORPD(sums[i], sums[i], sums[i])
	}
	aRows, aBases := s.rowsOf(s.a, s.lda)
	b, k := build.GP64(), load("k")
	build.MOVQ(s.b, b)
	build.Label(label)
	left, right := read(operand.Mem{Base: b}, 0), read(operand.Mem{Base: b}, 1)
	for i, row := range aRows {
		a := build.YMM()
		build.VBROADCASTSD(row, a)
		build.VFMADD231PD(left, a, sums[2*i])
		build.VFMADD231PD(right, a, sums[2*i+1])
	}
	for _, base := range aBases {
		build.ADDQ(operand.U8(8), base)
	}
	build.ADDQ(s.ldb, b)
	build.DECQ(k)
	build.JNE(operand.LabelRef(label))

	cRows, _ := s.rowsOf(s.c, s.ldc)
	for i, sum := range sums {
		row, half := cRows[i/2], i%2
		build.VADDPD(read(row, half), sum, sum)
		if mask == nil {
			build.VMOVUPD(sum, row.Offset(32*half))
		} else {
			build.VMASKMOVPD(sum, halfMask(half), row.Offset(32*half))
		}
	}
}

// pushPairs needs a positive number of rows, and offsets and columns in range.
// It prefetches the columns of later, which is col from some entries on.
func pushPairs() {
	l.Function("pushPairs", "(all, own, sent *[2]float64, scale *float64, start, col, later *int32, val *float64, hold float64, rows int)")
	all, own, sent, scale := load("all"), load("own"), load("sent"), load("scale")
	start, col, later, val, rows := load("start"), load("col"), load("later"), load("val"), load("rows")
	hold, held, flow, term := build.XMM(), build.XMM(), build.XMM(), build.XMM()
	k, end, j := build.GP64(), build.GP64(), build.GP64()
	build.VMOVDDUP(l.Address(build.Param("hold")), hold)
	build.MOVLQSX(operand.Mem{Base: start}, k)

	build.Label("row")
	build.MOVLQSX(operand.Mem{Base: start, Disp: 4}, end)
	build.VMOVDDUP(operand.Mem{Base: scale}, flow)
	build.VMULPD(operand.Mem{Base: own}, flow, flow)
	build.VMULPD(operand.Mem{Base: own}, hold, held)
	build.VMOVUPD(flow, operand.Mem{Base: sent})
	build.CMPQ(k, end)
	build.JGE(operand.LabelRef("pushed"))
	build.Label("entry")
	build.MOVLQSX(operand.Mem{Base: later, Index: k, Scale: 4}, j)
	build.ADDQ(j, j)
	build.PREFETCHT0(operand.Mem{Base: all, Index: j, Scale: 8})
	build.MOVLQSX(operand.Mem{Base: col, Index: k, Scale: 4}, j)
	build.ADDQ(j, j)
	pair := operand.Mem{Base: all, Index: j, Scale: 8}
	build.VMOVDDUP(operand.Mem{Base: val, Index: k, Scale: 8}, term)
	build.VFMADD213PD(pair, flow, term)
	build.VMOVUPD(term, pair)
	build.INCQ(k)
	build.CMPQ(k, end)
	build.JL(operand.LabelRef("entry"))

	build.Label("pushed")
	build.VMOVUPD(held, operand.Mem{Base: own})
	build.ADDQ(operand.U8(16), own)
	build.ADDQ(operand.U8(16), sent)
	build.ADDQ(operand.U8(8), scale)
	build.ADDQ(operand.U8(4), start)
	build.DECQ(rows)
	build.JNE(operand.LabelRef("row"))
	build.RET()
}
