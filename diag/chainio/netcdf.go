package chainio

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/ergodic/ergodic/diag"
)

// A variable is an array shaped (chain, draw, shape...).
type variable struct {
	name     string
	shape    []int
	elements []int // its columns, with the last index fastest
	flag     bool  // true or false
}

// A group is the posterior or the sampler's statistics.
type group struct {
	name      string
	variables []variable
	columns   func(c diag.Chain) [][]float64
}

// ncFile places objects one after another. The data follow all headers, so it
// is run once to learn where they start and again to fill in their addresses.
type ncFile struct {
	d         *diag.Draws
	draws     int
	head      []byte
	dataStart uint64
	dataSize  uint64
	writers   []func(w *bufio.Writer)
}

// writeNetCDF writes the groups that arviz.from_netcdf expects.
func writeNetCDF(dst io.Writer, d *diag.Draws) error {
	draws, err := drawsPerChain(d, ".nc")
	if err != nil {
		return err
	}
	groups := []group{{"posterior", gatherArrays(d.Names()), func(c diag.Chain) [][]float64 { return c.Values }}}
	if stats := statsGroup(surveyChains(d)); stats.variables != nil {
		groups = append(groups, stats)
	}
	for _, g := range groups {
		if err := checkNames(g); err != nil {
			return err
		}
	}
	trial := ncFile{d: d, draws: draws}
	trial.layOut(groups)
	f := ncFile{d: d, draws: draws, dataStart: uint64(len(trial.head))}
	f.layOut(groups)
	w := bufio.NewWriterSize(dst, bufferSize)
	w.Write(f.head) // a failure is kept for Flush
	for _, write := range f.writers {
		write(w)
	}
	return w.Flush()
}

func statsGroup(has contents) group {
	g := group{name: "sample_stats", columns: func(c diag.Chain) [][]float64 {
		return append(statColumns(c, has.stats), orNaN(c.LogProb, len(c.Values[0])))
	}}
	for i, name := range has.stats {
		for _, n := range statNames {
			if n.key == name {
				name = n.arviz
			}
		}
		g.variables = append(g.variables, variable{name: name, elements: []int{i}, flag: name == "diverging"})
	}
	if has.logProb {
		g.variables = append(g.variables, variable{name: "lp", elements: []int{len(has.stats)}})
	}
	return g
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

func axisName(v variable, axis int) string { return fmt.Sprintf("%s_dim_%d", v.name, axis) }

func checkNames(g group) error {
	used := map[string]bool{"chain": true, "draw": true, ".": true, "": true}
	for _, v := range g.variables {
		for axis := range v.shape {
			used[axisName(v, axis)] = true
		}
	}
	for _, v := range g.variables {
		if used[v.name] || len(v.name) > 240 || strings.ContainsFunc(v.name, func(r rune) bool { return r == '/' || r == unicode.ReplacementChar || unicode.IsControl(r) }) {
			return fmt.Errorf("%w: NetCDF cannot hold the name %q: it has a slash or a control character, is over 240 bytes or names an axis; rename it, or write .csv", diag.ErrInvalid, v.name)
		}
		used[v.name] = true
	}
	if len(used) > maxLinks {
		return fmt.Errorf("%w: %d variables and axes are over the limit of %d for .nc; name them as elements of a vector, or write .csv", diag.ErrInvalid, len(used), maxLinks)
	}
	return nil
}

func (f *ncFile) layOut(groups []group) {
	f.head = make([]byte, superblockSize)
	var links [][]byte
	for _, g := range groups {
		links = append(links, link(g.name, f.placeGroup(g)))
	}
	root := f.place(groupHeader(links))
	copy(f.head, superblock(root, f.dataStart+f.dataSize))
}

func (f *ncFile) place(object []byte) uint64 {
	f.head = append(f.head, object...)
	return uint64(len(f.head) - len(object))
}

func (f *ncFile) placeDataset(datatype []byte, shape []int, write func(*bufio.Writer), attributes ...[]byte) uint64 {
	size := uint64(binary.LittleEndian.Uint32(datatype[4:]))
	for _, n := range shape {
		size *= uint64(n)
	}
	header := datasetHeader(datatype, shape, f.dataStart+f.dataSize, size, attributes...)
	f.dataSize, f.writers = f.dataSize+size, append(f.writers, write)
	return f.place(header)
}

func (f *ncFile) placeGroup(g group) uint64 {
	var (
		links [][]byte
		axes  []uint64
	)
	placeAxis := func(name string, first, n int) {
		address := f.placeDataset(int64Type, []int{n}, func(w *bufio.Writer) {
			for i := range n {
				w.Write(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), uint64(first+i)))
			}
		}, textAttribute("CLASS", "DIMENSION_SCALE"), textAttribute("NAME", name))
		links, axes = append(links, link(name, address)), append(axes, address)
	}
	placeAxis("chain", 0, f.d.NumChains())
	placeAxis("draw", 0, f.draws)
	axesOf := make([][]int, len(g.variables))
	for i, v := range g.variables {
		axesOf[i] = []int{0, 1}
		for axis, n := range v.shape {
			axesOf[i] = append(axesOf[i], len(axes))
			placeAxis(axisName(v, axis), 1, n) // from 1, so that ArviZ prints our names
		}
	}
	heap := f.place(globalHeap(axes))
	for i, v := range g.variables {
		datatype, attributes := float64Type, [][]byte{dimensionList(heap, axesOf[i])}
		if v.flag { // as xarray stores truth values
			datatype, attributes = int8Type, append(attributes, textAttribute("dtype", "bool"))
		}
		shape := append([]int{f.d.NumChains(), f.draws}, v.shape...)
		address := f.placeDataset(datatype, shape, func(w *bufio.Writer) { f.writeValues(w, g, v) }, attributes...)
		links = append(links, link(v.name, address))
	}
	return f.place(groupHeader(links))
}

func (f *ncFile) writeValues(w *bufio.Writer, g group, v variable) {
	var cells []byte
	for k := range f.d.NumChains() {
		c := f.d.Chain(k)
		columns := g.columns(c)
		for row := range c.Values[0] {
			cells = cells[:0]
			for _, i := range v.elements {
				switch value := columns[i][row]; {
				case !v.flag:
					cells = binary.LittleEndian.AppendUint64(cells, math.Float64bits(value))
				case value > 0:
					cells = append(cells, 1)
				default:
					cells = append(cells, 0)
				}
			}
			for range repeatsAt(c, row) {
				w.Write(cells)
			}
		}
	}
}
