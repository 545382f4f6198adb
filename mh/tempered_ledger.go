package mh

import "math"

// The columns of a ladder's ledger. A bridge between two densities p and q takes
// two: the mean of sqrt(p/q) under q, then that of sqrt(q/p) under p. The ratio
// of the means is that of the integrals, and unlike plain importance weights
// both have a finite variance.
const (
	leapColumn = 0 // the bridge from the fitted modes to the Target
	rungColumn = 2 // the bridges from each rung to the next colder one
)

// modeColumn returns the first of the columns that tell the cold replica's mode.
func modeColumn(rungs int) int { return rungColumn + 2*(rungs-1) }

// A logMean is a mean of numbers that are given by their logs.
type logMean struct {
	Top, Sum float64 // the numbers add up to Sum exp(Top)
	N        float64
}

func (m *logMean) join(other logMean) {
	m.N += other.N
	switch {
	case other.Sum == 0 || math.IsInf(other.Top, -1):
	case m.Sum == 0:
		m.Top, m.Sum = other.Top, other.Sum
	case other.Top <= m.Top:
		m.Sum += other.Sum * math.Exp(other.Top-m.Top)
	default:
		m.Top, m.Sum = other.Top, other.Sum+m.Sum*math.Exp(m.Top-other.Top)
	}
}

func (m logMean) log() float64 { return m.Top + math.Log(m.Sum/m.N) }

// A ledger keeps means over one chain's steps in a bounded number of batches,
// whose scatter gives their errors whatever the correlations between them.
type ledger struct {
	Cells   []logMean // by batch, then by column
	Columns int
	Batch   int // the one being filled
	Steps   int // in that batch
	Length  int // steps per batch
}

// newLedger returns the ledger of one of so many chains. Together they keep 32
// batches or more.
func newLedger(columns, chains int) *ledger {
	batches := 2 * max(2, (32+chains-1)/chains)
	return &ledger{Cells: make([]logMean, batches*columns), Columns: columns, Length: 1}
}

func (l *ledger) add(column int, logValue float64) {
	l.Cells[l.Batch*l.Columns+column].join(logMean{logValue, 1, 1})
}

func (l *ledger) batch(b int) []logMean { return l.Cells[b*l.Columns : (b+1)*l.Columns] }

// turn ends a step. When all batches are full it joins them in pairs.
func (l *ledger) turn() {
	if l.Steps++; l.Steps < l.Length {
		return
	}
	if l.Steps, l.Batch = 0, l.Batch+1; l.Batch*l.Columns < len(l.Cells) {
		return
	}
	l.Batch, l.Length = l.Batch/2, 2*l.Length
	for b := range l.Batch {
		copy(l.batch(b), l.batch(2*b))
		for column, second := range l.batch(2*b + 1) {
			l.batch(b)[column].join(second)
		}
	}
	clear(l.Cells[l.Batch*l.Columns:])
}

// batches are those of all chains.
type batches [][]logMean

func (l *ledger) appendTo(all batches) batches {
	for b := range l.Batch + min(l.Steps, 1) {
		all = append(all, l.batch(b))
	}
	return all
}

func (all batches) total(column int) (m logMean) {
	for _, batch := range all {
		m.join(batch[column])
	}
	return m
}

// alternating returns the log of the mean of column first, minus that of the
// next, plus that of the next, and so on over n columns, with its standard error.
func (all batches) alternating(first, n int) (value, stdErr float64) {
	influence, sign := make([]float64, len(all)), 1.0
	for column := first; column < first+n; column++ {
		total := all.total(column)
		value += sign * total.log()
		for b, batch := range all {
			share := 0.0
			if m := batch[column]; m.Sum > 0 {
				share = m.Sum / total.Sum * math.Exp(m.Top-total.Top)
			}
			influence[b] += sign * (share - batch[column].N/total.N)
		}
		sign = -sign
	}
	variance := 0.0
	for _, v := range influence {
		variance += v * v
	}
	return value, math.Sqrt(variance * float64(len(all)) / float64(len(all)-1))
}
