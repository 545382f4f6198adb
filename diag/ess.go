package diag

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
)

// minHalf is the shortest half chain that has an effective sample size.
const minHalf = 6

// geyer returns the autocorrelation time by Geyer's initial monotone sequence,
// as Stan computes it. lagSum(t) is the sum over the chains of the products of
// centred draws t apart; it is asked for lags 1, 2, 3... in turn.
func geyer(lagSum func(lag int) float64, within, total float64, draws, length int) float64 {
	if length < minHalf || !(total > 0) {
		return math.NaN()
	}
	rho := func(lag int) float64 { return 1 - (within-lagSum(lag)/float64(draws))/total }
	even, odd := 1.0, rho(1)
	sum, least := 0.0, math.Inf(1)
	for lag := 0; lag < length-5 && even+odd > 0; {
		least = min(least, even+odd)
		sum += least
		lag += 2
		even = rho(lag)
		odd = rho(lag + 1)
	}
	tau := 2*sum - 1
	if even > 0 || even+odd >= 0 {
		tau += even
	}
	return max(tau, 1/math.Log10(float64(draws)))
}

// effectiveSize returns the ESS of chains with the given moments and lag sums.
func effectiveSize(lagSum func(lag int) float64, parts []moments) float64 {
	draws, length := 0, 0
	for _, p := range parts {
		draws, length = draws+p.n, max(length, p.n)
	}
	within, total := variances(parts)
	return float64(draws) / geyer(lagSum, within, total, draws, length)
}

// lagSums gives the lag sums of a series whose spans are centred. Chains that
// mix need few lags, so it takes them as dot products, and turns to the FFT
// only once that would have been as cheap.
type lagSums struct {
	x     []float64
	spans []span
	sums  []float64 // by lag, so far

	fft    fft
	padded []complex128
	power  []float64
}

const (
	maxDirectLag = 320
	lagBlock     = 2048 // draws that stay in the fastest cache while a batch of lags passes over them
)

func (l *lagSums) reset(x []float64, spans []span) {
	l.x, l.spans, l.sums = x, spans, l.sums[:0]
}

func (l *lagSums) at(lag int) float64 {
	for lag >= len(l.sums) {
		if lag >= longest(l.spans) {
			return 0
		}
		if lag >= maxDirectLag {
			l.byFFT()
		} else {
			l.byDots(min(max(len(l.sums)/4, 4), 64))
		}
	}
	return l.sums[lag]
}

// byDots adds a batch of lags.
func (l *lagSums) byDots(batch int) {
	first := len(l.sums)
	l.sums = append(l.sums, make([]float64, batch)...)
	for _, s := range l.spans {
		for lo := s.lo; lo < s.hi; lo += lagBlock {
			for lag := first; lag < len(l.sums) && lo+lag < s.hi; lag++ {
				hi := min(lo+lagBlock, s.hi-lag)
				l.sums[lag] += vec.Dot(l.x[lo:hi], l.x[lo+lag:hi+lag])
			}
		}
	}
}

// byFFT finds every lag. Each transform takes two chains, as its real and
// imaginary parts. Their power spectra add, so one inverse serves all chains
// that are padded to the same size.
func (l *lagSums) byFFT() {
	l.sums = resize(l.sums, longest(l.spans))
	clear(l.sums)
	var bySize [bits.UintSize][]span
	for _, s := range l.spans {
		log := bits.Len(uint(2*max(s.len(), 2) - 1))
		bySize[log] = append(bySize[log], s)
	}
	for log, spans := range bySize {
		if spans == nil {
			continue
		}
		l.fft.prepare(1 << log)
		l.padded, l.power = resize(l.padded, 1<<log), resize(l.power, 1<<log)
		z, power := l.padded, l.power
		clear(power)
		for pair := range slices.Chunk(spans, 2) {
			clear(z)
			for part, s := range pair {
				unit := complex(float64(1-part), float64(part))
				for t, v := range s.of(l.x) {
					z[t] += complex(v, 0) * unit
				}
			}
			l.fft.forward(z)
			for f, c := range z {
				power[f] += real(c)*real(c) + imag(c)*imag(c)
			}
		}
		for f, p := range power {
			z[f] = complex(p/float64(len(z)), 0)
		}
		l.fft.backward(z)
		for lag, c := range z[:longest(spans)] {
			l.sums[lag] += real(c)
		}
	}
}

// indicator is a series of zeros and ones, 64 to a word, whose lag sums are
// counts of bits.
type indicator struct {
	words []uint64 // each span starts a word and is followed by a word of zeros
	parts []moments
	inner []int // per span, its ones less the first lag of them, plus its ones less the last lag
}

// maxBitLag is the lag beyond which the FFT is faster than counting bits.
const maxBitLag = 1024

func wordsFor(n int) int { return (n+63)/64 + 1 }

// set marks the draws whose level is under the limit.
func (b *indicator) set(level []int32, limit int32, spans []span) {
	size := 0
	for _, s := range spans {
		size += wordsFor(s.len())
	}
	b.words, b.parts, b.inner = resize(b.words, size)[:0], resize(b.parts, len(spans)), resize(b.inner, len(spans))
	for j, s := range spans {
		ones := 0
		for lo := s.lo; lo < s.hi; lo += 64 {
			word := packBelow(level[lo:min(lo+64, s.hi)], limit)
			b.words = append(b.words, word)
			ones += bits.OnesCount64(word)
		}
		b.words = append(b.words, 0)
		n := float64(s.len())
		mean := float64(ones) / n
		b.parts[j], b.inner[j] = moments{s.len(), n, mean, n * mean * (1 - mean)}, 2*ones
	}
}

// packBelow returns a word whose bit t says whether level[t] < limit.
func packBelow(level []int32, limit int32) (word uint64) {
	t := len(level)
	for ; t >= 4; t -= 4 {
		l := level[t-4 : t : t]
		word = word<<4 | uint64(uint32(l[0]-limit)>>31+uint32(l[1]-limit)>>31*2+uint32(l[2]-limit)>>31*4+uint32(l[3]-limit)>>31*8)
	}
	for ; t > 0; t-- {
		word = word<<1 | uint64(uint32(level[t-1]-limit)>>31)
	}
	return word
}

// next returns the lag sum for lags 1, 2, 3... in turn.
func (b *indicator) next(lag int) (sum float64) {
	rest := b.words
	skip, shift := lag/64, uint(lag%64)
	for j, p := range b.parts {
		words := rest[:wordsFor(p.n)]
		rest = rest[len(words):]
		if lag >= p.n {
			continue
		}
		head, tail := uint(lag-1), uint(p.n-lag)
		b.inner[j] -= int(words[head/64]>>(head%64)&1 + words[tail/64]>>(tail%64)&1)
		both, low := 0, words[skip]
		for i, high := range words[skip+1:] {
			both += bits.OnesCount64(words[i] & (low>>shift | high<<1<<(63-shift)))
			low = high
		}
		sum += float64(both) - p.mean*(float64(b.inner[j])-float64(p.n-lag)*p.mean)
	}
	return sum
}
