package mh

import (
	"math"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

const (
	// The thinned copy of a streamed run has up to copyRows rows in copyBytes,
	// and more only if it could not show MinESS otherwise.
	copyRows, copyBytes = 1 << 17, 16 << 20
	// queueBytes bounds the draws that wait for an iterator.
	queueBytes = 2 << 20
)

// streams tells whether the draws leave the run, which keeps a thinned copy.
func (r *run) streams() bool { return r.Output != "" || r.queue.yield != nil }

// maxRows returns how many rows of the given width fit into memory, per chain.
func (r *run) maxRows(width int) int {
	return int(min(r.MaxMemory/8/int64(width), int64(diag.MaxDraws/max(1, r.layout.Walkers))) / int64(r.Chains))
}

// maxDraws returns how many draws of the given width a chain can make.
func (r *run) maxDraws(width int) int {
	if r.streams() {
		return math.MaxInt >> 16
	}
	return r.maxRows(width)
}

// fewestRows returns the rows per chain on which a run can pass its verdict.
func (r *run) fewestRows() float64 {
	return max(minDraws, math.Ceil(max(r.MinESS, r.MinTailESS)/float64(r.Chains*max(1, r.layout.Walkers))))
}

// checkMemory aborts if the run cannot keep the fewest draws that it needs.
func (r *run) checkMemory(width int) {
	need, remedy := float64(r.Draws), "ask for fewer draws, use Thin, stream them to Output, or raise MaxMemory"
	if r.streams() {
		need, remedy = 2*r.fewestRows(), "lower MinESS or raise MaxMemory"
	} else if r.Draws == 0 {
		need = r.fewestRows()
	}
	if need <= float64(r.maxRows(width)) {
		return
	}
	bytes := 8 * float64(width) * need * float64(r.Chains)
	if bytes <= float64(r.MaxMemory) {
		abort(errorf(ErrTooLarge, "%d chains of %.0f draws pass the limit of %d draws in memory; ask for fewer, or stream them to Output", r.Chains, need, diag.MaxDraws))
	}
	abort(errorf(ErrTooLarge, "%d chains of %.0f draws of %d values need %.8g MiB of memory, over the limit of %.8g MiB; %s",
		r.Chains, need, width, math.Ceil(bytes/(1<<20)*100)/100, math.Floor(float64(r.MaxMemory)/(1<<20)*100)/100, remedy))
}

// makeRoom thins the copy of a streamed run as far as this round needs, and
// returns the rows for which the columns should have room.
func (r *run) makeRoom() (rows int) {
	if !r.streams() {
		return r.Goal
	}
	first := r.chains[0]
	rows = min(copyRows/r.layout.Walkers, copyBytes/8/len(first.row)) / r.Chains
	rows = min(max(rows, 16*int(r.fewestRows())), r.maxRows(len(first.row)))
	for checkpoint.RowsOf(max(r.Until/r.Stride, r.mostDraws()), first.halvings) > rows {
		r.awaitSave()
		for _, c := range r.chains {
			c.halve()
		}
	}
	return min(rows, r.Goal)
}

// queueRoom returns the most draws that a chain may make in one round.
func (r *run) queueRoom() int {
	if r.queue.yield == nil {
		return math.MaxInt
	}
	return max(1, queueBytes/8/len(r.chains[0].row)/r.Chains)
}
