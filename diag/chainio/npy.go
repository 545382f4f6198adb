package chainio

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// npyio parses the header. The elements are moved here, because it takes them one
// at a time, and by reflection when writing: over ten times as slowly.

// readNPY reads an array shaped (chain, draw, parameter).
func readNPY(path string, f io.ReaderAt, size int64) (s *sheet, err error) {
	header, offset, err := readNPYHeader(f, size)
	if err != nil {
		return nil, table.Errorf(path, 0, "not a NumPy array, or damaged: %v", err)
	}
	descr := header.Descr
	element, ok := npyElements[strings.Trim(descr.Type, "'<>=")]
	if !ok {
		return nil, table.Errorf(path, 0, "the elements are of type %.40s; save the array as float64", descr.Type)
	}
	s = &sheet{file: path}
	var shape [3]int
	switch n := descr.Shape; {
	case len(n) == 1:
		shape = [3]int{1, n[0], 1}
	case len(n) == 2 && n[0] > n[1]:
		shape = [3]int{1, n[0], n[1]}
		s.notef("the shape %v was read as (draw, parameter)", n)
	case len(n) == 2:
		shape = [3]int{n[0], n[1], 1}
		s.notef("the shape %v was read as (chain, draw)", n)
	case len(n) == 3 && swappedAxes(n[0], n[1]):
		return nil, table.Errorf(path, 0, "the shape %v has more chains than draws; if it is emcee's (draw, walker, parameter), save array.swapaxes(0, 1)", n)
	case len(n) == 3:
		shape = [3]int(n)
	default:
		return nil, table.Errorf(path, 0, "the array has %d axes; reshape it to (chain, draw, parameter)", len(n))
	}
	count := float64(shape[0]) * float64(shape[1]) * float64(shape[2])
	if min(shape[0], shape[1], shape[2]) < 0 || count*float64(element.size) > float64(size-offset) {
		return nil, table.Errorf(path, 0, "too short for the shape %v; it was cut off", descr.Shape)
	}
	if count == 0 {
		return s, nil
	}
	for i := range shape[2] {
		s.params = append(s.params, diag.Param{Name: fmt.Sprintf("x[%d]", i+1)})
	}
	s.chains = make([]diag.Chain, shape[0])
	room := make([]float64, int(count))
	preferHugePages(room)
	for k := range s.chains {
		s.chains[k].Values = slices.Collect(slices.Chunk(room[k*shape[1]*shape[2]:][:shape[1]*shape[2]], shape[1]))
	}
	data := io.NewSectionReader(f, offset, size-offset)
	const share = 1 << 18 // elements in a job
	return s, inParallel((int(count)+share-1)/share, func(k int) error {
		return element.scatter(s.chains, data, header, k*share, min((k+1)*share, int(count)))
	})
}

// swappedAxes reports whether an array looks like emcee's, which has the draws
// on its first axis.
func swappedAxes(chains, draws int) bool { return chains > max(draws, 64) }

// readNPYHeader also returns where the elements start. It guards against
// npyio's trust in a file: that allocates whatever the header's length says,
// and panics on a malformed header.
func readNPYHeader(f io.ReaderAt, size int64) (header npy.Header, offset int64, err error) {
	var start [12]byte
	if _, err := f.ReadAt(start[:], 0); err != nil {
		return header, 0, err
	}
	if offset = 10 + int64(binary.LittleEndian.Uint16(start[8:])); start[6] > 1 {
		offset = 12 + int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if offset > size {
		return header, 0, io.ErrUnexpectedEOF
	}
	defer func() {
		if recover() != nil {
			err = npy.ErrInvalidNumPyFormat
		}
	}()
	r, err := npy.NewReader(io.NewSectionReader(f, 0, offset))
	if err != nil {
		return header, 0, err
	}
	return r.Header, offset, nil
}

// An npyElement is a type of number.
type npyElement struct {
	size   int
	native bool // float64, which is worth a loop without calls
	decode func(littleEndian []byte) float64
}

var npyElements = map[string]npyElement{
	"f8": {8, true, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }},
	"f4": {4, false, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
	"i8": {8, false, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }},
	"i4": {4, false, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }},
}

// scatter reads the elements numbered from start up to end into their columns.
func (e npyElement) scatter(chains []diag.Chain, data io.ReaderAt, header npy.Header, start, end int) error {
	shape := [3]int{len(chains), len(chains[0].Values[0]), len(chains[0].Values)}
	fast, slow := 2, 0
	if header.Descr.Fortran {
		fast, slow = 0, 2
	}
	var at [3]int // chain, draw, parameter
	at[fast], at[1], at[slow] = start%shape[fast], start/shape[fast]%shape[1], start/shape[fast]/shape[1]
	buf := make([]byte, min(arrayBlock, (end-start)*e.size))
	for ; start < end; start += len(buf) / e.size {
		buf = buf[:min(len(buf), (end-start)*e.size)]
		if n, err := data.ReadAt(buf, int64(start)*int64(e.size)); n < len(buf) {
			return err
		}
		if strings.Contains(header.Descr.Type, ">") {
			for b := range slices.Chunk(buf, e.size) {
				slices.Reverse(b)
			}
		}
		for b := buf; len(b) > 0; {
			run := min(shape[fast]-at[fast], len(b)/e.size)
			switch {
			case fast == 2 && e.native && run == shape[2]:
				// Whole rows go a column at a time, which spares the cache.
				rows := min(len(b)/(8*run), shape[1]-at[1])
				for i, column := range chains[at[0]].Values {
					part, from := column[at[1]:][:rows], 8*i
					for row := range part {
						part[row] = math.Float64frombits(binary.LittleEndian.Uint64(b[from : from+8]))
						from += 8 * run
					}
				}
				b, at[1] = b[(rows-1)*8*run:], at[1]+rows-1 // to the last of them
			case fast == 2:
				for i, column := range chains[at[0]].Values[at[2]:][:run] {
					column[at[1]] = e.decode(b[i*e.size:])
				}
			default:
				for k := range run {
					chains[at[0]+k].Values[at[2]][at[1]] = e.decode(b[k*e.size:])
				}
			}
			b = b[run*e.size:]
			if at[fast] += run; at[fast] == shape[fast] {
				if at[fast], at[1] = 0, at[1]+1; at[1] == shape[1] {
					at[1], at[slow] = 0, at[slow]+1
				}
			}
		}
	}
	return nil
}

// writeNPY writes an array shaped (chain, draw, parameter).
func writeNPY(dst io.Writer, d *diag.Draws) error {
	draws, err := drawsPerChain(d, ".npy")
	if err != nil {
		return err
	}
	if swappedAxes(d.NumChains(), draws) {
		return fmt.Errorf("%w: %d chains of %d draws would be read back as emcee's (draw, walker, parameter); write .csv or .nc", diag.ErrInvalid, d.NumChains(), draws)
	}
	const prefix, alignment = 10, 64
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d, %d), }", d.NumChains(), draws, d.NumParams())
	header += strings.Repeat(" ", -(prefix+len(header)+1)&(alignment-1)) + "\n"
	w := bufio.NewWriterSize(dst, bufferSize)
	w.Write(pack(npy.Magic, []byte{1, 0}, uint16(len(header)), []byte(header))) // a failure is kept for Flush
	all := variable{elements: make([]int, d.NumParams())}
	for i := range all.elements {
		all.elements[i] = i
	}
	writeArray(w, d, parameterColumns, all)
	return w.Flush()
}
