package solve

import "context"

const (
	leaf  = 4   // the most pivots that arithmetic.substitute takes
	panel = 192 // the most pivots applied in one pass, and so between looks at the context
)

// front is a dense matrix of transition probabilities under the elimination of
// Grassmann, Taksar and Heyman: each pivot is the sum of what leaves a state,
// so nothing is ever subtracted and the diagonal is never read.
//
// Its columns are the states, then perhaps an exit, then rewards per step.
// Eliminating state k leaves the pivot on the diagonal; right of it the law of
// the next later state and the rewards until then; and below it the
// probabilities of entering k.
type front[T any] struct {
	arithmetic[T]
	block[T]
	states int
	summed int // the states and the exit
	width  int
}

// eliminate eliminates the first pivots states.
func (f *front[T]) eliminate(ctx context.Context, pivots int) error {
	for lo := 0; lo < pivots; lo += panel {
		if f.states > panel && ctx.Err() != nil {
			return ctx.Err()
		}
		hi := min(lo+panel, pivots)
		f.factorRows(lo, hi)
		f.apply(hi, f.states, lo, hi)
	}
	return nil
}

// factorRows eliminates states lo to hi within their own rows.
func (f *front[T]) factorRows(lo, hi int) {
	if hi-lo == 1 {
		row := f.row(lo, lo, f.width)
		row[0] = f.normalise(row[1:], f.summed-hi)
		return
	}
	mid := split(lo, hi)
	f.factorRows(lo, mid)
	f.apply(mid, hi, lo, mid)
	f.factorRows(mid, hi)
}

// apply eliminates the factored states lo to hi from rows top to bottom.
func (f *front[T]) apply(top, bottom, lo, hi int) {
	if top < bottom {
		f.enter(top, bottom, lo, hi)
		f.update(top, bottom, lo, hi, f.width)
	}
}

// enter does the part of apply that lies in columns lo to hi.
func (f *front[T]) enter(top, bottom, lo, hi int) {
	switch {
	case hi-lo > leaf:
		mid := split(lo, hi)
		f.enter(top, bottom, lo, mid)
		f.update(top, bottom, lo, mid, hi)
		f.enter(top, bottom, mid, hi)
	case hi-lo > 1:
		f.substitute(f.at(top, lo), f.at(lo, lo), bottom-top, hi-lo)
	}
}

// update adds the paths through states lo to hi to columns hi to end.
func (f *front[T]) update(top, bottom, lo, hi, end int) {
	f.mulAdd(f.at(top, hi), f.at(top, lo), f.at(lo, hi), bottom-top, end-hi, hi-lo)
}

// split halves a range, on the edge of a vector tile where it can.
func split(lo, hi int) int {
	switch n := hi - lo; {
	case n > 8:
		return lo + (n/2+7)&^7
	case n > leaf:
		return lo + leaf
	default:
		return lo + n/2
	}
}

// backSubstitute replaces the n by width block x by (I - u)⁻¹ x, reading only
// what lies above the diagonal of u.
func backSubstitute[T any](ar arithmetic[T], x, u block[T], n, width int) {
	if n > 1 {
		mid := n / 2
		backSubstitute(ar, x.at(mid, 0), u.at(mid, mid), n-mid, width)
		ar.mulAdd(x, u.at(0, mid), x.at(mid, 0), mid, width, n-mid)
		backSubstitute(ar, x, u, mid, width)
	}
}
