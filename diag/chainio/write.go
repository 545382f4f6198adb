package chainio

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/atomicfile"
)

const bufferSize = 64 << 10

// Write stores draws in the format that the path's extension names:
//
//	.csv   a row for each draw, with the columns of R posterior
//	.nc    NetCDF-4, for arviz.from_netcdf
//	.npy   a NumPy array shaped (chain, draw, parameter), without names
//	none   path_1.txt, path_2.txt, ..., path.paramnames and path.ranges, for GetDist
//
// The last of these keeps everything that the draws hold. The array formats
// refuse importance weights and chains of unequal length.
//
// Files appear only once they are complete, and missing folders are created. If
// anything is already stored under the name, the error wraps [fs.ErrExist].
func Write(path string, d *diag.Draws) error { return prefixed(write(path, d, false)) }

// Replace is like [Write], but takes the place of what is stored under the
// name. Chain files of the old run that the new one lacks are removed.
func Replace(path string, d *diag.Draws) error { return prefixed(write(path, d, true)) }

// An output is a file to be written.
type output struct {
	path  string
	write func(io.Writer) error
}

var singleFileWriters = map[string]func(io.Writer, *diag.Draws) error{".csv": writeCSV, ".npy": writeNPY, ".nc": writeNetCDF}

// otherFormats are not mistaken for a part of a root name.
var otherFormats = []string{".json", ".h5", ".hdf5", ".npz", ".zarr", ".parquet", ".xlsx", ".tsv", ".dat", ".fits", ".gz", ".rds", ".root"}

func write(path string, d *diag.Draws, replace bool) error {
	if d == nil || d.Len() == 0 {
		return fmt.Errorf("%s: %w to write", path, ErrNoDraws)
	}
	var (
		outputs []output
		old     []string
	)
	if writer, ok := singleFileWriters[extension(path)]; ok {
		outputs = []output{{path, func(w io.Writer) error { return writer(w, d) }}}
		if exists(path) {
			old = []string{path}
		}
	} else {
		root, err := textRoot(path)
		if err != nil {
			return err
		}
		if old, err = textFiles(root); err != nil {
			return err
		}
		outputs = textOutputs(root, d)
	}
	if len(old) > 0 && !replace {
		return fmt.Errorf("%s: %w; choose another name, or call Replace", old[0], fs.ErrExist)
	}
	return publish(outputs, old)
}

// publish writes every output in full before it touches anything that is there.
// The first output describes the others.
func publish(outputs []output, old []string) error {
	staged := make([]*atomicfile.Staged, len(outputs))
	defer func() {
		for _, s := range staged {
			if s != nil {
				s.Discard()
			}
		}
	}()
	err := inParallel(len(outputs), func(k int) (err error) {
		if exists(outputs[k].path) && !slices.Contains(old, outputs[k].path) {
			return fmt.Errorf("%s: %w, and belongs to another run; choose another name", outputs[k].path, fs.ErrExist)
		}
		staged[k], err = atomicfile.Stage(outputs[k].path, outputs[k].write)
		return err
	})
	if err != nil {
		return err
	}
	if len(outputs) == 1 && len(old) == 1 {
		return staged[0].Replace()
	}
	// The old run goes first, so that no crash leaves chains of two runs.
	for _, path := range old {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	for k, s := range staged {
		if err := s.Create(); err != nil {
			for _, done := range staged[:k] {
				_ = os.Remove(done.Path)
			}
			return err
		}
	}
	return nil
}

// contents says which optional parts any of a set of chains has.
type contents struct {
	logProb, repeats, weights, ensembles, unordered bool
	stats                                           []string
}

func surveyChains(d *diag.Draws) contents {
	var has contents
	stats := map[string][]float64{}
	for k := range d.NumChains() {
		c := d.Chain(k)
		has.logProb = has.logProb || c.LogProb != nil
		has.repeats = has.repeats || c.Repeats != nil
		has.weights = has.weights || c.Weights != nil
		has.ensembles = has.ensembles || c.Ensemble != 0
		has.unordered = has.unordered || c.Unordered
		maps.Copy(stats, c.Stats)
	}
	has.stats = slices.Sorted(maps.Keys(stats))
	return has
}

// orNaN stands in for a column that only other chains have.
func orNaN(column []float64, rows int) []float64 {
	if column == nil {
		return slices.Repeat([]float64{math.NaN()}, rows)
	}
	return column
}

func statColumns(c diag.Chain, keys []string) [][]float64 {
	columns := make([][]float64, len(keys))
	for i, key := range keys {
		columns[i] = orNaN(c.Stats[key], len(c.Values[0]))
	}
	return columns
}

func repeatsAt(c diag.Chain, row int) int {
	if c.Repeats == nil {
		return 1
	}
	return c.Repeats[row]
}

// appendNumber writes the shortest text that reads back as v, in a spelling that
// R, NumPy and Go all know.
func appendNumber(dst []byte, v float64) []byte {
	if math.IsInf(v, 1) {
		return append(dst, "Inf"...)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

// drawsPerChain returns the length of the chains, for a format that is an array.
func drawsPerChain(d *diag.Draws, format string) (int, error) {
	first := 0
	for k := range d.NumChains() {
		c := d.Chain(k)
		if c.Weights != nil {
			return 0, fmt.Errorf("%w: the tools that open %s files ignore importance weights; write .csv or text chains", diag.ErrInvalid, format)
		}
		n := 0
		for row := range c.Values[0] {
			n += repeatsAt(c, row)
		}
		if k == 0 {
			first = n
		} else if n != first {
			return 0, fmt.Errorf("%w: chain 0 has %d draws and chain %d has %d, but %s holds chains of one length; write .csv or text chains", diag.ErrInvalid, first, k, n, format)
		}
	}
	return first, nil
}
