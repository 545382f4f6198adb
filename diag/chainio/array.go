package chainio

import (
	"bufio"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ergodic/ergodic/diag"
)

// A variable is an array shaped (chain, draw, shape...).
type variable struct {
	name     string
	shape    []int
	elements []int // its columns, with the last index fastest
	flag     bool  // true or false
}

var elementName = regexp.MustCompile(`^([^\[]+)\[([1-9]\d{0,8}(?:,[1-9]\d{0,8}){0,7})\]$`)

// gatherArrays joins m[1,1], m[2,1] and so on into one variable m, if none of
// its elements is missing.
func gatherArrays(names []string) []variable {
	members := map[string][]int{}
	bases, indices := make([]string, len(names)), make([][]int, len(names))
	for i, name := range names {
		bases[i] = name
		if m := elementName.FindStringSubmatch(name); m != nil {
			bases[i] = m[1]
			for index := range strings.SplitSeq(m[2], ",") {
				n, _ := strconv.Atoi(index)
				indices[i] = append(indices[i], n)
			}
		}
		members[bases[i]] = append(members[bases[i]], i)
	}
	var variables []variable
	for i, base := range bases {
		if members[base][0] != i {
			continue
		}
		if v, ok := fullArray(members[base], indices); ok && base != "chain" && base != "draw" {
			v.name = base
			variables = append(variables, v)
			continue
		}
		for _, j := range members[base] {
			variables = append(variables, variable{name: names[j], elements: []int{j}})
		}
	}
	return variables
}

func fullArray(members []int, indices [][]int) (v variable, ok bool) {
	v.shape = make([]int, len(indices[members[0]]))
	for _, j := range members {
		if len(indices[j]) != len(v.shape) {
			return v, false
		}
		for axis, n := range indices[j] {
			v.shape[axis] = max(v.shape[axis], n)
		}
	}
	size := 1.0
	for _, n := range v.shape {
		size *= float64(n)
	}
	if size != float64(len(members)) {
		return v, false
	}
	v.elements = make([]int, len(members))
	for _, j := range members {
		at := 0
		for axis, n := range indices[j] {
			at = at*v.shape[axis] + n - 1
		}
		v.elements[at] = j
	}
	return v, true
}

func parameterColumns(c diag.Chain) [][]float64 { return c.Values }

// arrayBlock is how many bytes are turned between rows and columns at a time.
const arrayBlock = 256 << 10

// writeArray writes a variable's values, little-endian.
func writeArray(w *bufio.Writer, d *diag.Draws, columnsOf func(diag.Chain) [][]float64, v variable) {
	width := 8 * len(v.elements)
	if v.flag {
		width = 1
	}
	most := min(d.Len(), max(8, arrayBlock/width))
	buf := make([]byte, most*width)
	for k := range d.NumChains() {
		c := d.Chain(k)
		columns, rows := columnsOf(c), len(c.Values[0])
		for first := 0; first < rows; first += most {
			end := min(first+most, rows)
			for j, i := range v.elements {
				v.encode(buf[8*j:], width, columns[i][first:end])
			}
			if c.Repeats == nil {
				w.Write(buf[:(end-first)*width]) // a failure is kept for Flush
				continue
			}
			for row, repeats := range c.Repeats[first:end] {
				for range repeats {
					w.Write(buf[row*width:][:width])
				}
			}
		}
	}
}

// encode writes values at every stride bytes of dst.
func (v *variable) encode(dst []byte, stride int, values []float64) {
	if !v.flag {
		for row, x := range values {
			binary.LittleEndian.PutUint64(dst[row*stride:row*stride+8], math.Float64bits(x))
		}
		return
	}
	for row, x := range values {
		if dst[row] = 0; x > 0 {
			dst[row] = 1
		}
	}
}
