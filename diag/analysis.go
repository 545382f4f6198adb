package diag

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ergodic/ergodic/internal/vec"
)

// analysis is the workspace for one parameter. It sorts the draws once; every
// series that a diagnostic needs is then a table look-up by level.
type analysis struct {
	d     *Draws
	param int
	ecdf
	level  []int32   // of each draw
	weight []float64 // of each draw; nil without importance weights
	moves  int       // draws that differ from the one before

	y        []float64 // the series in hand
	table    []float64 // its value by level
	inHalves []float64 // below, for the draws in the half chains alone
	scores   []float64 // see fillScores

	lessMiddles []float64
	runLevel    []int32
	parts       []moments
	lags        lagSums
	bits        indicator
}

var analyses = sync.Pool{New: func() any { return new(analysis) }}

func (d *Draws) newAnalysis() *analysis {
	a := analyses.Get().(*analysis)
	a.d = d
	return a
}

func (a *analysis) release() {
	a.d, a.weight = nil, nil
	analyses.Put(a)
}

// analyse returns one statistic of parameter i, or NaN if the parameter has a
// NaN or no draws.
func (d *Draws) analyse(i int, statistic func(*analysis) float64) float64 {
	d.mustHave(i)
	a := d.newAnalysis()
	defer a.release()
	if !a.load(i) {
		return math.NaN()
	}
	return statistic(a)
}

const (
	minParallelValues = 6000       // below this, waking a goroutine costs more than it saves
	maxParallelDraws  = 20_000_000 // in all workspaces at once, to bound their memory
)

// eachParam calls visit for every parameter, in parallel if the job is large.
func (d *Draws) eachParam(visit func(a *analysis, i int)) {
	// The wait is for parameters and not for helpers, so that a helper that is
	// slow to start holds nothing up.
	var next atomic.Int64
	var pending sync.WaitGroup
	pending.Add(len(d.params))
	work := func() {
		a := d.newAnalysis()
		defer a.release()
		for i := int(next.Add(1)) - 1; i < len(d.params); i = int(next.Add(1)) - 1 {
			visit(a, i)
			pending.Done()
		}
	}
	if d.draws >= minParallelValues/len(d.params) {
		for range min(runtime.GOMAXPROCS(0), len(d.params), maxParallelDraws/(d.draws+1)) - 1 {
			go work()
		}
	}
	work()
	pending.Wait()
}

// load ranks parameter i and reports whether it has draws and no NaN. Only the
// first draw of each run of equal ones is sorted, since a Metropolis chain
// repeats most of its points.
func (a *analysis) load(i int) bool {
	a.param, a.y, a.weight = i, a.d.series(a.y, i), a.d.drawWeight()
	a.level, a.table = resize(a.level, len(a.y)), resize(a.table, len(a.y))
	y, run, mass := a.y, a.level, a.table
	if len(y) == 0 {
		a.value = a.value[:0]
		return false
	}
	runs := compress(y, mass, run)
	a.moves = runs - 1
	if a.weight != nil {
		clear(mass)
		for t, w := range a.weight {
			mass[run[t]] += w
		}
	}
	a.runLevel = resize(a.runLevel, len(y))
	runLevel := a.runLevel
	if a.build(runLevel, y[:runs], mass); len(a.value) == 0 {
		return false
	}
	for t, r := range run {
		run[t] = runLevel[r]
	}
	a.rankHalves()
	return true
}

// compress moves one draw of each run of equal ones to the front of y, and
// returns the number of runs. It sets each run's length and each draw's run.
// Whether a chain moves is a coin toss, so no branch depends on it.
func compress(y, length []float64, run []int32) (runs int) {
	length, run = length[:len(y)], run[:len(y)]
	last, r := math.Float64bits(y[0]), 0
	for t, v := range y {
		b := math.Float64bits(v)
		r += count(b != last)
		run[t], last = int32(r), b
	}
	// In fours, for the reason given at scatter.
	t, end := 0, 0.0
	for ; t+4 <= len(y); t, end = t+4, end+4 {
		runs, values := run[t:t+4:t+4], y[t:t+4:t+4]
		a, b, c, d := runs[0], runs[1], runs[2], runs[3]
		y[a], y[b], y[c], y[d] = values[0], values[1], values[2], values[3]
		length[a], length[b], length[c], length[d] = end+1, end+2, end+3, end+4
	}
	for ; t < len(y); t++ {
		y[run[t]], length[run[t]] = y[t], float64(t+1)
	}
	end = 0
	for k, next := range length[:r+1] {
		length[k], end = next-end, next
	}
	return r + 1
}

// lookUp makes y the series whose values by level are in table.
func (a *analysis) lookUp() {
	y, table := a.y[:len(a.level)], a.table
	for t, k := range a.level {
		y[t] = table[k]
	}
}

// split centres each half chain of y and keeps its moments.
func (a *analysis) split() {
	a.parts = centreSpans(a.parts, a.y, a.weight, a.d.halves)
}

// rhat returns the R-hat of the series last split.
func (a *analysis) rhat() float64 {
	if a.d.halfGroup != nil {
		return scaleReduction(regroup(a.parts, a.d.halfGroup))
	}
	return scaleReduction(a.parts)
}

// ess returns the effective sample size for the mean of the series last split,
// and uses that series up.
func (a *analysis) ess() float64 {
	efficiency := 1.0
	if a.weight != nil {
		// The error of a weighted mean is the plain mean of w (y - mean).
		all, _, _ := pool(a.parts)
		for j, s := range a.d.halves {
			for t := s.lo; t < s.hi; t++ {
				a.y[t] = a.weight[t] * (a.y[t] + a.parts[j].mean - all.mean)
			}
		}
		a.parts = centreSpans(a.parts, a.y, nil, a.d.halves)
		errs, _, _ := pool(a.parts)
		efficiency = all.squares * all.mass / (errs.squares * errs.mass)
	}
	a.lags.reset(a.y, a.d.halves)
	return efficiency * effectiveSize(a.lags.at, a.parts)
}

// levelMasses sets y to the mass of each level, and returns that part of it.
func (a *analysis) levelMasses() []float64 {
	n := len(a.value)
	vec.AxpyTo(a.y[:n], -1, a.below[:n], a.below[1:n+1])
	return a.y[:n]
}

// standardise sets table to the levels' distances from the mean, in a unit
// that it returns.
func (a *analysis) standardise() (unit float64) {
	unit = unitFor(a.value[0], a.value[len(a.value)-1])
	table := a.table[:len(a.value)]
	vec.Affine(table, -a.quantile(0.5)/unit, 1/unit, a.value)
	vec.Affine(table, -vec.Dot(a.levelMasses(), table)/a.total(), 1, table)
	return unit
}

// tableMoments returns the mean and the variance of table over all draws.
func (a *analysis) tableMoments() (mean, variance float64) {
	table, weighted := a.table[:len(a.value)], a.levelMasses()
	vec.Mul(weighted, weighted, table)
	mean = vec.Sum(weighted) / a.total()
	return mean, vec.Dot(weighted, table)/a.total() - mean*mean
}
