package chainio

import (
	"fmt"

	"github.com/ergodic/ergodic/internal/table"
)

// ErrFormat is wrapped by every error about what a file holds. The message
// gives the file, the line and the cause.
var ErrFormat = table.ErrFormat

// ReadValues reads measurements from a text file that has them on one line or
// one to a line, with or without a header. It refuses a table of several
// columns, and any value that is not a finite number.
func ReadValues(path string) ([]float64, error) {
	t, err := table.Load(path, table.Options{Finite: true})
	if err != nil {
		return nil, prefixed(err)
	}
	values, err := t.List()
	if err != nil {
		return nil, prefixed(err)
	}
	return values, nil
}

// ReadColumns reads the named columns of a text table of measurements, and
// returns one slice for each name. Cells are separated by commas, semicolons,
// tabs or spaces; the other columns may hold text; titles, # comments and empty
// rows are skipped. Letter case in names counts only where it tells two columns
// apart. It refuses any value that is not a finite number.
func ReadColumns(path string, names ...string) ([][]float64, error) {
	columns, err := readColumns(path, names)
	if err != nil {
		return nil, prefixed(err)
	}
	return columns, nil
}

func readColumns(path string, names []string) ([][]float64, error) {
	if len(names) == 0 {
		return nil, table.Errorf(path, 0, "no column was asked for; name at least one")
	}
	t, err := table.Load(path, table.Options{Names: names, Finite: true})
	if err != nil {
		return nil, err
	}
	if t.Empty() {
		return nil, table.Errorf(path, 0, "holds no rows of numbers")
	}
	which := make([]int, len(names))
	for k, name := range names {
		if which[k], err = t.Index(name); err != nil {
			return nil, err
		}
	}
	return t.Columns(which)
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("chainio: %w", err)
}
