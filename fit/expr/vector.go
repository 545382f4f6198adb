package expr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// At returns element i of a vector, counting from 0.
func (e Expr) At(i int) Expr {
	if e.Err() == nil && (i < 0 || i >= e.Len()) {
		return failf("At(%d): %s", i, e.extent())
	}
	return build(engine.Node{Op: engine.Slice, Offset: i}, e)
}

// Slice returns the elements from i up to but not including j.
func (e Expr) Slice(i, j int) Expr {
	if e.Err() == nil && (i < 0 || j <= i || j > e.Len()) {
		return failf("Slice(%d, %d) is empty or out of range: %s", i, j, e.extent())
	}
	return build(engine.Node{Op: engine.Slice, Offset: i, Len: j - i}, e)
}

// Index returns the vector whose element i is element group[i] of e. It gives
// each observation the value of its group. Groups count from 0.
func (e Expr) Index(group []int) Expr {
	if e.Err() != nil {
		return Of(e)
	} else if len(group) == 0 {
		return failf("Index of %v: the slice of groups is empty", e)
	}
	for i, g := range group {
		if g < 0 || g >= e.Len() {
			return failf("Index: group[%d] is %d, but %s", i, g, e.extent())
		}
	}
	return Expr{engine.Indexed(e.node, slices.Clone(group))}
}

// Concat returns the vector of the elements of its parts, which may be scalars.
func Concat(parts ...Operand) Expr { return concat(all(parts)) }

func all(operands []Operand) []Expr {
	list := make([]Expr, len(operands))
	for i, x := range operands {
		list[i] = Of(x)
	}
	return list
}

func concat(parts []Expr) Expr {
	if len(parts) == 0 {
		return failf("a vector needs at least one element")
	}
	nodes := make([]*engine.Node, len(parts))
	for k, part := range parts {
		if part.Err() != nil {
			return Of(part)
		}
		nodes[k] = part.node
	}
	return Expr{engine.Concat(nodes)}
}

// Sum returns the sum of the elements of x.
func Sum(x Operand) Expr {
	e := Of(x)
	if e.Len() == 0 {
		return e
	}
	return build(engine.Node{Op: engine.Sum}, e)
}

// Dot returns the sum of the products of the elements of x and y.
func Dot(x, y Operand) Expr { return Sum(each("Dot", engine.Node{Op: engine.Mul}, x, y)) }

// LogSumExp returns the log of the sum of exp(x[i]), without overflow.
func LogSumExp(x Operand) Expr {
	e := Of(x)
	if e.Len() == 0 {
		return e
	}
	largest := build(engine.Node{Op: engine.Least}, e.Neg()).Neg()
	shift := Max(Min(largest, math.MaxFloat64), -math.MaxFloat64)
	return Log(Sum(Exp(e.Sub(shift)))).Add(shift)
}

// narrow is the number of columns up to which a product is faster column by column.
const narrow = 6

// MatVec returns the product of a constant matrix, which it copies, and a vector.
func MatVec(a mat.Matrix, x Operand) Expr {
	e := Of(x)
	if e.Err() != nil {
		return e
	} else if isNil(a) {
		return failf("MatVec: the matrix is nil")
	}
	rows, cols := a.Dims()
	if rows == 0 || cols != e.Len() {
		return failf("MatVec: the matrix has %d rows and %d columns, but %s", rows, cols, e.extent())
	}
	dense := mat.DenseCopyOf(a)
	data := dense.RawMatrix().Data
	if i := slices.IndexFunc(data, math.IsNaN); i >= 0 {
		return failf("MatVec: the matrix is NaN in row %d, column %d", i/cols, i%cols)
	}
	if cols > narrow {
		return build(engine.Node{Op: engine.MatVec, Len: rows, Aux: &engine.Aux{Data: data}}, e)
	}
	sum := Of(0)
	for j := range cols {
		sum = sum.Add(e.At(j).Mul(vector(mat.Col(nil, j, dense))))
	}
	return sum
}

// Recur returns the vector v with v[0] = first and
//
//	v[t+1] = factor[t]*v[t] + input[t],
//
// which has one element more than the vector input. factor may be a scalar.
// Such a recursion can also be written as a Go loop, but this form is faster.
func Recur(first, factor, input Operand) Expr {
	v0, c, u := Of(first), Of(factor), Of(input)
	if shape := longest("Recur", u, c); shape.Err() != nil {
		return shape
	} else if v0.Len() != 0 || u.Len() == 0 {
		return failf("Recur needs a scalar to start from and a vector as input, but %s and %s", v0.extent(), u.extent())
	}
	return build(engine.Node{Op: engine.Scan, Len: u.Len() + 1}, Concat(v0, u), c)
}
