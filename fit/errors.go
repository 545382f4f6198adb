package fit

import (
	"errors"
	"fmt"
)

// The errors of this package wrap one of these.
var (
	// ErrModel marks a mistake in a model's declaration or in the arguments of a call.
	ErrModel = errors.New("fit: bad model")
	// ErrData marks data that cannot be fitted.
	ErrData = errors.New("fit: bad data")
	// ErrFunc marks a user's func that panicked or gave two values for one point.
	ErrFunc = errors.New("fit: bad func")
	// ErrNoMinimum marks a search that did not end in a minimum.
	ErrNoMinimum = errors.New("fit: no minimum found")
	// ErrDegenerate marks a minimum at which the data leave a parameter, or a
	// combination of parameters, undetermined.
	ErrDegenerate = errors.New("fit: parameters not determined")
	// ErrImproperPrior marks a prior that cannot be normalised or drawn from.
	ErrImproperPrior = errors.New("fit: improper prior")
)

// errorf returns an error that wraps kind and whatever the format wraps.
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %w", kind, fmt.Errorf(format, args...))
}
