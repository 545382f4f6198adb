package table

import (
	"bytes"
	"fmt"
)

// parse converts the given columns of the surveyed blocks.
func (t *Table) parse(blocks []block, rows int, which []int) ([][]float64, error) {
	// A row has at least a byte for each cell. If the text is too short for
	// that, the bad row is sought without allocating for rows that cannot exist.
	plausible := int64(rows)*int64(t.Width-1) <= t.end-t.start
	byColumn := make([][]float64, t.Width)
	cols := make([][]float64, len(which))
	for k, i := range which {
		if cols[k] = byColumn[i]; cols[k] == nil && plausible {
			cols[k] = make([]float64, rows)
			byColumn[i] = cols[k]
		}
	}
	err := t.eachBlock(blocks, func(b *block, text []byte) {
		row, end := b.firstRow, b.firstRow+b.rows
		for number := b.firstLine; len(text) > 0 && b.err == nil; number++ {
			if row < end {
				if n := t.plainRow(text, byColumn, row); n > 0 {
					text = text[n:]
					row++
					continue
				}
			}
			var line []byte
			if line, text = t.cutLine(text); kindOf(line) == contentLine {
				if row < end {
					b.err = t.anyRow(line, number, byColumn, row, &b.marks)
				}
				row++
			}
		}
		if b.err == nil && row != end {
			b.err = t.changed()
		}
	})
	if err != nil {
		return nil, err
	}
	if !plausible {
		return nil, Errorf(t.Name, t.HeaderLine, "the rows have fewer than the %d cells that this line has", t.Width)
	}
	var marks decimalMarks
	for i := range blocks {
		marks.merge(blocks[i].marks)
	}
	return cols, marks.check(t)
}

// plainRow is the fast path, for a row of nothing but plain numbers between
// blanks or commas. It returns the length of the row with its line end, or 0 if
// text starts with any other line.
func (t *Table) plainRow(text []byte, cols [][]float64, row int) int {
	sep := t.sep
	if sep != blanks && sep != ',' || t.eol != '\n' || t.text != nil {
		return 0
	}
	i := 0
	for c, col := range cols {
		if c > 0 {
			if i == len(text) || text[i] != sep && (sep != blanks || text[i] != '\t') {
				return 0
			}
			i++
		}
		for i < len(text) && (text[i] == ' ' || text[i] == '\t') {
			i++
		}
		var v float64
		if v, i = scanFloat(text, i); i < 0 {
			return 0
		}
		if col != nil {
			col[row] = v
		}
	}
	for ; i < len(text) && isBlank(text[i]); i++ {
		if text[i] == '\n' {
			return i + 1
		}
	}
	return 0
}

// anyRow converts a row in any of the accepted forms, or says what is wrong.
func (t *Table) anyRow(line []byte, number int, cols [][]float64, row int, marks *decimalMarks) error {
	var (
		bad           error
		cells, filled int
	)
	whole := line
	for more := true; more; cells++ {
		var cell []byte
		cell, line, more = nextCell(line, t.sep)
		if t.sep == blanks && len(cell) == 0 && !more || t.sep == blanks && cells >= len(cols) && len(cell) > 0 && cell[0] == '#' {
			break
		}
		if len(cell) > 0 {
			filled = cells + 1
		}
		switch {
		case cells >= len(cols) || bad != nil:
		case cols[cells] != nil:
			var cause string
			if cols[cells][row], cause = t.number(cell, number, marks); cause != "" {
				bad = Errorf(t.Name, number, "%s: %s", t.columnName(cells), cause)
			}
		case cells == 0 && isSummary(cell):
			bad = Errorf(t.Name, number, "the row %q seems to sum up the others; delete it, or rename it if it is data", cell)
		case t.text != nil && t.text[cells] && len(cell) > 0 && isNumber(cell):
			bad = Errorf(t.Name, t.startLine, "%s has no number here, but has one on line %d; mend it, or delete the column", t.columnName(cells), number)
		}
	}
	if cells >= len(cols) && filled <= len(cols) {
		return bad
	}
	model, hint := fmt.Sprintf("line %d has", t.startLine), ""
	if t.Header != nil {
		model = fmt.Sprintf("the header on line %d has", t.HeaderLine)
	}
	if bytes.Count(whole, []byte(`"`))%2 == 1 {
		hint = "; a quote is left open, and a cell may not hold a line break"
	} else if filled > len(cols) && t.sep == ',' {
		hint = "; a comma may not be a decimal mark or group thousands here"
	}
	return Errorf(t.Name, number, "%d cells, but %s %d%s", filled, model, len(cols), hint)
}

func (t *Table) columnName(i int) string {
	if t.Header != nil && t.Header[i] != "" {
		return fmt.Sprintf("column %q", t.Header[i])
	}
	return fmt.Sprintf("column %d", i+1)
}
