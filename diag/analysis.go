package diag

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"
)

// analysis is the workspace for one parameter. It sorts the draws once; every
// series that a diagnostic needs is then a table look-up by level.
type analysis struct {
	d *Draws
	ecdf
	level  []int32   // of each draw
	weight []float64 // of each draw; nil without importance weights
	moves  int       // draws that differ from the one before

	y        []float64 // the series in hand
	table    []float64 // its value by level
	runLevel []int32
	parts    []moments
	lags     lagSums
	bits     indicator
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
	_ = d.params[i]
	a := d.newAnalysis()
	defer a.release()
	if !a.load(i) {
		return math.NaN()
	}
	return statistic(a)
}

const (
	minParallelValues = 30_000     // below this, waking a goroutine costs more than it saves
	maxParallelDraws  = 20_000_000 // in all workspaces at once, to bound their memory
)

// eachParam calls visit for every parameter, in parallel if the job is large.
func (d *Draws) eachParam(visit func(a *analysis, i int)) {
	var next atomic.Int64
	work := func() {
		a := d.newAnalysis()
		defer a.release()
		for i := int(next.Add(1)) - 1; i < len(d.params); i = int(next.Add(1)) - 1 {
			visit(a, i)
		}
	}
	var wg sync.WaitGroup
	if d.draws >= minParallelValues/len(d.params) {
		for range min(runtime.GOMAXPROCS(0), len(d.params), maxParallelDraws/(d.draws+1)) - 1 {
			wg.Go(work)
		}
	}
	work()
	wg.Wait()
}

// load ranks parameter i and reports whether it has draws and no NaN. Only the
// first draw of each run of equal ones is sorted, since a Metropolis chain
// repeats most of its points.
func (a *analysis) load(i int) bool {
	a.y, a.weight = a.d.series(a.y, i), a.d.drawWeight()
	a.level, a.table = resize(a.level, len(a.y)), resize(a.table, len(a.y))
	y, run, mass := a.y, a.level, a.table
	if len(y) == 0 {
		a.value = a.value[:0]
		return false
	}
	r, last := 0, math.Float64bits(y[0])
	for t, v := range y {
		b := math.Float64bits(v)
		r += count(b != last)
		y[r], mass[r], run[t], last = v, float64(t+1), int32(r), b
	}
	a.moves = r
	if a.weight == nil {
		for ; r > 0; r-- {
			mass[r] -= mass[r-1]
		}
	} else {
		clear(mass)
		for t, w := range a.weight {
			mass[run[t]] += w
		}
	}
	a.runLevel = resize(a.runLevel, len(y))
	runLevel := a.runLevel
	a.build(runLevel, y[:a.moves+1], mass)
	for t, r := range run {
		run[t] = runLevel[r]
	}
	return len(a.value) > 0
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

// normalScores returns the normal score of each rank among n draws. Ties have
// half-integer ranks, so rank r is at index 2r - 1.
func normalScores(n int) []float64 {
	scores := make([]float64, 2*n+1)
	for j := range n {
		z := normalScore(float64(j), float64(n))
		scores[j], scores[2*n-j] = z, -z
	}
	return scores
}

// normalScore is Blom's score for a level, given twice the mass under its middle.
func normalScore(twice, total float64) float64 {
	return mathext.NormalQuantile(min((twice/2+0.125)/(total+0.25), 1))
}

// splitMasses sets table to the mass that each level has in the half chains,
// and returns their sum.
func (a *analysis) splitMasses() float64 {
	table, below := a.table[:len(a.value)], a.below[1:]
	last := 0.0
	for k := range table {
		table[k], last = below[k]-last, below[k]
	}
	for _, t := range a.d.middles {
		table[a.level[t]] -= massAt(a.weight, t)
		last -= massAt(a.weight, t)
	}
	return last
}

// scoreRanks sets table to the levels' normal scores.
func (a *analysis) scoreRanks() {
	total := a.splitMasses()
	table, under := a.table[:len(a.value)], 0.0
	for k, mass := range table {
		table[k] = 2*under + mass
		under += mass
	}
	a.toScores(total)
}

// scoreFolded sets table to the normal scores of the levels' distances from
// the median, whose order comes from merging the levels on either side.
func (a *analysis) scoreFolded() {
	total, median := a.splitMasses(), a.quantile(0.5)
	value, table := a.value, a.table[:len(a.value)]
	right := a.levelsUpTo(median)
	left, under := right-1, 0.0
	for left >= 0 && right < len(value) {
		down, up := median-value[left], value[right]-median
		if !(down < up || up < down) {
			mass := table[left] + table[right]
			table[left], table[right] = 2*under+mass, 2*under+mass
			left, right, under = left-1, right+1, under+mass
			continue
		}
		goLeft := count(down < up)
		k := right + (left-right)&-goLeft
		mass := table[k]
		table[k] = 2*under + mass
		left, right, under = left-goLeft, right+1-goLeft, under+mass
	}
	for ; left >= 0; left-- {
		table[left], under = 2*under+table[left], under+table[left]
	}
	for ; right < len(value); right++ {
		table[right], under = 2*under+table[right], under+table[right]
	}
	a.toScores(total)
}

// toScores turns table from twice the mass under each level's middle to scores.
func (a *analysis) toScores(total float64) {
	table := a.table[:len(a.value)]
	if a.weight != nil {
		for k, twice := range table {
			table[k] = normalScore(twice, total)
		}
		return
	}
	scores := a.d.scores()
	for k, twice := range table {
		table[k] = scores[int(twice)]
	}
}

// standardise sets table to the levels' distances from the mean, in a unit
// that it returns.
func (a *analysis) standardise() (unit float64) {
	unit = unitFor(a.value[0], a.value[len(a.value)-1])
	table, origin, mean := a.table[:len(a.value)], a.quantile(0.5)/unit, 0.0
	for k, v := range a.value {
		table[k] = v*(1/unit) - origin
		mean += (a.below[k+1] - a.below[k]) * table[k]
	}
	mean /= a.total()
	for k := range table {
		table[k] -= mean
	}
	return unit
}

// tableMoments returns the mean and the variance of table over all draws.
func (a *analysis) tableMoments() (mean, variance float64) {
	var sum, squares float64
	for k, v := range a.table[:len(a.value)] {
		mass := a.below[k+1] - a.below[k]
		sum += mass * v
		squares += mass * v * v
	}
	mean = sum / a.total()
	return mean, squares/a.total() - mean*mean
}
