package engine

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// An Op says how a node follows from its arguments.
type Op uint8

// The operations. In element-wise ones, a scalar stands for a vector of copies.
const (
	Invalid Op = iota
	Const
	Input // Len parameters from slot Offset on
	seed  // the second input, of derivative code

	// Element-wise.
	Add
	Sub
	Mul
	Div
	Pow
	Max
	Where // the second argument where the first is positive, else the third
	Guard // the first argument where the second is not negative, else Value
	XLogY
	LogAddExp
	Logistic
	Defined // Aux.Func
	Exp
	Expm1
	Log
	Log1p
	Sqrt
	Abs
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Erf
	Erfc
	LogGamma
	digamma
	weighted // x*y, and 0 where x is 0
	negAbs
	ratio
	fill

	// Element-wise, made by fuse. Scalar coefficients come first.
	mulAdd
	affine
	affine2
	affine3
	mulAffine
	mulAffine2
	expScaled

	// From vectors to a scalar.
	Sum
	Least // has no derivative: it only shifts results that do not depend on it
	plainSum
	dot
	sumLog
	sumLog1p
	dotLog

	// Others.
	Slice    // Len elements from Offset on
	Assemble // the sum of the arguments, each moved to its offset
	Gather
	scatter // the transpose of Gather
	MatVec
	matTVec
	Scan     // v[t] = x[t] + y[t-1] v[t-1]
	scanBack // the transpose of Scan
	callFunc // the values and partial derivatives of a Defined
	numOps
)

// An operation holds the ways to compute an Op.
type operation struct {
	name      string
	composite bool // computed through other nodes
	scalar    func(x float64) float64
	unary     func(dst, x []float64) // nil: scalar on each element
	each      func(dst, x, y, z []float64)
	reduce    func(x, y []float64) float64
	// whole takes the block that starts at element lo of its longer side.
	whole func(dst, x, y []float64, aux *Aux, lo int)
}

var ops = [numOps]operation{
	Add:       {name: "Add", each: func(dst, x, y, _ []float64) { vec.AxpyTo(dst, 1, x, y) }},
	Sub:       {name: "Sub", each: func(dst, x, y, _ []float64) { vec.AxpyTo(dst, -1, y, x) }},
	Mul:       {name: "Mul", each: func(dst, x, y, _ []float64) { vec.Mul(dst, x, y) }},
	Div:       {name: "Div", each: func(dst, x, y, _ []float64) { vec.Div(dst, x, y) }},
	Pow:       {name: "Pow", each: pow},
	Max:       {name: "Max", each: func(dst, x, y, _ []float64) { vec.Max(dst, x, y) }},
	Where:     {name: "Where", each: vec.Where},
	Guard:     {name: "Density", composite: true},
	XLogY:     {name: "XLogY", composite: true},
	LogAddExp: {name: "LogAddExp", composite: true},
	Logistic:  {name: "Logistic", composite: true},
	Defined:   {name: "Defined", composite: true},
	Exp:       {name: "Exp", scalar: vec.ExpOf, unary: vec.Exp},
	Expm1:     {name: "Expm1", scalar: math.Expm1},
	Log:       {name: "Log", scalar: vec.LogOf, unary: vec.Log},
	Log1p:     {name: "Log1p", scalar: math.Log1p, unary: vec.Log1p},
	Sqrt:      {name: "Sqrt", scalar: math.Sqrt, unary: vec.Sqrt},
	Abs:       {name: "Abs", scalar: math.Abs, unary: vec.Abs},
	Sin:       {name: "Sin", scalar: math.Sin, unary: vec.Sin},
	Cos:       {name: "Cos", scalar: math.Cos, unary: vec.Cos},
	Tan:       {name: "Tan", scalar: math.Tan},
	Asin:      {name: "Asin", scalar: math.Asin},
	Acos:      {name: "Acos", scalar: math.Acos},
	Atan:      {name: "Atan", scalar: math.Atan},
	Sinh:      {name: "Sinh", scalar: math.Sinh},
	Cosh:      {name: "Cosh", scalar: math.Cosh},
	Tanh:      {name: "Tanh", scalar: math.Tanh},
	Erf:       {name: "Erf", scalar: math.Erf},
	Erfc:      {name: "Erfc", scalar: math.Erfc},
	LogGamma:  {name: "LogGamma", scalar: vec.LogGammaOf, unary: vec.LogGamma},
	weighted:  {composite: true},
	digamma:   {scalar: vec.DigammaOf, unary: vec.Digamma},
	negAbs:    {unary: vec.NegAbs},
	ratio:     {each: func(dst, x, y, _ []float64) { vec.Ratio(dst, x, y) }},
	fill:      {each: func(dst, x, _, _ []float64) { copy(dst, x) }},

	Sum:      {name: "Sum", composite: true},
	Least:    {name: "Least", reduce: func(x, _ []float64) float64 { return vec.Min(x) }},
	plainSum: {reduce: func(x, _ []float64) float64 { return vec.Sum(x) }},
	dot:      {reduce: vec.Dot},
	sumLog:   {reduce: func(x, _ []float64) float64 { return vec.SumLog(x) }},
	sumLog1p: {reduce: func(x, _ []float64) float64 { return vec.SumLog1p(x) }},
	dotLog:   {reduce: vec.DotLog},

	Slice:    {name: "Slice"},
	Assemble: {name: "Concat"},
	Gather:   {name: "Index", whole: gather},
	scatter:  {whole: scatterAdd},
	MatVec:   {name: "MatVec", whole: matVec},
	matTVec:  {whole: matTVecAdd},
	Scan:     {name: "Recur", whole: scan},
	scanBack: {whole: scanBackwards},
	callFunc: {whole: call},
}

func (op Op) String() string { return ops[op].name }

func (op Op) elementwise() bool { return Add <= op && op <= expScaled }

// apply runs an element-wise operation.
func (o *operation) apply(dst, x, y, z []float64) {
	switch {
	case o.each != nil:
		o.each(dst, x, y, z)
	case o.unary != nil:
		o.unary(dst, x)
	default:
		vec.Apply(dst, x, o.scalar)
	}
}

// fold returns the Const that n is for constant arguments.
func fold(n *Node, args []*Node) Node {
	o := &ops[n.Op]
	if n.Len == 0 {
		if value, ok := foldScalar(n, args[0], args[len(args)-1]); ok {
			return Node{Op: Const, Value: value}
		}
	}
	if n.Op == Slice {
		return *Vector(args[0].Aux.Data[n.Offset:][:n.Len])
	}
	dst := make([]float64, n.Size())
	var in [3][]float64
	for i, a := range args {
		if n.Op == Assemble {
			vec.Axpy(dst[n.Aux.Index[i]:][:a.Size()], 1, a.Values())
		} else if in[i] = a.Values(); n.Op.elementwise() && a.Len != n.Len {
			in[i] = make([]float64, n.Len)
			vec.Fill(in[i], a.Value)
		}
	}
	switch {
	case o.reduce != nil:
		dst[0] = o.reduce(in[0], in[1])
	case o.whole != nil:
		o.whole(dst, in[0], in[1], n.Aux, 0)
	case n.Op != Assemble:
		o.apply(dst, in[0], in[1], in[2])
	}
	if n.Len == 0 {
		return Node{Op: Const, Value: dst[0]}
	}
	return *Vector(dst)
}

// foldScalar is fold for the common cases that need no memory.
func foldScalar(n, x, y *Node) (value float64, ok bool) {
	switch n.Op {
	case Add:
		return x.Value + y.Value, true
	case Sub:
		return x.Value - y.Value, true
	case Mul:
		return x.Value * y.Value, true
	case Div:
		return x.Value / y.Value, true
	case Slice:
		return x.Aux.Data[n.Offset], true
	}
	if f := ops[n.Op].scalar; f != nil {
		return f(x.Value), true
	}
	return 0, false
}
