package markov

import (
	"fmt"
	"strings"

	"github.com/ergodic/ergodic/internal/text"
)

// maxPrinted is the most states of a chain that prints as a table.
const maxPrinted = 20

// String returns the probabilities as a table with the states' labels, or for
// more than 20 states only their number.
func (m *Matrix) String() string {
	return m.table(func(i, j int) string { return fmt.Sprintf("%.4g", m.At(i, j)) })
}

// String is like [Matrix.String], with each probability's standard error.
func (e *Estimate) String() string {
	return e.table(func(i, j int) string { return fmt.Sprintf("%.3g ± %.2g", e.At(i, j), e.StdErr(i, j)) })
}

func (m *Matrix) table(cell func(i, j int) string) string {
	n := m.Len()
	if n > maxPrinted {
		return fmt.Sprintf("a chain of %d states", n)
	}
	grid := [][]string{{`from \ to`}}
	for i := range n {
		row := []string{m.Label(i)}
		for j := range n {
			row = append(row, cell(i, j))
		}
		grid[0] = append(grid[0], m.Label(i))
		grid = append(grid, row)
	}
	return strings.Join(text.Align(grid, "  "), "\n")
}
