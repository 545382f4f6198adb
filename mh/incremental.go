package mh

import (
	"encoding"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// Incremental is a Target that can tell how its log density changes when a few
// parameters do, for less than LogProb costs. [Blocks] and [Slice] use it.
//
// It must be a [Cloner]. Each clone may cache what it likes about its chain's
// point. Every Change is followed by Keep or Undo before any other call. LogProb
// is still called now and then, at any point, and must leave the cache alone:
// the changes are checked against it, and a difference beyond rounding ends the
// run with [ErrIncrement].
//
// A resumed run calls Reset. To have it go on with the very same rounding,
// implement [encoding.BinaryMarshaler] and [encoding.BinaryUnmarshaler].
type Incremental interface {
	Target
	// Reset builds the cache for the point x, whose density is not zero.
	Reset(x []float64)
	// Change returns LogProb(to) - LogProb(from). from is the chain's point,
	// and to differs from it at most in params. It must not write to its
	// arguments or keep them.
	Change(params []int, from, to []float64) float64
	// Keep says that the chain has moved by the last Change.
	Keep()
	// Undo says that it has not.
	Undo()
}

// ErrIncrement means that the changes that an [Incremental] target gave are
// not those of its LogProb.
var ErrIncrement = errors.New("mh: wrong increment")

// An auditor keeps an Incremental target in step with a chain, and checks it.
type auditor struct {
	eval   *evaluator
	target Incremental
	open   bool  // a Change awaits its Keep or Undo
	params []int // of that Change
	to     []float64
	accounts
	_ cacheline.Pad
}

type accounts struct {
	From              []float64 // the point that the target has cached; empty if none
	Changes           int
	NextTest, NextSum int     // the counts of changes at which checks are due
	Largest           float64 // the greatest magnitude of the log density since the last Reset
}

func newAuditor(e *evaluator, t Incremental) *auditor {
	dim := e.model.space.Dim()
	return &auditor{eval: e, target: t, to: cacheline.Floats(dim), accounts: accounts{From: cacheline.Floats(dim)[:0]}}
}

func (au *auditor) persist(a *archive.Archive) {
	if a.Visit(&au.accounts); a.Loading() {
		if copy(au.to, au.From); !is[encoding.BinaryMarshaler](au.target) {
			au.forget()
		}
	}
}

// forget says that the chain has moved without the target being told.
func (au *auditor) forget() {
	au.undo()
	au.From = au.From[:0]
}

// undo closes the open Change, if there is an auditor and it has one.
func (au *auditor) undo() {
	if au != nil && au.open {
		au.open = false
		au.target.Undo()
		for _, i := range au.params {
			au.to[i] = au.From[i]
		}
	}
}

// logProbWith is that of w, the chain's own walker.
func (au *auditor) logProbWith(w *walker, params []int, values []float64) float64 {
	e := au.eval
	if au.undo(); len(au.From) == 0 {
		au.From, au.Largest = append(au.From, w.x...), math.Abs(w.logp)
		copy(au.to, w.x)
		au.target.Reset(e.argument(w.x))
	}
	for j, i := range params {
		au.to[i] = values[j]
	}
	tested := au.Changes >= au.NextTest
	var before, after float64
	if tested {
		before, after, au.NextTest = e.raw(au.From), e.raw(au.to), au.nextCheck()
	}
	au.params = append(au.params[:0], params...)
	au.Changes++
	e.calls++
	e.calling = au.to
	change := au.target.Change(au.params, au.From, au.to)
	e.calling, au.open = nil, true
	if tested {
		au.checkChange(change, before, after)
	}
	return e.screen(au.to, w.logp+change)
}

// keep tells the target of a move, which is mostly the one last evaluated.
func (au *auditor) keep(w *walker, params []int, values []float64, logp float64) {
	same := au.open && slices.Equal(params, au.params)
	for j := 0; same && j < len(params); j++ {
		same = au.to[params[j]] == values[j]
	}
	if !same {
		au.logProbWith(w, params, values)
	}
	au.open = false
	au.target.Keep()
	for _, i := range params {
		au.From[i] = au.to[i]
	}
	au.Largest = max(au.Largest, math.Abs(logp))
}

// nextCheck spaces the checks ever wider, up to a gap that is long enough to pay
// for a full evaluation.
func (au *auditor) nextCheck() int { return au.Changes + min(1+au.Changes/2, 1000*len(au.to)) }

// settle closes the open Change. When its turn has come it checks the sum of the
// changes and starts afresh, which clears their rounding. So it does once the log
// density has shrunk, since the rounding of its former size would swamp it.
func (au *auditor) settle(w *walker) {
	if au.undo(); len(au.From) == 0 || au.Changes < au.NextSum && au.Largest < 1e3*(1e3+math.Abs(w.logp)) {
		return
	}
	logp := au.eval.raw(w.x)
	au.checkSum(w.x, w.logp, logp)
	au.NextSum = max(au.nextCheck(), au.Changes+len(w.x))
	w.moveTo(w.x, logp)
}

// slack is the difference that rounding can explain in a log density of the given size.
func slack(size float64) float64 { return 1e-4 + 1e-9*size }

func (au *auditor) checkSum(x []float64, sum, logp float64) {
	if !(math.Abs(sum-logp) <= slack(max(au.Largest, math.Abs(sum)))) {
		abort(au.eval.errorAt(x, errorf(ErrIncrement, "the Target's changes add up to the log density %v, but LogProb gives %v; "+
			"Change must count every term that the parameters touch, Keep and Undo must bring all of the cache up to date, "+
			"and clones must not share it", sum, logp)))
	}
}

// checkChange compares one change with the full densities. It sees what the sum
// cannot: a change that is wrongly low, and so is never kept.
func (au *auditor) checkChange(change, before, after float64) {
	const hopeless = -1e3 // no move is accepted at such a loss, so its size is of no account
	want := after - before
	if math.Abs(change-want) <= slack(max(au.Largest, math.Abs(before), math.Abs(after))) && !math.IsInf(want, 0) ||
		!(change > hopeless) && !(want > hopeless) || change == want {
		return
	}
	var names []string
	for _, i := range au.params[:min(len(au.params), 8)] {
		names = append(names, au.eval.model.space.Names()[i])
	}
	abort(au.eval.errorAt(au.to, errorf(ErrIncrement, "Change gave %v for a move of %s, but LogProb changes by %v; "+
		"Change must count every term that they touch, and Keep and Undo must bring all of the cache up to date",
		change, strings.Join(names, ", "), want)))
}
