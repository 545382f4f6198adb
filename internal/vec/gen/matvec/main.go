// Matvec generates the products of a row-major matrix and a vector.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	l "github.com/ergodic/ergodic/internal/vec/gen/lanes"
)

// A product holds the arguments. Both dimensions are positive.
type product struct {
	dst, a, x  reg.Register
	rows, cols reg.Register
	stride     reg.Register // bytes per row
	beyond     reg.Register // lanes of a row's last vector that lie past its end
	mask       operand.Op   // the other lanes of that vector
}

func main() {
	masks := l.Masks()
	matVec(start("matVec", masks))
	matTVec(start("matTVec", masks))
	l.Generate("matvec")
}

func start(name string, masks operand.Mem) product {
	l.Function(name, "(dst, a, x *float64, rows, cols int)")
	load := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	p := product{load("dst"), load("a"), load("x"), load("rows"), load("cols"), load("cols"), load("cols"), build.YMM()}
	build.SHLQ(operand.U8(3), p.stride)
	build.NEGQ(p.beyond)
	build.ANDQ(operand.U8(3), p.beyond)
	table := build.GP64()
	build.LEAQ(masks, table)
	build.VMOVUPD(operand.Mem{Base: table, Index: p.beyond, Scale: 8}, p.mask)
	return p
}

func (p product) loadLast(mem operand.Mem) l.Value {
	r := build.YMM()
	build.VMASKMOVPD(mem, p.mask, r)
	return l.Value{r}
}

func zeros(count int) l.Value {
	v := make(l.Value, count)
	for i := range v {
		v[i] = build.YMM()
		build.VXORPD(v[i], v[i], v[i])
	}
	return v
}

// matVec takes eight rows at a time, then four, then one.
func matVec(p product) {
	whole := build.GP64() // bytes of a row before its last vector
	build.LEAQ(operand.Mem{Base: p.stride, Disp: -8}, whole)
	build.ANDQ(operand.I8(-32), whole)
	lastX := p.loadLast(operand.Mem{Base: p.x, Index: whole, Scale: 1})
	triple := build.GP64()
	build.LEAQ(operand.Mem{Base: p.stride, Index: p.stride, Scale: 2}, triple)
	for _, height := range []int{8, 4, 1} {
		label := func(name string) string { return fmt.Sprint(name, height) }
		build.Label(label("rows"))
		build.CMPQ(p.rows, operand.U8(height))
		build.JL(operand.LabelRef(label("done")))
		sums, column, bases := zeros(height), build.GP64(), []reg.Register{build.GP64(), build.GP64()}
		build.MOVQ(p.a, bases[0])
		build.LEAQ(operand.Mem{Base: p.a, Index: p.stride, Scale: 4}, bases[1])
		rows := make(l.Value, height)
		for i := range rows {
			b := bases[i/4]
			rows[i] = []operand.Mem{{Base: b}, {Base: b, Index: p.stride, Scale: 1}, {Base: b, Index: p.stride, Scale: 2}, {Base: b, Index: triple, Scale: 1}}[i%4]
		}
		build.XORQ(column, column)
		build.JMP(operand.LabelRef(label("test")))
		build.Label(label("columns"))
		l.AddProduct(sums, l.Copy(l.Value{operand.Mem{Base: p.x, Index: column, Scale: 1}}), rows)
		for _, r := range append(bases, column) {
			build.ADDQ(operand.U8(32), r)
		}
		build.Label(label("test"))
		build.CMPQ(column, whole)
		build.JL(operand.LabelRef(label("columns")))
		for i, row := range rows {
			l.AddProduct(sums[i:i+1], lastX, p.loadLast(row.(operand.Mem)))
		}
		storeSums(p.dst, sums)
		build.ADDQ(operand.U8(8*height), p.dst)
		build.LEAQ(operand.Mem{Base: p.a, Index: p.stride, Scale: uint8(height)}, p.a)
		build.SUBQ(operand.U8(height), p.rows)
		build.JMP(operand.LabelRef(label("rows")))
		build.Label(label("done"))
	}
	l.Return()
}

// storeSums writes the sum of each vector's lanes.
func storeSums(dst reg.Register, sums l.Value) {
	if len(sums) == 1 {
		build.VMOVSD(l.Across(build.VADDPD, sums), operand.Mem{Base: dst})
		return
	}
	pairs := func(x, y operand.Op) operand.Op {
		return l.Add(l.Binary(build.VUNPCKLPD, l.Value{x}, l.Value{y}), l.Binary(build.VUNPCKHPD, l.Value{x}, l.Value{y}))[0]
	}
	for i := 0; i < len(sums); i += 4 {
		first, second, crossed := pairs(sums[i], sums[i+1]), pairs(sums[i+2], sums[i+3]), build.YMM()
		build.VPERM2F128(operand.U8(0x21), second, first, crossed)
		build.VBLENDPD(operand.U8(0b1100), second, first, first)
		build.VADDPD(crossed, first, first)
		build.VMOVUPD(first, operand.Mem{Base: dst, Disp: 8 * i})
	}
}

// matTVec keeps a strip of up to 32 columns in registers while it runs down the rows.
func matTVec(p product) {
	const widest = 8
	build.Label("strips")
	build.CMPQ(p.cols, operand.U8(4*widest))
	build.JLE(operand.LabelRef("narrow"))
	build.VMOVUPD(strip(p, "full", widest, false), operand.Mem{Base: p.dst, Disp: 32 * (widest - 1)})
	build.ADDQ(operand.U32(32*widest), p.dst)
	build.ADDQ(operand.U32(32*widest), p.a)
	build.SUBQ(operand.U8(4*widest), p.cols)
	build.JMP(operand.LabelRef("strips"))

	build.Label("narrow")
	last := build.YMM()
	for width := 1; width <= widest; width++ {
		wider := fmt.Sprint("wider", width)
		if width < widest {
			build.CMPQ(p.cols, operand.U8(4*width))
			build.JG(operand.LabelRef(wider))
		}
		build.VMOVUPD(strip(p, fmt.Sprint("strip", width), width, true), last)
		build.ADDQ(operand.U32(32*(width-1)), p.dst)
		build.JMP(operand.LabelRef("store"))
		if width < widest {
			build.Label(wider)
		}
	}

	// A masked store is slow on some processors.
	build.Label("store")
	build.TESTQ(p.beyond, p.beyond)
	build.JNE(operand.LabelRef("pair"))
	build.VMOVUPD(last, operand.Mem{Base: p.dst})
	l.Return()
	build.Label("pair")
	build.CMPQ(p.beyond, operand.U8(2))
	build.JG(operand.LabelRef("one"))
	build.VMOVUPD(last.AsX(), operand.Mem{Base: p.dst})
	build.JE(operand.LabelRef("done"))
	build.VEXTRACTF128(operand.U8(1), last, last.AsX())
	build.ADDQ(operand.U8(16), p.dst)
	build.Label("one")
	build.VMOVSD(last.AsX(), operand.Mem{Base: p.dst})
	build.Label("done")
	l.Return()
}

// strip sums width vectors of columns, stores all but the last and returns that.
func strip(p product, label string, width int, masked bool) operand.Op {
	sums, row, i, weight := zeros(width), build.GP64(), build.GP64(), l.Value{build.YMM()}
	build.MOVQ(p.a, row)
	build.XORQ(i, i)
	build.Label(label)
	build.VBROADCASTSD(operand.Mem{Base: p.x, Index: i, Scale: 8}, weight[0])
	columns := make(l.Value, width)
	for k := range columns {
		columns[k] = operand.Mem{Base: row, Disp: 32 * k}
	}
	if masked {
		columns[width-1] = p.loadLast(columns[width-1].(operand.Mem))[0]
	}
	l.AddProduct(sums, weight, columns)
	build.ADDQ(p.stride, row)
	build.INCQ(i)
	build.CMPQ(i, p.rows)
	build.JL(operand.LabelRef(label))
	for k, sum := range sums[:width-1] {
		build.VMOVUPD(sum, operand.Mem{Base: p.dst, Disp: 32 * k})
	}
	return sums[width-1]
}
