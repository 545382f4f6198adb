package engine

import (
	"math"
	"testing"
)

// The values that this package computes are tested through package expr. These
// tests hold the size of the code and of its memory.

func do(op Op, args ...*Node) *Node { return New(Node{Op: op, Len: length(args...)}, args...) }

func datum(i int) *Node { return &Node{Op: Const, Value: math.Sin(float64(i + 1))} }

func instructions(c *Code) (n int) {
	for _, s := range c.segments {
		n += len(s.code)
	}
	return n
}

// recursion sums log(v) over v = step(v) + a·datum².
func recursion(steps int, step func(v *Node) *Node) *Code {
	v, total := Parameters(0, 0), datum(0)
	for i := range steps {
		v = do(Add, step(v), do(Mul, Parameters(1, 0), do(Mul, datum(i), datum(i))))
		total = do(Add, total, do(Log, v))
	}
	return Gradient(3, []*Node{total})
}

func TestLinearRecursionBecomesVectors(t *testing.T) {
	step := func(v *Node) *Node { return do(Mul, Parameters(2, 0), v) }
	if short, long := instructions(recursion(50, step)), instructions(recursion(1000, step)); long != short {
		t.Errorf("%d instructions for 50 steps, but %d for 1000", short, long)
	}
}

func TestOtherRecursionsGrowLinearly(t *testing.T) {
	step := func(v *Node) *Node { return do(Sqrt, v) }
	short, long := recursion(2000, step), recursion(20000, step)
	if instructions(long) > 11*instructions(short) || long.size > 11*short.size {
		t.Errorf("ten times the steps take %d instructions and %d numbers, up from %d and %d",
			instructions(long), long.size, instructions(short), short.size)
	}
}

func TestGradientOfLongDataNeedsOnlyBlocks(t *testing.T) {
	data := Vector(make([]float64, 100_000))
	density := do(Add, do(Exp, do(Mul, Parameters(0, 0), data)), Parameters(1, 0))
	c := Gradient(2, []*Node{do(Log, density)})
	if len(c.segments) != 3 || c.size > 8*blockLen {
		t.Errorf("%d segments and %d numbers, want one loop between two others and a few blocks", len(c.segments), c.size)
	}
}
