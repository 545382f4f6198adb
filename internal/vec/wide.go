package vec

import "unsafe"

//go:generate go run -C gen ./wide

// Wide is the number M * 2^(512 E), with M zero or in [2^-256, 2^256).
type Wide struct {
	M float64
	E int
}

// AxpyWide adds a*x to as many leading elements of dst as the vector unit takes,
// and returns their number. The caller's scalar arithmetic does the rest.
func AxpyWide[T ~struct {
	M float64
	E int
}](dst []T, a T, x []T) (done int) {
	if !useAVX2 || len(dst) < 4 {
		return 0
	}
	x = x[:len(dst)]
	axpyWideAVX2((*float64)(unsafe.Pointer(&dst[0])), (*float64)(unsafe.Pointer(&x[0])), Wide(a).M, Wide(a).E, len(dst)/4)
	return len(dst) &^ 3
}
