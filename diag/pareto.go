package diag

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/internal/vec"
)

const (
	maxParetoK = 0.7 // above it, no practical number of draws gives a reliable weighted mean
	minTail    = 5   // the fewest weights to which a tail is fitted
)

// ParetoK returns the shape of the upper tail of the importance weights
// (Vehtari et al. 2024). Above 0.7, weighted statistics and their errors are
// unreliable. It is -Inf where the weights have no tail, as when there are none.
func (d *Draws) ParetoK() float64 {
	w := d.drawWeight()
	var s sorter
	var excess []float64
	if n := tailLength(len(w), 1); n >= minTail {
		lo, hi := extent(w)
		order := s.order(w, lo, hi)[len(w)-n-1:]
		for _, item := range order {
			if x := w[uint32(item)] - w[uint32(order[0])]; x > 0 {
				excess = append(excess, x)
			}
		}
	}
	if len(excess) < minTail {
		return math.Inf(-1)
	}
	k, _ := fitPareto(excess)
	return k
}

// tailLength returns how many of n weights form the tail, when each draw is
// worth the given share of an independent one.
func tailLength(n int, efficiency float64) int {
	return int(math.Ceil(min(0.2*float64(n), 3*math.Sqrt(float64(n)/efficiency))))
}

// fitPareto fits a generalised Pareto distribution to ascending x by the method
// of Zhang and Stephens (2009), and draws its shape k weakly towards 0.5. gonum
// has no such fit.
func fitPareto(x []float64) (k, sigma float64) {
	n, logs := float64(len(x)), make([]float64, len(x))
	shape := func(theta float64) float64 {
		for t, v := range x {
			logs[t] = 1 - theta*v
		}
		return vec.SumLog(logs) / n
	}
	thetas := make([]float64, 30+int(math.Sqrt(n)))
	logLik := make([]float64, len(thetas))
	for j := range thetas {
		thetas[j] = 1/x[len(x)-1] + (1-math.Sqrt(float64(len(thetas))/(float64(j)+0.5)))/3/x[int(n/4+0.5)-1]
		k := shape(thetas[j])
		logLik[j] = n * (math.Log(-thetas[j]/k) - k - 1)
		if k == 0 { // the limit: an exponential tail
			logLik[j] = n * (-math.Log(vec.Sum(x)/n) - 1)
		}
	}
	theta, norm := 0.0, floats.LogSumExp(logLik)
	for j, l := range logLik {
		theta += thetas[j] * math.Exp(l-norm)
	}
	if k = shape(theta); math.IsNaN(k) {
		return math.Inf(1), k
	}
	return (k*n + 5) / (n + 10), -k / theta
}

// smoothTail replaces the n largest weights, of which the largest is 1, by the
// quantiles of a fitted Pareto tail, and returns its shape.
func (s *sorter) smoothTail(w []float64, n int) (k float64) {
	if n < minTail {
		return math.Inf(1)
	}
	order := s.order(w, 0, 1)[len(w)-n-1:]
	cutoff, excess := w[uint32(order[0])], make([]float64, n)
	for t, item := range order[1:] {
		excess[t] = w[uint32(item)] - cutoff
	}
	if excess[0] == excess[n-1] {
		return math.Inf(-1)
	}
	// Repeated draws can tie with the cutoff, and are then no part of the tail.
	if excess[int(float64(n)/4+0.5)-1] == 0 {
		for excess[0] == 0 {
			excess, order = excess[1:], order[1:]
		}
		if n = len(excess); n < minTail {
			return math.Inf(1)
		}
	}
	k, sigma := fitPareto(excess)
	if isFinite(k) {
		for t, item := range order[1:] {
			p := (float64(t) + 0.5) / float64(n)
			w[uint32(item)] = min(cutoff+sigma*math.Expm1(-k*math.Log1p(-p))/k, 1)
		}
	}
	return k
}
