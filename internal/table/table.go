// Package table reads text tables of numbers as programs and people save them:
// with any usual separator and line end, with quotes, comments and empty rows,
// and with a title above the header. What it cannot read with certainty it
// refuses, naming the file, the line and the cause.
//
// encoding/csv splits neither on runs of blanks nor in parallel, and allocates
// for every row; chain files need all three to be otherwise.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrFormat is wrapped by every error about a file's content.
var ErrFormat = errors.New("malformed file")

type contentError string

func (e contentError) Error() string { return string(e) }
func (e contentError) Unwrap() error { return ErrFormat }

// Errorf returns an error about a line of a file, or about the whole file if
// line is 0.
func Errorf(file string, line int, format string, args ...any) error {
	if line > 0 {
		file = fmt.Sprintf("%s:%d", file, line)
	}
	return contentError(file + ": " + fmt.Sprintf(format, args...))
}

// Options say what is expected of a table.
type Options struct {
	Names  []string // names by which the header can be told from a title
	Finite bool     // refuse NaN, NA and infinities
}

// A Table is a file whose layout is known and whose rows are yet to be read.
type Table struct {
	Name       string
	Header     []string // nil if there is none
	HeaderLine int
	Commented  bool     // the header is a comment, which may also be mere prose
	Comments   []string // those above the first row, without their #
	Width      int      // cells in a row; 0 if there is neither header nor row

	src       io.ReaderAt
	start     int64 // of the first row
	end       int64
	startLine int
	first     []string // the cells of the first row
	sep, eol  byte
	finite    bool
	text      []bool // the columns that must hold no number; nil if there are none
}

// ReadText returns the text of a small file.
func ReadText(path string) ([]byte, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// Load reads a file into memory and finds its layout.
func Load(path string, opt Options) (*Table, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return New(path, bytes.NewReader(text), int64(len(text)), opt)
}

// New finds the layout of the first size bytes of src, which are UTF-8. The
// text is never held in memory as a whole.
func New(name string, src io.ReaderAt, size int64, opt Options) (*Table, error) {
	t := &Table{Name: name, src: src, end: size, sep: blanks, eol: '\n', finite: opt.Finite}
	if err := t.findLayout(opt.Names); err != nil {
		return nil, err
	}
	return t, nil
}

// Index returns the column with the given name. Letter case counts only where
// it tells two columns apart.
func (t *Table) Index(name string) (int, error) {
	if t.Header == nil {
		return 0, Errorf(t.Name, 0, "no header names the columns; add a first line that has %q", name)
	}
	switch found := matches(t.Header, name); len(found) {
	case 0:
		return 0, Errorf(t.Name, t.HeaderLine, "no column is named %q; the header has %.20q", name, t.Header[:min(len(t.Header), 30)])
	case 1:
		return found[0], nil
	default:
		return 0, Errorf(t.Name, t.HeaderLine, "%d columns are named %q; rename all but one", len(found), name)
	}
}

func matches(header []string, name string) []int {
	var exact, folded []int
	for i, h := range header {
		if h == name {
			exact = append(exact, i)
		} else if strings.EqualFold(strings.TrimSpace(h), name) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// Empty reports whether the table has no rows.
func (t *Table) Empty() bool { return t.start >= t.end }

// List returns the numbers of a table that has one row or one column.
func (t *Table) List() ([]float64, error) {
	if t.Empty() {
		return nil, Errorf(t.Name, 0, "holds no numbers")
	}
	blocks, rows, err := t.survey()
	if err != nil {
		return nil, err
	}
	named, _ := t.Numeric()
	isTable := t.Header != nil && !t.Commented && (len(t.first) == t.Width || t.sep == ',' && !strings.Contains(strings.Join(t.first, ""), "."))
	if rows == 1 && !isTable {
		return t.firstRow()
	}
	if len(named) != 1 {
		hint := ""
		if t.Header == nil && t.sep == ',' && t.Width == 2 {
			hint = "; if the commas are decimal commas, write points"
		}
		return nil, Errorf(t.Name, t.startLine, "a table of %d columns, where one column or one line of numbers is needed%s", len(named), hint)
	}
	cols, err := t.parse(blocks, rows, named)
	if err != nil {
		return nil, err
	}
	return cols[0], nil
}

// Named returns the columns that have a name, which leaves out the row labels
// of R and pandas, or all columns if there is no header.
func (t *Table) Named() []int {
	var cols []int
	for i := range t.Width {
		if t.Header == nil || t.Header[i] != "" {
			cols = append(cols, i)
		}
	}
	return cols
}

// Numeric returns the named columns, less those whose first cell is a word or
// empty, and the names of these. Reading then refuses a number in one of them.
func (t *Table) Numeric() (cols []int, textual []string) {
	text := make([]bool, t.Width)
	for _, i := range t.Named() {
		text[i] = t.Header != nil && !t.Commented && (i >= len(t.first) || !isValue(t.first[i]) && !looksNumeric(t.first[i]))
		if text[i] {
			textual = append(textual, t.Header[i])
		} else {
			cols = append(cols, i)
		}
	}
	if cols == nil || textual == nil {
		return t.Named(), nil
	}
	t.text = text
	return cols, textual
}

func (t *Table) firstRow() ([]float64, error) {
	values := make([]float64, len(t.first))
	var marks decimalMarks
	for i, cell := range t.first {
		var cause string
		if values[i], cause = t.number([]byte(cell), t.startLine, &marks); cause != "" {
			return nil, Errorf(t.Name, t.startLine, "value %d: %s", i+1, cause)
		}
	}
	return values, marks.check(t)
}
