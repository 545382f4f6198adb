package engine

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

func pow(dst, x, y, _ []float64) {
	vec.Log(dst, x)
	vec.Mul(dst, dst, y)
	vec.Exp(dst, dst)
	for i, v := range dst {
		if math.IsNaN(v) { // a negative base, 0^0 and the like
			dst[i] = math.Pow(x[i], y[i])
		}
	}
}

func gather(dst, x, _ []float64, aux *Aux, lo int) {
	if aux.Runs != nil {
		vec.GatherRuns(dst, x, aux.Index[lo:], aux.Runs[lo:])
	} else {
		vec.Gather(dst, x, aux.Index[lo:])
	}
}

func scatterAdd(dst, x, _ []float64, aux *Aux, lo int) {
	if aux.Runs != nil {
		vec.ScatterRuns(dst, x, aux.Index[lo:], aux.Runs[lo:])
	} else {
		vec.Scatter(dst, x, aux.Index[lo:])
	}
}

func matVec(dst, x, _ []float64, aux *Aux, lo int) { vec.MatVec(dst, aux.Data[lo*len(x):], x) }

// matTVecAdd adds to the first half of dst and uses the second as scratch.
func matTVecAdd(dst, x, _ []float64, aux *Aux, lo int) {
	cols := len(dst) / 2
	vec.MatTVec(dst[cols:], aux.Data[lo*cols:], x)
	vec.Axpy(dst[:cols], 1, dst[cols:])
}

// scan takes two steps at once for a single factor, to halve the chain of
// operations that wait for each other.
func scan(dst, x, factor []float64, _ *Aux, _ int) {
	v, t := x[0], 1
	dst[0] = v
	if c := factor[0]; len(factor) == 1 {
		for c2 := c * c; t+1 < len(x); t += 2 {
			dst[t], v = x[t]+c*v, (x[t+1]+c*x[t])+c2*v
			dst[t+1] = v
		}
	}
	for ; t < len(x); t++ {
		v = x[t] + factor[min(t, len(factor))-1]*v
		dst[t] = v
	}
}

func scanBackwards(dst, x, factor []float64, _ *Aux, _ int) {
	v, t := x[len(x)-1], len(x)-2
	dst[t+1] = v
	if c := factor[0]; len(factor) == 1 {
		for c2 := c * c; t > 0; t -= 2 {
			dst[t], v = x[t]+c*v, (x[t-1]+c*x[t])+c2*v
			dst[t-1] = v
		}
	}
	for ; t >= 0; t-- {
		v = x[t] + factor[min(t, len(factor)-1)]*v
		dst[t] = v
	}
}

// call applies a user's func to the k arguments that lie end to end in x, where
// k is given by arity. dst takes the values, then each partial derivative, and
// has room for 2k more.
func call(dst, x, arity []float64, aux *Aux, _ int) {
	k := int(arity[0])
	n, scratch := len(x)/k, dst[len(dst)-2*k:]
	args, grad := scratch[:k:k], scratch[k:][:k:k]
	for i := range n {
		for j := range args {
			args[j], grad[j] = x[j*n+i], 0
		}
		dst[i] = aux.Func(grad, args)
		for j, g := range grad {
			dst[(j+1)*n+i] = g
		}
	}
}
