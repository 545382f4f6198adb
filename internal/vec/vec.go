// Package vec holds the library's vector kernels. On processors with AVX2 and
// FMA they run generated assembly; elsewhere, and with -tags purego, plain Go.
// gonum has no vector exp or log, and its other kernels use neither AVX2 nor FMA.
//
// The first slice sets the length, and a kernel panics if another cannot hold
// as many elements. Except in the matrix products, dst may be one of the
// inputs, but must not overlap one in any other way. Results do not depend on
// alignment, but their last bits differ between assembly and plain Go.
package vec

import "unsafe"

//go:generate go run -C gen ./arith
//go:generate go run -C gen ./special
//go:generate go run -C gen ./matvec

// first returns the address of the first n elements of x.
func first[T any](x []T, n int) *T { return unsafe.SliceData(x[:n]) }
