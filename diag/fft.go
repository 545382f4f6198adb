package diag

import (
	"math"
	"math/cmplx"
)

// fft is a Fourier transform for sizes that are powers of two. An
// autocorrelation never needs the frequencies in order, so it leaves them
// scrambled. That, and halving until the data fit the cache, makes lag sums of
// long chains over twice as fast as with gonum's dsp/fourier.
type fft struct {
	twiddle []complex128 // twiddle[h+k] is exp(-iπk/h), for each power of two h
}

// prepare makes f ready for sizes up to n.
func (f *fft) prepare(n int) {
	if len(f.twiddle) >= n {
		return
	}
	f.twiddle = make([]complex128, n)
	for k := range n / 2 {
		f.twiddle[n/2+k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	for k := n/2 - 1; k > 0; k-- {
		f.twiddle[k] = f.twiddle[2*k]
	}
}

// forward transforms z, of length 4 or more, leaving it in bit-reversed order.
func (f *fft) forward(z []complex128) {
	if len(z) == 4 {
		a, b, c, d := z[0]+z[2], z[1]+z[3], z[0]-z[2], z[1]-z[3]
		d = complex(imag(d), -real(d))
		z[0], z[1], z[2], z[3] = a+b, a-b, c+d, c-d
		return
	}
	h := len(z) / 2
	low, high := z[:h], z[h:][:h]
	for k, w := range f.twiddle[h:][:h] {
		low[k], high[k] = low[k]+high[k], (low[k]-high[k])*w
	}
	f.forward(low)
	f.forward(high)
}

// backward undoes forward, except for a factor len(z).
func (f *fft) backward(z []complex128) {
	h := len(z) / 2
	low, high := z[:h], z[h:][:h]
	if h > 1 {
		f.backward(low)
		f.backward(high)
	}
	for k, w := range f.twiddle[h:][:h] {
		turned := high[k] * cmplx.Conj(w)
		low[k], high[k] = low[k]+turned, low[k]-turned
	}
}
