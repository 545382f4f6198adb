package table

import (
	"bytes"
	"strings"
)

// blanks, as a separator, stands for any run of spaces and tabs.
const blanks = ' '

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// missing lists what people and spreadsheets write in place of a number.
var missing = []string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "NA", "N/A", "null", "None", "missing", "?"}

func isMissing(cell string) bool {
	for _, m := range missing {
		if strings.EqualFold(cell, m) {
			return true
		}
	}
	return cell != "" && strings.Trim(cell, "*") == ""
}

type lineKind int

const (
	emptyLine lineKind = iota // nothing but separators, or a Markdown code fence
	commentLine
	contentLine
)

func kindOf(line []byte) lineKind {
	for i, c := range line {
		switch c {
		case ' ', '\t', '\r', '\n', ',', ';', '"':
		case '#':
			if bytes.ContainsAny(line[:i], `,;"`) {
				return contentLine
			}
			for _, m := range missing {
				if bytes.HasPrefix(line[i:], []byte(m)) {
					return contentLine
				}
			}
			return commentLine
		case '`':
			if bytes.HasPrefix(line, []byte("```")) {
				return emptyLine
			}
			return contentLine
		default:
			return contentLine
		}
	}
	return emptyLine
}

// nextCell cuts the first cell off a line, without its padding and its outer
// quotes. more is false after the last cell.
func nextCell(line []byte, sep byte) (cell, rest []byte, more bool) {
	i := 0
	for i < len(line) && isBlank(line[i]) && (line[i] != sep || sep == blanks) {
		i++
	}
	line = line[i:]
	closing := closingQuote(line)
	end := closing + 1
	for end < len(line) && line[end] != sep && (sep != blanks || !isBlank(line[end])) {
		end++
	}
	cell = bytes.TrimSpace(line[:end])
	if closing > 0 && closing == len(cell)-1 {
		cell = cell[1:closing]
	}
	if end == len(line) {
		return cell, nil, false
	}
	return cell, line[end+1:], true
}

// closingQuote returns the index of the quote that closes the one at the start
// of s, or -1.
func closingQuote(s []byte) int {
	if len(s) == 0 || s[0] != '"' {
		return -1
	}
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			if i+1 == len(s) || s[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// split returns the cells of a line, up to the last that is not empty.
func split(line []byte, sep byte) []string {
	var cells []string
	n := 0
	for more := true; more; {
		var cell []byte
		cell, line, more = nextCell(line, sep)
		cells = append(cells, strings.ReplaceAll(string(cell), `""`, `"`))
		if len(cell) > 0 {
			n = len(cells)
		}
	}
	return cells[:n]
}

// guessSeparator returns the separator that a line has outside quotes and
// square brackets, as in m[1,2].
func guessSeparator(line []byte) byte {
	var seen [256]bool
	quoted, bracketed := false, false
	for _, c := range bytes.TrimSpace(line) {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == ']':
			bracketed = c == '['
		case !bracketed:
			seen[c] = true
		}
	}
	switch {
	case seen[';']:
		return ';'
	case seen['\t'] && !bytes.Contains(line, []byte(",\t")):
		return '\t'
	case seen[',']:
		return ','
	}
	return blanks
}

// isSummary reports whether a row's label is one that spreadsheets put below a
// table.
func isSummary(label []byte) bool {
	label = bytes.TrimSuffix(label, []byte(":"))
	for _, word := range [...]string{"total", "totals", "subtotal", "grand total", "sum", "mean", "average"} {
		if len(label) == len(word) && bytes.EqualFold(label, []byte(word)) {
			return true
		}
	}
	return false
}

// isNumber reports whether a cell is a number, with a decimal point or comma.
func isNumber(cell []byte) bool {
	_, end := scanFloat(cell, 0)
	return end == len(cell) || end > 0 && cell[end] == ',' && len(bytes.Trim(cell[end+1:], "0123456789")) == 0
}
