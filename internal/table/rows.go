package table

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/ergodic/ergodic/internal/parallel"
)

// blockSize is about how much text a goroutine takes at a time.
var blockSize int64 = 128 << 10

// A block is a run of whole lines. The text is read twice, first to count the
// rows, so that the columns are allocated once and at their final size.
type block struct {
	start, end          int64
	lines, rows         int
	firstLine, firstRow int
	marks               decimalMarks
	err                 error
}

// Columns returns the values of the given columns. The others may hold text.
func (t *Table) Columns(which []int) ([][]float64, error) {
	blocks, rows, err := t.survey()
	if err != nil {
		return nil, err
	}
	return t.parse(blocks, rows, which)
}

// Line returns the line on which a row stands, for a message; 0 if unknown.
func (t *Table) Line(row int) int {
	blocks, _, err := t.survey()
	if err != nil {
		return 0
	}
	number := 0
	for _, b := range blocks {
		if row >= b.firstRow && row < b.firstRow+b.rows {
			_ = t.eachBlock([]block{b}, func(b *block, text []byte) {
				for number = b.firstLine; len(text) > 0; number++ {
					var line []byte
					if line, text = t.cutLine(text); kindOf(line) == contentLine {
						if b.firstRow++; b.firstRow > row {
							return
						}
					}
				}
			})
		}
	}
	return number
}

func (t *Table) cutLine(text []byte) (line, rest []byte) {
	if i := bytes.IndexByte(text, t.eol); i >= 0 {
		return text[:i+1], text[i+1:]
	}
	return text, nil
}

func (t *Table) readAt(p []byte, offset int64) error {
	n, err := t.src.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == io.EOF:
		return t.changed()
	}
	return err
}

func (t *Table) changed() error {
	return fmt.Errorf("%s was rewritten while it was being read; try again", t.Name)
}

// survey cuts the rows into blocks and counts them.
func (t *Table) survey() (blocks []block, rows int, err error) {
	var buf [2048]byte
	for start := t.start; start < t.end; {
		end := min(start+blockSize, t.end)
		for found := false; !found && end < t.end; {
			probe := buf[:min(int64(len(buf)), t.end-end)]
			if err := t.readAt(probe, end); err != nil {
				return nil, 0, err
			}
			line, _ := t.cutLine(probe)
			end += int64(len(line))
			found = line[len(line)-1] == t.eol
		}
		blocks = append(blocks, block{start: start, end: end})
		start = end
	}
	err = t.eachBlock(blocks, func(b *block, text []byte) {
		for ; len(text) > 0; b.lines++ {
			var line []byte
			if line, text = t.cutLine(text); kindOf(line) == contentLine {
				b.rows++
			}
		}
	})
	line := t.startLine
	for i := range blocks {
		b := &blocks[i]
		b.firstLine, b.firstRow = line, rows
		line, rows = line+b.lines, rows+b.rows
	}
	return blocks, rows, err
}

// spare holds a few buffers between blocks and between files. Unlike a
// sync.Pool it drops none at random, which would waste a block's worth each time.
var spare = make(chan []byte, 16)

const maxSpare = 1 << 20

func takeBuffer(size int) (buf []byte) {
	select {
	case buf = <-spare:
	default:
	}
	if cap(buf) < size {
		buf = make([]byte, size+size/8)
	}
	return buf[:size]
}

func returnBuffer(buf []byte) {
	if cap(buf) <= maxSpare {
		select {
		case spare <- buf:
		default:
		}
	}
}

// eachBlock calls do on every block in parallel, and returns the error of the
// first block that has one.
func (t *Table) eachBlock(blocks []block, do func(b *block, text []byte)) error {
	// A goroutine for every few blocks keeps the buffers small beside the values.
	parallel.Limited((len(blocks)+3)/4, len(blocks), func(i int) {
		b := &blocks[i]
		text := takeBuffer(int(b.end - b.start))
		defer returnBuffer(text)
		if b.err = t.readAt(text, b.start); b.err == nil {
			do(b, text)
		}
	})
	var first error
	for i := range blocks {
		first = cmp.Or(first, blocks[i].err)
	}
	return first
}
