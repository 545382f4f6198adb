// Package sparse stores square non-negative matrices by rows and treats them as
// directed graphs. gonum has no sparse matrix, and its graphs take too much
// memory and stack for a million states.
package sparse

import (
	"cmp"
	"slices"
)

// Matrix holds the positive entries of each row in order of column.
type Matrix struct {
	Start []int32 // row i is Start[i]:Start[i+1] of Col and Val
	Col   []int32
	Val   []float64
}

// New returns a matrix with no rows and room for the given rows and entries.
// Add and EndRow fill it.
func New(rows, entries int) *Matrix {
	return &Matrix{make([]int32, 1, rows+1), make([]int32, 0, entries), make([]float64, 0, entries)}
}

// Add appends an entry to the unfinished row, unless it is zero.
func (a *Matrix) Add(col int, val float64) {
	if val != 0 {
		a.Col, a.Val = append(a.Col, int32(col)), append(a.Val, val)
	}
}

// EndRow finishes a row.
func (a *Matrix) EndRow() { a.Start = append(a.Start, int32(len(a.Col))) }

// Len returns the number of rows.
func (a *Matrix) Len() int { return len(a.Start) - 1 }

// Row returns the columns and values of row i.
func (a *Matrix) Row(i int) ([]int32, []float64) {
	lo, hi := a.Start[i], a.Start[i+1]
	return a.Col[lo:hi], a.Val[lo:hi]
}

// Successors returns the columns of row i.
func (a *Matrix) Successors(i int) []int32 { return a.Col[a.Start[i]:a.Start[i+1]] }

// At returns the entry in row i and column j.
func (a *Matrix) At(i, j int) float64 {
	cols, vals := a.Row(i)
	if k, found := slices.BinarySearch(cols, int32(j)); found {
		return vals[k]
	}
	return 0
}

// Leaving returns the sum of row i without its diagonal: 1 - p_ii with no
// cancellation.
func (a *Matrix) Leaving(i int) (sum float64) {
	cols, vals := a.Row(i)
	for k, j := range cols {
		if int(j) != i {
			sum += vals[k]
		}
	}
	return sum
}

// Bandwidth returns the greatest distance of an entry from the diagonal.
func (a *Matrix) Bandwidth() (width int) {
	for i := range a.Len() {
		if cols := a.Successors(i); len(cols) > 0 {
			width = max(width, i-int(cols[0]), int(cols[len(cols)-1])-i)
		}
	}
	return width
}

// Collect builds an n by n matrix from entries in any order, adding those that
// coincide and dropping zeros. It calls entries twice.
func Collect(n int, entries func(add func(i, j int, v float64))) *Matrix {
	a := bucket(n, entries)
	type entry struct {
		col int32
		val float64
	}
	var row []entry
	kept := int32(0)
	for i := range n {
		cols, vals := a.Row(i)
		row = row[:0]
		for k, j := range cols {
			row = append(row, entry{j, vals[k]})
		}
		if !slices.IsSorted(cols) {
			slices.SortStableFunc(row, func(x, y entry) int { return cmp.Compare(x.col, y.col) })
		}
		a.Start[i] = kept
		for _, e := range row {
			if kept > a.Start[i] && a.Col[kept-1] == e.col {
				a.Val[kept-1] += e.val
			} else if e.val != 0 {
				a.Col[kept], a.Val[kept] = e.col, e.val
				kept++
			}
		}
	}
	a.Start[n], a.Col, a.Val = kept, a.Col[:kept], a.Val[:kept]
	return a
}

// bucket sorts entries by row alone.
func bucket(n int, entries func(add func(i, j int, v float64))) *Matrix {
	next := make([]int32, n+2)
	entries(func(i, _ int, _ float64) { next[i+2]++ })
	for i := range n {
		next[i+2] += next[i+1]
	}
	a := &Matrix{next[:n+1], make([]int32, next[n+1]), make([]float64, next[n+1])}
	entries(func(i, j int, v float64) {
		k := next[i+1]
		a.Col[k], a.Val[k], next[i+1] = int32(j), v, k+1
	})
	return a
}

// Each calls visit for every entry, row by row.
func (a *Matrix) Each(visit func(i, j int, v float64)) {
	for i := range a.Len() {
		cols, vals := a.Row(i)
		for k, j := range cols {
			visit(i, int(j), vals[k])
		}
	}
}

// Transpose returns the transpose of a.
func (a *Matrix) Transpose() *Matrix {
	return bucket(a.Len(), func(add func(int, int, float64)) {
		a.Each(func(i, j int, v float64) { add(j, i, v) })
	})
}

// Restrict returns the rows and columns of the given ascending states, and what
// each of those rows loses. place returns the position of a state among them,
// or -1.
func (a *Matrix) Restrict(states []int, place func(state int32) int32) (sub *Matrix, exit []float64) {
	entries := 0
	for _, i := range states {
		entries += len(a.Successors(i))
	}
	sub, exit = New(len(states), entries), make([]float64, len(states))
	for row, i := range states {
		cols, vals := a.Row(i)
		for k, j := range cols {
			if col := place(j); col >= 0 {
				sub.Add(int(col), vals[k])
			} else {
				exit[row] += vals[k]
			}
		}
		sub.EndRow()
	}
	return sub, exit
}
