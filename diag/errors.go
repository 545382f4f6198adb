package diag

import (
	"errors"
	"fmt"
)

// The errors of this package wrap one of these.
var (
	// ErrInvalid marks draws or settings that make no sense.
	ErrInvalid = errors.New("invalid input")
	// ErrConstant marks a question about the shape or the time scale of draws
	// that do not vary.
	ErrConstant = errors.New("no variance")
	// ErrTooShort comes with an autocorrelation time that may be far too low,
	// because the chains are under 50 times as long.
	ErrTooShort = errors.New("chains too short")
	// ErrUnreliable comes with a LOO estimate in which some points have so much
	// influence that importance sampling cannot leave them out.
	ErrUnreliable = errors.New("unreliable estimate")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("diag: %w: %w", ErrInvalid, fmt.Errorf(format, args...))
}
