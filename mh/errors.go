package mh

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ergodic/ergodic/internal/caught"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// The errors of this package wrap one of these, for [errors.Is].
var (
	// ErrNotConverged means that the draws, which Sample returns along with
	// it, do not yet describe the target. [Result.Verdict] has the details.
	ErrNotConverged = errors.New("mh: not converged")
	// ErrConfig means that a setting or a declaration of the target is invalid.
	ErrConfig = errors.New("mh: bad settings")
	// ErrTooLarge means that the run would pass a limit of size.
	ErrTooLarge = errors.New("mh: run too large")
	// ErrNoStart means that no point with a finite density was given or found.
	ErrNoStart = errors.New("mh: no finite start")
	// ErrImproper means that the density has no finite integral.
	ErrImproper = errors.New("mh: improper posterior")
	// ErrDensity means that the target gave +Inf, NaN next to the draws, or
	// different values for one point.
	ErrDensity = errors.New("mh: bad density")
	// ErrGradient means that the target's gradient is not that of its density.
	ErrGradient = errors.New("mh: wrong gradient")
	// ErrProposal means that a Proposal gave NaN or an impossible ratio.
	ErrProposal = errors.New("mh: bad proposal")
	// ErrPanic means that a func of the user panicked or ended its goroutine.
	ErrPanic = errors.New("mh: a user's func did not return")
	// ErrCheckpoint means that the checkpoint is damaged, in use, of another run
	// or of a newer format, or that it cannot be written.
	ErrCheckpoint = checkpoint.ErrRefused
)

// PointError is an error that arose at a point, for [errors.As].
type PointError struct {
	Names []string
	Point []float64
	Err   error
}

// Error gives the cause and the point.
func (e *PointError) Error() string {
	const shown = 12
	var b strings.Builder
	for i, v := range e.Point[:min(len(e.Point), shown)] {
		fmt.Fprintf(&b, ", %s = %g", e.Names[i], v)
	}
	if len(e.Point) > shown {
		fmt.Fprintf(&b, " and %d more", len(e.Point)-shown)
	}
	cause, detail, _ := strings.Cut(e.Err.Error(), "\n")
	return strings.TrimSpace(fmt.Sprintf("%s (at %s)\n%s", cause, strings.TrimPrefix(b.String(), ", "), detail))
}

// Unwrap returns the cause.
func (e *PointError) Unwrap() error { return e.Err }

// errorf returns an error that wraps kind and reads "kind: message".
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %w", kind, fmt.Errorf(format, args...))
}

// An aborted carries an error from deep inside a step to the function that
// guards it, which spares every evaluation an error check.
type aborted struct{ err error }

func abort(err error) { panic(aborted{err}) }

// errorOf turns what recover returned, after a func failed to return, into an error.
func errorOf(recovered any) error {
	if v, ok := recovered.(aborted); ok {
		return v.err
	}
	return errorf(ErrPanic, "%w", caught.Panic(recovered))
}

// guard runs f and stores in *err why it did not return, if it did not.
func guard(err *error, f func()) {
	returned := false
	defer func() {
		if !returned {
			*err = errorOf(recover())
		}
	}()
	f()
	returned = true
}
