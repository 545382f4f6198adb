// Runs generates the kernels that index by runs of equal indices.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	l "github.com/ergodic/ergodic/internal/vec/gen/lanes"
)

func main() {
	eachRun("gatherRuns", "x", "dst", fill)
	masks := l.Masks()
	eachRun("scatterRuns", "dst", "x", func(entry operand.Mem, start, length reg.Register) { sum(masks, entry, start, length) })
	l.Generate("runs")
}

// eachRun writes a function that runs body for each run among n > 0 elements of
// the argument long, with that run's entry in the argument short.
func eachRun(name, short, long string, body func(entry operand.Mem, start, length reg.Register)) {
	l.Function(name, "(dst, x *float64, index, runs *int, n int)")
	load := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	entries, elements, index, runs, n := load(short), load(long), load("index"), load("runs"), load("n")
	i, group, start, length, left := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()
	element := func(base, i reg.Register) operand.Mem { return operand.Mem{Base: base, Index: i, Scale: 8} }
	build.XORQ(i, i)
	build.Label("run")
	build.MOVQ(element(index, i), group)
	build.MOVQ(element(runs, i), length)
	build.LEAQ(element(elements, i), start)
	build.MOVQ(n, left)
	build.SUBQ(i, left)
	build.ADDQ(length, i)
	build.CMPQ(length, left)
	build.CMOVQGT(left, length)
	body(element(entries, group), start, length)
	build.CMPQ(i, n)
	build.JL(operand.LabelRef("run"))
	l.Return()
}

// fill writes up to three elements past the run, which the next one overwrites.
func fill(entry operand.Mem, start, length reg.Register) {
	value := build.YMM()
	build.VBROADCASTSD(entry, value)
	build.Label("store")
	build.VMOVUPD(value, operand.Mem{Base: start})
	build.ADDQ(operand.U8(32), start)
	build.SUBQ(operand.U8(4), length)
	build.JG(operand.LabelRef("store"))
}

// sum starts with the incomplete vector at the end of the run.
func sum(masks, entry operand.Mem, start, length reg.Register) {
	beyond, table, mask, total := build.GP64(), build.GP64(), build.YMM(), build.YMM()
	build.MOVQ(length, beyond)
	build.NEGQ(beyond)
	build.ANDQ(operand.U8(3), beyond)
	build.LEAQ(masks, table)
	build.VMOVUPD(operand.Mem{Base: table, Index: beyond, Scale: 8}, mask)
	build.LEAQ(operand.Mem{Base: length, Index: beyond, Scale: 1, Disp: -4}, length)
	build.VMASKMOVPD(operand.Mem{Base: start, Index: length, Scale: 8}, mask, total)
	build.JMP(operand.LabelRef("test"))
	build.Label("add")
	build.VADDPD(operand.Mem{Base: start, Index: length, Scale: 8}, total, total)
	build.Label("test")
	build.SUBQ(operand.U8(4), length)
	build.JGE(operand.LabelRef("add"))
	result := l.Across(build.VADDPD, l.Value{total})
	build.VADDSD(entry, result, result)
	build.VMOVSD(result, entry)
}
