package table

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"
)

// maxPreamble is the number of lines of text, comments aside, after which the
// search for the first row gives up.
const maxPreamble = 1000

// A line is one of the first lines of a file.
type line struct {
	text    []byte
	number  int
	offset  int64
	sep     byte
	cells   []string
	comment bool
}

func (l *line) resplit(sep byte) { l.sep, l.cells = sep, split(l.text, sep) }

// findLayout finds the header, the separator and the first row. The rows start
// right below the header, or below one row of units, so that a damaged row is
// reported and never passed over as a title.
func (t *Table) findLayout(names []string) error {
	above, row, err := t.readPreamble(names)
	if err != nil {
		return err
	}
	h, err := t.chooseHeader(above, row, names)
	if err != nil {
		return err
	}
	first := row
	if h < 0 {
		if row == nil {
			t.start = t.end
			return nil
		}
		t.sep = rowSeparator(nil, row)
	} else {
		header := above[h]
		t.sep = rowSeparator(header, row)
		header.resplit(t.sep)
		t.Header, t.HeaderLine, t.Commented, t.Width = header.cells, header.number, header.comment, len(header.cells)
		below := above[h+1:]
		if len(below) > 0 && row != nil && isUnits(split(below[0].text, t.sep), split(row.text, t.sep)) {
			below = below[1:]
		}
		if len(below) > 0 {
			first = below[0]
		}
	}
	if first == nil {
		t.start = t.end
		return nil
	}
	t.start, t.startLine, t.first = first.offset, first.number, split(first.text, t.sep)
	if t.Header == nil {
		t.Width = len(t.first)
	}
	return nil
}

// readPreamble returns the first row of numbers and the lines of text above
// it. If there are only comments, the last of them stands for that text.
func (t *Table) readPreamble(names []string) (above []*line, row *line, err error) {
	r := bufio.NewReader(io.NewSectionReader(t.src, 0, t.end))
	head, _ := r.Peek(r.Size()) // a failure recurs at the first read
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, nil, Errorf(t.Name, 0, "is not a text file in UTF-8; save it as CSV or plain text")
	}
	if i := bytes.IndexByte(head, '\r'); i >= 0 && i < len(head)-1 && bytes.IndexByte(head, '\n') < 0 {
		t.eol = '\r'
	}
	var (
		offset      int64
		declared    byte // by Excel's line "sep=;"
		header      *line
		lastComment *line
	)
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		n, _ := r.Discard(len("\ufeff"))
		offset = int64(n)
	}
	for number := 1; offset < t.end && row == nil; number++ {
		text, err := r.ReadBytes(t.eol)
		if err != nil && (err != io.EOF || len(text) == 0) {
			return nil, nil, err
		}
		l := &line{text: bytes.TrimRight(text, "\r\n"), number: number, offset: offset}
		offset += int64(len(text))
		switch kind := kindOf(l.text); {
		case kind == emptyLine:
		case kind == commentLine:
			l.text, l.comment = bytes.TrimSpace(bytes.TrimLeft(l.text, " \t#")), true
			t.Comments, lastComment = append(t.Comments, string(l.text)), l
		case len(l.text) == 5 && bytes.EqualFold(l.text[:4], []byte("sep=")):
			declared = l.text[4]
		case len(above) == maxPreamble:
			return nil, nil, Errorf(t.Name, above[0].number, "no row of numbers in the %d lines from here, which start with %.60q", maxPreamble, above[0].text)
		default:
			if declared != 0 {
				l.resplit(declared)
			} else {
				l.resplit(guessSeparator(l.text))
			}
			if score(l, names) > 0 {
				header = l
			}
			if header != l && (isRow(l, header, names) || header == nil && len(above) > 0 && continues(above[len(above)-1], l)) {
				row = l
			} else {
				above = append(above, l)
			}
		}
	}
	if above == nil && lastComment != nil {
		lastComment.resplit(guessSeparator(lastComment.text))
		above = []*line{lastComment}
	}
	return above, row, nil
}

// score counts the names that a line has.
func score(l *line, names []string) int {
	n := 0
	for _, name := range names {
		if matches(l.cells, name) != nil || strings.EqualFold(string(bytes.TrimSpace(l.text)), name) {
			n++
		}
	}
	return n
}

// isValue reports whether a cell is a number or stands for one.
func isValue(cell string) bool {
	_, ok := ParseFloat(strings.Replace(cell, ",", ".", 1))
	return ok || isMissing(cell)
}

// isRow reports whether a line is mostly numbers, or has one below a wanted
// name in the header.
func isRow(l, header *line, names []string) bool {
	if header != nil {
		cells := split(l.text, header.sep)
		for _, name := range names {
			for _, i := range matches(header.cells, name) {
				if i < len(cells) && isValue(cells[i]) {
					return true
				}
			}
		}
	}
	balance := 0
	for _, cell := range l.cells {
		if isValue(cell) || allValues(cell) {
			balance++
		} else if cell != "" {
			balance--
		}
	}
	return balance > 0
}

// continues reports whether l is a row of numbers and text below a header.
func continues(header, l *line) bool {
	return l.sep != blanks && l.sep == header.sep && len(l.cells) == len(header.cells) &&
		slices.ContainsFunc(l.cells, isValue) && !slices.ContainsFunc(header.cells, isValue)
}

func allValues(s string) bool {
	words := strings.Fields(s)
	return len(words) > 0 && !slices.ContainsFunc(words, func(w string) bool { return !isValue(w) })
}

// looksNumeric reports whether a cell may be a mistyped number.
func looksNumeric(cell string) bool {
	return slices.ContainsFunc(strings.Fields(cell), func(word string) bool {
		word = strings.TrimLeft(word, "(+-−.~≈<>$€£'")
		return isMissing(word) || strings.IndexFunc(word, unicode.IsDigit) == 0 && !strings.HasPrefix(word, "1/")
	})
}

// isUnits reports whether cells are the units of the numbers in row.
func isUnits(cells, row []string) bool {
	if slices.ContainsFunc(cells, looksNumeric) {
		return false
	}
	for i := range min(len(cells), len(row)) {
		if cells[i] != "" && isValue(row[i]) {
			return true
		}
	}
	return false
}

// chooseHeader returns the index of the header among the lines above the first
// row, or -1.
func (t *Table) chooseHeader(above []*line, row *line, names []string) (int, error) {
	best, bestScore := -1, 1
	for i, l := range above {
		if s := score(l, names); s >= bestScore {
			best, bestScore = i, s
		}
	}
	if best >= 0 || len(above) == 0 {
		return best, nil
	}
	last := len(above) - 1
	if row == nil {
		if above[0].comment {
			return -1, nil
		}
		return 0, nil
	}
	fits := func(l *line) bool {
		sep := rowSeparator(l, row)
		return len(split(l.text, sep)) == len(split(row.text, sep))
	}
	switch l := above[last]; {
	case l.comment && (!fits(l) || slices.ContainsFunc(l.cells, isValue)):
		return -1, nil
	case l.comment:
		return last, nil
	case slices.ContainsFunc(l.cells, isValue) || len(row.cells) == 1 && looksNumeric(string(l.text)):
		return 0, Errorf(t.Name, l.number, "%.60q is neither a header nor a row of numbers; mend it, or start it with # if it is a title", l.text)
	case last == 0 || !fits(above[last-1]):
		return last, nil
	case !fits(l) || slices.ContainsFunc(l.cells, func(c string) bool { return c == "-" || strings.IndexAny(c, "([") == 0 || looksNumeric(c) }):
		return last - 1, nil
	case len(row.cells) > 1 && l.sep != blanks:
		return 0, Errorf(t.Name, l.number, "this line and line %d could both be the header; delete one or start it with #", above[last-1].number)
	}
	return last, nil
}

// rowSeparator returns the separator of a table from its header and its first
// row, of which one may be nil.
func rowSeparator(header, row *line) byte {
	if row == nil {
		return header.sep
	}
	words := len(split(row.text, blanks))
	if header == nil || header.comment && header.sep != row.sep {
		if row.sep == '\t' && !bytes.ContainsAny(row.text, `,"`) && !slices.Contains(row.cells, "") {
			return blanks
		}
		return row.sep
	}
	switch {
	case header.sep == blanks && words == 1 && len(header.cells) > 1 && row.sep == blanks:
		return '\t' // one column whose name has spaces
	case header.sep == blanks && len(header.cells) > 1 && row.sep != '\t':
		return row.sep
	case header.sep == blanks && row.sep == ',' && !bytes.Contains(row.text, []byte(".")):
		return '\t' // one column with decimal commas
	case header.sep == blanks && row.sep != '\t':
		return row.sep
	case header.sep == '\t' && len(row.cells) != len(header.cells) && words == len(split(header.text, blanks)):
		return blanks // columns aligned with a mix of tabs and spaces
	}
	return header.sep
}
