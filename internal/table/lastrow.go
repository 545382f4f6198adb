package table

import (
	"bytes"
	"slices"
	"strings"
)

// Ending says whether a table's last row is whole. An editor may leave out the
// last line end, but so does a writer that is in the middle of a number.
type Ending int

// The endings, from the best to the worst. All but the first lack a line end.
const (
	Ended    Ending = iota
	Whole           // the last number is as long as all of those above it
	Likely          // as long as some
	Doubtful        // shorter than all
	Cut             // the row lacks cells or digits that every row must have, or ends where a buffer does
)

// A LastRow is the judgement of a table's last row.
type LastRow struct {
	Ending Ending
	Cell   string // the last, if it is Likely or Doubtful
	start  int64
}

const (
	pageSize    = 4096 // buffered and interrupted writes end at a multiple of it
	tailRows    = 200  // that the last is compared with
	uniformRows = 20   // that show a fixed format, if they are alike
)

// LastRow judges the last row by those above it.
func (t *Table) LastRow() (LastRow, error) {
	lines, err := t.tail(0)
	if err != nil || len(lines) == 0 {
		return LastRow{start: t.end}, err
	}
	if open := lines[len(lines)-1]; kindOf(open) != contentLine {
		return LastRow{start: t.end}, nil
	}
	if lines, err = t.tail(tailRows); err != nil {
		return LastRow{}, err
	}
	lines = slices.DeleteFunc(lines, func(l []byte) bool { return kindOf(l) != contentLine })
	if len(lines) == 0 {
		return LastRow{}, t.changed()
	}
	open := lines[len(lines)-1]
	last := LastRow{start: t.end - int64(len(open))}
	last.Ending, last.Cell = t.judge(open, lines[max(0, len(lines)-1-tailRows):len(lines)-1])
	return last, nil
}

// Drop leaves out the last row.
func (t *Table) Drop(last LastRow) {
	if t.end = last.start; t.Empty() && t.Header == nil {
		t.Width = 0
	}
}

// tail returns what follows the last line end, after at least n whole lines if
// there are so many.
func (t *Table) tail(n int) ([][]byte, error) {
	for size := int64(pageSize); !t.Empty(); size *= 8 {
		text := make([]byte, min(size, t.end-t.start))
		if err := t.readAt(text, t.end-int64(len(text))); err != nil {
			return nil, err
		}
		lines := bytes.Split(text, []byte{t.eol})
		if size >= t.end-t.start {
			return lines, nil
		}
		if len(lines) > n+1 {
			return lines[1:], nil
		}
	}
	return nil, nil
}

// judge compares a line that has no line end with the rows above it.
func (t *Table) judge(open []byte, above [][]byte) (Ending, string) {
	cells := split(open, t.sep)
	if len(cells) < t.Width || len(cells) == 0 || bytes.IndexByte(open, 0) >= 0 {
		return Cut, ""
	}
	cell := cells[len(cells)-1]
	closed := len(cells) > t.Width || !bytes.HasSuffix(open, []byte(cell))
	if closed && (len(above) > 0 || t.Header != nil) {
		return Whole, ""
	}
	var forms []form
	padded := len(above) >= uniformRows // to one width, as Cobaya's rows are
	for _, row := range above {
		if cells := split(row, t.sep); len(cells) == t.Width && t.Width > 0 {
			forms = append(forms, formOf(cells[t.Width-1]))
		}
		padded = padded && len(row) == len(above[0]) && bytes.Contains(row, []byte("  "))
	}
	if padded && len(open) < len(bytes.TrimRight(above[0], " \t\r")) {
		return Cut, ""
	}
	own, covered := formOf(cell), 0
	mixed := slices.ContainsFunc(forms, func(f form) bool { return f.exponent > 0 })
	for _, f := range forms {
		if own.covers(f, mixed) {
			covered++
		}
	}
	fixed := len(forms) >= uniformRows && forms[0].point &&
		!slices.ContainsFunc(forms, func(f form) bool { return f.digits != forms[0].digits || f.exponent != forms[0].exponent })
	switch {
	case !isValue(cell) && isValue(cell+"0"):
		return Cut, ""
	case !isValue(cell): // text, or a mistake that reading reports
		return Whole, ""
	case padded || fixed && covered > 0:
		return Whole, ""
	case fixed || t.end%pageSize == 0:
		return Cut, ""
	case covered == 0:
		return Doubtful, cell
	case covered < len(forms):
		return Likely, cell
	}
	return Whole, ""
}

// A form is how a number is written.
type form struct {
	point    bool
	fraction bool // it starts with 0, so that no exponent is to come
	digits   int  // after the point, or all if there is none
	exponent int  // digits
}

func formOf(cell string) (f form) {
	mantissa := strings.TrimLeft(cell, "+-")
	if i := strings.IndexAny(mantissa, "eEdD+-"); i > 0 {
		mantissa, f.exponent = mantissa[:i], len(strings.TrimLeft(mantissa[i:], "eEdD+-"))
	}
	i := strings.IndexAny(mantissa, ".,")
	f.point, f.fraction, f.digits = i >= 0, strings.HasPrefix(mantissa, "0"), len(mantissa)-i-1
	return f
}

// covers reports whether f is written as fully as g, in a column that is mixed
// if any of its numbers has an exponent.
func (f form) covers(g form, mixed bool) bool {
	switch {
	case f.exponent > 0:
		return f.exponent >= 2 || g.exponent == 1
	case g.exponent > 0 || mixed && g.fraction && !f.fraction:
		return false
	}
	return f.point && !g.point && f.digits > 0 || f.point == g.point && f.digits >= g.digits
}
