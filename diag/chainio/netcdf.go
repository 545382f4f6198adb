package chainio

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/ergodic/ergodic/diag"
)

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
	groups := []group{{"posterior", gatherArrays(d.Names()), parameterColumns}}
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
		address := f.placeDataset(datatype, shape, func(w *bufio.Writer) { writeArray(w, f.d, g.columns, v) }, attributes...)
		links = append(links, link(v.name, address))
	}
	return f.place(groupHeader(links))
}
