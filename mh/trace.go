package mh

import (
	"cmp"
	"math"
	"slices"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// A trace holds the chains' paths through one window of warm-up, thinned evenly
// to a bounded number of rows. A row is a log density and a point, and may go
// on with other values.
type trace struct {
	dim, maxRows int
	paths        []path
}

type path struct {
	Values             []float64
	Rows, Steps, Every int
	_                  cacheline.Pad
}

func newTrace(chains, dim, maxRows int) *trace {
	t := &trace{dim: dim, maxRows: maxRows &^ 1, paths: make([]path, chains)}
	t.reset()
	return t
}

func (t *trace) persist(a *archive.Archive) { a.Visit(&t.paths) }

func (t *trace) reset() {
	for k := range t.paths {
		t.paths[k] = path{Values: t.paths[k].Values[:0], Every: 1}
	}
}

// release frees the rows for good.
func (t *trace) release() { clear(t.paths) }

func (p *path) row(i int) []float64 {
	width := len(p.Values) / p.Rows
	return p.Values[i*width : (i+1)*width]
}

// add records a step of chain k.
func (t *trace) add(k int, logp float64, parts ...[]float64) {
	p := &t.paths[k]
	if p.Steps++; (p.Steps-1)%p.Every != 0 {
		return
	}
	if p.Rows == t.maxRows {
		for i := 1; i < p.Rows/2; i++ {
			copy(p.row(i), p.row(2*i))
		}
		p.Values, p.Rows, p.Every = p.Values[:len(p.Values)/2], p.Rows/2, 2*p.Every
	}
	p.Values = append(p.Values, logp)
	for _, part := range parts {
		p.Values = append(p.Values, part...)
	}
	p.Rows++
}

// settled returns the range of rows that every chain has, less the first few,
// which remember the last window.
func (t *trace) settled() (from, to int) {
	to = math.MaxInt
	for k := range t.paths {
		to = min(to, t.paths[k].Rows)
	}
	return to / 8, to
}

// mixing returns the smallest effective size of the window among the
// coordinates and the log density, and the steps per effective draw of the
// coordinates. Chains that disagree or drift have a small effective size.
func (t *trace) mixing() (ess, tau float64) {
	from, to := t.settled()
	steps := float64(len(t.paths) * t.paths[0].Steps)
	if to-from < 12 {
		return 0, max(steps, 1)
	}
	columns := make([][]float64, len(t.paths))
	for k := range columns {
		columns[k] = make([]float64, to-from)
	}
	essOf := func(j int) float64 {
		for k, column := range columns {
			p := &t.paths[k]
			width := len(p.Values) / p.Rows
			for i := range column {
				column[i] = p.Values[(from+i)*width+j]
			}
		}
		return diag.BulkESS(columns)
	}
	ess = math.Inf(1)
	for _, j := range t.slowest(from, to) {
		if v := essOf(1 + j); math.IsNaN(v) {
			ess = 1 // it never moved
		} else {
			ess = min(ess, v)
		}
	}
	tau = steps * float64(to-from) / float64(to) / ess
	// The log density mixes more slowly than the coordinates under any method,
	// but shows a drift first. A flat density has no effective size.
	if v := 4 * essOf(0); v < ess {
		ess = v
	}
	return ess, tau
}

// slowest returns the few coordinates that move least from row to row,
// relative to their spread.
func (t *trace) slowest(from, to int) []int {
	const few = 6
	order := make([]int, t.dim)
	for j := range order {
		order[j] = j
	}
	if t.dim <= few {
		return order
	}
	sd, moved := t.spread(), make([]float64, t.dim)
	for k := range t.paths {
		for i := from + 1; i < to; i++ {
			before, row := t.paths[k].row(i - 1)[1:], t.paths[k].row(i)[1:]
			for j := range moved {
				moved[j] += (row[j] - before[j]) * (row[j] - before[j])
			}
		}
	}
	for j := range moved {
		moved[j] /= sd[j] * sd[j]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(moved[a], moved[b]) })
	return order[:few]
}

// spread returns the standard deviation of each coordinate over all chains.
func (t *trace) spread() []float64 {
	from, to := t.settled()
	origin := t.paths[0].row(from)[1:]
	sum, sd := make([]float64, t.dim), make([]float64, t.dim)
	for k := range t.paths {
		for i := from; i < to; i++ {
			for j, v := range t.paths[k].row(i)[1:][:t.dim] {
				sum[j] += v - origin[j]
				sd[j] += (v - origin[j]) * (v - origin[j])
			}
		}
	}
	n := float64(len(t.paths) * (to - from))
	for j := range sd {
		sd[j] = math.Sqrt(max(sd[j]/n-sum[j]/n*sum[j]/n, 0))
	}
	return sd
}

// points returns the window's draws, with repeats merged.
func (t *trace) points() []tmix.Point {
	from, to := t.settled()
	dim, perChain := t.dim, max(2, tmix.Groups/len(t.paths))
	points := make([]tmix.Point, 0, len(t.paths)*(to-from))
	for k := range t.paths {
		for i := from; i < to; i++ {
			p := tmix.Point{U: t.paths[k].row(i)[1:][:dim], Weight: 1, Group: (k*perChain + (i-from)*perChain/(to-from)) % tmix.Groups}
			if n := len(points); n > 0 && points[n-1].Group == p.Group && slices.Equal(points[n-1].U, p.U) {
				points[n-1].Weight++
			} else {
				points = append(points, p)
			}
		}
	}
	return points
}

// level tells whether all chains have kept to one level of the log density, to
// within its fluctuations in equilibrium.
func (t *trace) level() bool {
	from, to := t.settled()
	lo, hi := math.Inf(1), math.Inf(-1)
	for k := range t.paths {
		for i := from; i < to; i++ {
			lo, hi = min(lo, t.paths[k].row(i)[0]), max(hi, t.paths[k].row(i)[0])
		}
	}
	return hi-lo < 15*math.Sqrt(float64(t.dim)/2+5)
}
