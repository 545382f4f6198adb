// Package text lays out the lists and tables of messages and summaries.
package text

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// List joins items as in a sentence, and only counts those past the first few.
func List(items []string) string {
	const shown = 10
	switch n := len(items); {
	case n > shown+1:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), n-shown)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// Align pads the first column on the right and the others on the left, and joins
// each row's cells. Rows must be equally long. Control characters, which would
// break the table, become spaces.
func Align(grid [][]string, separator string) []string {
	widths := make([]int, len(grid[0]))
	for _, row := range grid {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	widths[0] = -widths[0]
	lines, cells := make([]string, len(grid)), make([]string, len(widths))
	for i, row := range grid {
		for j, cell := range row {
			cells[j] = fmt.Sprintf("%*s", widths[j], OneLine(cell))
		}
		lines[i] = strings.Join(cells, separator)
	}
	return lines
}

// OneLine replaces control characters by spaces.
func OneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// A Number marshals as null where JSON has no spelling for it.
type Number float64

// MarshalJSON writes NaN and infinities as null.
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
