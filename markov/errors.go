package markov

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/ergodic/ergodic/internal/text"
	"github.com/ergodic/ergodic/markov/internal/solve"
)

var (
	// ErrInvalid marks a bad matrix, state, law or setting.
	ErrInvalid = errors.New("markov: invalid input")
	// ErrReducible means that the answer needs states to communicate that do not.
	ErrReducible = errors.New("markov: the chain is reducible")
	// ErrPeriodic means that a limit does not exist because the chain cycles.
	ErrPeriodic = errors.New("markov: the chain is periodic")
	// ErrNotReversible means that detailed balance fails.
	ErrNotReversible = errors.New("markov: no detailed balance")
	// ErrNotConverged means that an iteration or simulation cannot vouch for its result.
	ErrNotConverged = errors.New("markov: not converged")
	// ErrPanic means that a chain panicked or ended its goroutine under [Paths].
	ErrPanic = errors.New("markov: a chain did not return")
	// ErrTooLarge means that a job is past a limit of size.
	ErrTooLarge = errors.New("markov: too large")
)

// Limits of size.
const (
	// MaxStates is the most states of a Matrix.
	MaxStates = 50_000_000
	// MaxEntries is the most positive entries of a Matrix.
	MaxEntries = 500_000_000
	// MaxResult is the most values in one result, such as a path or a dense matrix.
	MaxResult = 250_000_000
	// MaxDenseStates is the most states for the methods that work on all pairs
	// of states, and so take cubic time.
	MaxDenseStates = 5000
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func checkSize(n int) error {
	switch {
	case n < 1:
		return invalid("%d states; a chain needs at least one", n)
	case n > MaxStates:
		return fmt.Errorf("%w: %d states; the limit is %d", ErrTooLarge, n, MaxStates)
	}
	return nil
}

func checkEntries(entries int) error {
	if entries > MaxEntries {
		return fmt.Errorf("%w: %d entries; the limit is %d", ErrTooLarge, entries, MaxEntries)
	}
	return nil
}

func checkResult(rows, cols int, remedy string) error {
	if size := float64(rows) * float64(cols); size > MaxResult {
		return fmt.Errorf("%w: the result would hold %.3g values and the limit is %d; %s", ErrTooLarge, size, MaxResult, remedy)
	}
	return nil
}

// checkSteps vets the length of count results that hold a value for each step from 0.
func checkSteps(steps, count int, remedy string) error {
	if steps < 0 {
		return invalid("%d steps; the number must not be negative", steps)
	}
	return checkResult(min(steps, math.MaxInt-1)+1, count, remedy)
}

func (m *Matrix) checkDense(remedy string) error {
	if m.Len() > MaxDenseStates {
		return fmt.Errorf("%w: %d states, and the limit for work on all pairs is %d; %s", ErrTooLarge, m.Len(), MaxDenseStates, remedy)
	}
	return nil
}

func (m *Matrix) checkStates(states ...int) error {
	for _, i := range states {
		switch {
		case i == -1 && m.labels == nil:
			return invalid("there is no state -1, which Index gives for an unknown label; this chain has no labels, so use the numbers 0 to %d or WithLabels", m.Len()-1)
		case i == -1:
			return invalid("there is no state -1, which Index gives for an unknown label; the labels are %s", text.List(m.labels))
		case i < 0 || i >= m.Len():
			return invalid("there is no state %d; states run from 0 to %d", i, m.Len()-1)
		}
	}
	return nil
}

func (m *Matrix) checkTargets(targets []int) error {
	if len(targets) == 0 {
		return invalid("no target state; give at least one")
	}
	return m.checkStates(targets...)
}

// isNil reports whether x is nil or holds a nil pointer.
func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// isWeight reports whether v is finite and not negative.
func isWeight(v float64) bool { return v >= 0 && v <= math.MaxFloat64 }

// checkWeights vets one weight per state.
func (m *Matrix) checkWeights(what string, weights []float64) error {
	if len(weights) != m.Len() {
		return invalid("the %s has %d values for %d states", what, len(weights), m.Len())
	}
	positive := false
	for i, w := range weights {
		if !isWeight(w) {
			return invalid("the %s is %g at state %s; it must be finite and not negative", what, w, m.Label(i))
		}
		positive = positive || w > 0
	}
	if !positive {
		return invalid("the %s is zero at every state", what)
	}
	return nil
}

// list names the first few states for a message.
func list(states []int, label func(int) string) string {
	const most = 8
	var names []string
	for _, i := range states[:min(most, len(states))] {
		names = append(names, label(i))
	}
	if len(states) > most {
		names = append(names, fmt.Sprintf("and %d more", len(states)-most))
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// explain puts a solver's failure on some states in the user's terms.
func (m *Matrix) explain(err error, states []int, method Method) error {
	where, remedy := list(states, m.Label), "leave the Method unset"
	switch {
	case errors.Is(err, solve.ErrFill):
		return fmt.Errorf("%w: on states %s, %v; %s", ErrTooLarge, where, err, remedy)
	case errors.Is(err, solve.ErrSlow):
		if method == Automatic {
			remedy = "nor is there room for elimination, so merge states or solve the parts on their own"
		}
		return fmt.Errorf("%w: on states %s, %v; %s", ErrNotConverged, where, err, remedy)
	}
	return stopped(err)
}

// stopped wraps the error of a context.
func stopped(err error) error { return fmt.Errorf("markov: %w", err) }
