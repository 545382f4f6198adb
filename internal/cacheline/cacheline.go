// Package cacheline keeps the scratch memory of different goroutines on
// different cache lines. Small buffers that are allocated one after another
// share lines, and two cores that write to them slow each other several times.
package cacheline

const size = 64

// Pad, as the last field of a struct, keeps it away from the next in memory.
type Pad [size]byte

// Floats returns n zeros that share no cache line with other memory. Go aligns
// an allocation that is a multiple of the line's size.
func Floats(n int) []float64 {
	const perLine = size / 8
	return make([]float64, (n+perLine-1)/perLine*perLine)[:n:n]
}
