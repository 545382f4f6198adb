package diag

import (
	"math"
	"math/bits"
)

// sorter is a radix sort of indices by value. Ranking is most of the cost of a
// diagnosis, and this is about ten times as fast as slices.SortFunc.
//
// An item holds a short key, which never falls as the value rises, above the
// 32-bit index of the value. Items that share a key are then sorted again.
type sorter struct {
	items, spare []uint64
}

const (
	maxDigitBits  = 11
	insertionSize = 24
)

// order returns items whose low 32 bits index x in ascending order. The values
// lie between lo and hi and none is NaN.
func (s *sorter) order(x []float64, lo, hi float64) []uint64 {
	s.items, s.spare = resize(s.items, len(x)), resize(s.spare, len(x))
	items := s.items
	digit, passes := radixPlan(len(x))
	scale := float64(uint32(1)<<(digit*passes)-1) / (hi - lo)
	if len(x) <= insertionSize || scale == 0 || !isFinite(scale) {
		for i := range items {
			items[i] = uint64(i)
		}
		sortByBits(items, s.spare, x)
		return items
	}
	for i, v := range x {
		items[i] = uint64(int64((v-lo)*scale))<<32 | uint64(i)
	}
	radix(items, s.spare, x, digit, passes)
	return items
}

// radixPlan chooses keys long enough that few of n items share one.
func radixPlan(n int) (digit, passes int) {
	if n > 1<<17 {
		return 10, 3
	}
	return min(maxDigitBits, (bits.Len(uint(n))+7)/2), 2
}

// sortByBits takes its keys from the values' bit patterns, so that each level
// of recursion settles more of the 64 bits however the values are spread.
func sortByBits(items, spare []uint64, x []float64) {
	if len(items) <= insertionSize {
		for i := 1; i < len(items); i++ {
			item, j := items[i], i
			for v := x[uint32(item)]; j > 0 && x[uint32(items[j-1])] > v; j-- {
				items[j] = items[j-1]
			}
			items[j] = item
		}
		return
	}
	lo, hi := uint64(math.MaxUint64), uint64(0)
	for i, item := range items {
		b := math.Float64bits(x[uint32(item)])
		b ^= uint64(int64(b)>>63) | 1<<63
		spare[i], lo, hi = b, min(lo, b), max(hi, b)
	}
	if lo == hi {
		return
	}
	digit, passes := radixPlan(len(items))
	shift := max(0, bits.Len64(hi-lo)-digit*passes)
	for i, item := range items {
		items[i] = (spare[i]-lo)>>shift<<32 | uint64(uint32(item))
	}
	radix(items, spare, x, digit, passes)
}

// radix sorts items by key, and those with equal keys by value.
func radix(items, spare []uint64, x []float64, digit, passes int) {
	from, to := items, spare[:len(items)]
	for pass := range passes {
		scatter(to, from, uint(32+pass*digit), uint64(1)<<digit-1)
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(items, from)
	}
	for i := 1; i < len(items); i++ {
		if (items[i]^items[i-1])>>32 != 0 {
			continue
		}
		first := i - 1
		for i < len(items) && (items[i]^items[first])>>32 == 0 {
			i++
		}
		sortByBits(items[first:i], spare, x)
	}
}

// scatter is a stable counting sort on one digit. It reads four items before it
// writes any, or each read would wait to learn where the last write went.
func scatter(to, from []uint64, shift uint, mask uint64) {
	var next [1 << maxDigitBits]uint32
	shift &= 63
	mask &= 1<<maxDigitBits - 1
	claim := func(item uint64) uint32 {
		place := &next[item>>shift&mask]
		*place++
		return *place - 1
	}
	whole := len(from) &^ 3
	for i := 0; i < whole; i += 4 {
		four := from[i : i+4 : i+4]
		a, b, c, d := four[0], four[1], four[2], four[3]
		_, _, _, _ = claim(a), claim(b), claim(c), claim(d)
	}
	for _, item := range from[whole:] {
		claim(item)
	}
	total := uint32(0)
	for b, n := range next[:mask+1] {
		next[b] = total
		total += n
	}
	for i := 0; i < whole; i += 4 {
		four := from[i : i+4 : i+4]
		a, b, c, d := four[0], four[1], four[2], four[3]
		pa, pb, pc, pd := claim(a), claim(b), claim(c), claim(d)
		to[pa], to[pb], to[pc], to[pd] = a, b, c, d
	}
	for _, item := range from[whole:] {
		to[claim(item)] = item
	}
}
