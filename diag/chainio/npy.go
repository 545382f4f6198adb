package chainio

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// readNPY reads an array shaped (chain, draw, parameter).
func readNPY(path string, f io.ReaderAt, size int64) (s *sheet, err error) {
	r, err := openNPY(f, size)
	if err != nil {
		return nil, table.Errorf(path, 0, "not a NumPy array, or damaged: %v", err)
	}
	descr := r.Header.Descr
	kind := strings.Trim(descr.Type, "'<>|=")
	element, ok := npyElements[kind]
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
	if min(shape[0], shape[1], shape[2]) < 0 || count*float64(element.size) > float64(size) {
		return nil, table.Errorf(path, 0, "too short for the shape %v; it was cut off", descr.Shape)
	}
	if count == 0 {
		return s, nil
	}
	for i := range shape[2] {
		s.params = append(s.params, diag.Param{Name: fmt.Sprintf("x[%d]", i+1)})
	}
	s.chains = make([]diag.Chain, shape[0])
	for k := range s.chains {
		for range shape[2] {
			s.chains[k].Values = append(s.chains[k].Values, make([]float64, shape[1]))
		}
	}
	axes := [3]int{2, 1, 0} // from the fastest to the slowest
	if descr.Fortran {
		axes = [3]int{0, 1, 2}
	}
	var at [3]int
	err = element.read(r, int(count), func(v float64) {
		s.chains[at[0]].Values[at[2]][at[1]] = v
		for _, axis := range axes {
			if at[axis]++; at[axis] < shape[axis] {
				break
			}
			at[axis] = 0
		}
	})
	if err != nil {
		return nil, table.Errorf(path, 0, "damaged or cut off: %v", err)
	}
	return s, nil
}

// swappedAxes reports whether an array looks like emcee's, which has the draws
// on its first axis.
func swappedAxes(chains, draws int) bool { return chains > max(draws, 64) }

// openNPY guards against npyio's trust in a file: it allocates whatever the
// header's length says, panics on a malformed header, and fills in for data
// that are missing.
func openNPY(f io.ReaderAt, size int64) (r *npy.Reader, err error) {
	var start [12]byte
	if _, err := f.ReadAt(start[:], 0); err != nil {
		return nil, err
	}
	if start[6] > 1 && int64(binary.LittleEndian.Uint32(start[8:])) > size {
		return nil, io.ErrUnexpectedEOF
	}
	defer func() {
		if recover() != nil {
			r, err = nil, npy.ErrInvalidNumPyFormat
		}
	}()
	return npy.NewReader(fullReader{bufio.NewReaderSize(io.NewSectionReader(f, 0, size), bufferSize)})
}

// A fullReader fills every buffer or fails, never with io.EOF.
type fullReader struct{ io.Reader }

func (r fullReader) Read(p []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, p)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

var npyElements = map[string]struct {
	size int
	read func(r *npy.Reader, n int, put func(float64)) error
}{
	"f8": {8, readElements[float64]}, "f4": {4, readElements[float32]},
	"i8": {8, readElements[int64]}, "i4": {4, readElements[int32]}, "i2": {2, readElements[int16]},
}

func readElements[T float64 | float32 | int64 | int32 | int16](r *npy.Reader, n int, put func(float64)) error {
	buf := make([]T, min(n, 1<<13))
	for ; n > 0; n -= len(buf) {
		buf = buf[:min(n, len(buf))]
		if err := r.Read(&buf); err != nil {
			return err
		}
		for _, v := range buf {
			put(float64(v))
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
	array := make([][][]float64, d.NumChains())
	for k := range array {
		c := d.Chain(k)
		cells := make([]float64, 0, len(c.Values)*len(c.Values[0]))
		for row := range c.Values[0] {
			for _, column := range c.Values {
				cells = append(cells, column[row])
			}
			for range repeatsAt(c, row) {
				array[k] = append(array[k], cells[len(cells)-len(c.Values):])
			}
		}
	}
	w := bufio.NewWriterSize(dst, bufferSize)
	if err := npy.Write(w, array); err != nil {
		return err
	}
	return w.Flush()
}
