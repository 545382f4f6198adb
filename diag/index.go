package diag

import (
	"github.com/ergodic/ergodic/internal/names"
	"github.com/ergodic/ergodic/internal/text"
)

// Index returns the number of the named parameter, or -1 if there is none.
// Given -1, a method returns an error that lists the names, or panics with that
// error if it returns none. For a name that may be wrong, use [Draws.Find].
func (d *Draws) Index(name string) int {
	if i, ok := d.index[name]; ok {
		return i
	}
	return -1
}

// Find is like [Draws.Index], but gives an error for an unknown name.
func (d *Draws) Find(name string) (int, error) {
	if i, ok := d.index[name]; ok {
		return i, nil
	}
	_, err := names.Find(d.Names(), name)
	return -1, invalid("%w", err)
}

// checkIndex refuses a number that no parameter has.
func (d *Draws) checkIndex(i int) error {
	switch {
	case i == -1:
		return invalid("there is no parameter -1, which Index gives for an unknown name; the names are %s", text.List(d.Names()))
	case i < 0 || i >= len(d.params):
		return invalid("there is no parameter %d; they run from 0 to %d", i, len(d.params)-1)
	}
	return nil
}

// mustHave is checkIndex for methods that return no error.
func (d *Draws) mustHave(i int) {
	if err := d.checkIndex(i); err != nil {
		panic(err)
	}
}
