package chainio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/parallel"
	"github.com/ergodic/ergodic/internal/table"
)

// ErrNoDraws is wrapped by the error for files that hold no draws, as those of
// a run that is still warming up.
var ErrNoDraws = errors.New("no draws")

// Weighting says what the first column of a weighted text chain means.
type Weighting int

const (
	// Automatic takes the column for repeat counts if it holds whole numbers
	// in every chain, unless the run's files say otherwise.
	Automatic Weighting = iota
	// Repeats are the numbers of steps for which a chain stayed at each row.
	Repeats
	// Importance weights come from reweighting or nested sampling.
	Importance
)

// Options adjust [Load]. The zero value is the recommended one.
type Options struct {
	Weights Weighting
}

// A Run is what [Load] found.
type Run struct {
	Draws *diag.Draws
	Files []string // the files that hold the draws, in the order of the chains
	Notes []string // what was left out or assumed, in words
}

// Read returns the draws in one file, or in the set of chain files with the
// given root name: "chains/run" for chains/run_1.txt, chains/run_2.txt and so
// on. A folder that holds one run stands for that run.
//
// Stan's warm-up is left out, and other burn-in is kept. A last line without a
// line end is judged by the rows above it: it is kept if it looks whole, left out
// if a sampler was in the middle of it, and an error if that is in doubt.
func Read(path string) (*diag.Draws, error) {
	run, err := Load(Options{}, path)
	if err != nil {
		return nil, err
	}
	return run.Draws, nil
}

// Load is like [Read], but joins the chains of several files or roots, which
// must have the same columns, and reports on what it did.
func Load(opt Options, paths ...string) (*Run, error) {
	run, err := load(opt, paths)
	return run, prefixed(err)
}

func load(opt Options, paths []string) (*Run, error) {
	if len(paths) == 0 {
		return nil, fmt.Errorf("%w: no file was named", diag.ErrInvalid)
	}
	if opt.Weights < Automatic || opt.Weights > Importance {
		return nil, fmt.Errorf("%w: Options.Weights is %d; use Automatic, Repeats or Importance", diag.ErrInvalid, opt.Weights)
	}
	run := new(Run)
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, note, err := resolve(path)
		if err != nil {
			return nil, err
		}
		if note != "" {
			run.Notes = append(run.Notes, note)
		}
		for _, file := range found {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean], files = true, append(files, file)
			}
		}
	}
	sheets := make([]*sheet, len(files))
	var about sidecarCache
	err := inParallel(len(files), func(k int) (err error) {
		sheets[k], err = readSheet(files[k], &about)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := run.assemble(sheets, opt); err != nil {
		return nil, err
	}
	return run, nil
}

// inParallel runs n jobs, and returns the error of the first that has one.
func inParallel(n int, job func(k int) error) error {
	errs := make([]error, n)
	parallel.Limited(8, n, func(k int) { errs[k] = job(k) })
	return cmp.Or(errs...)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// chainTable has the names that mark the header of a chain file.
var chainTable = table.Options{Names: []string{".chain", "lp__", "minuslogpost"}}

// readSheet reads one file of any format.
func readSheet(path string, about *sidecarCache) (*sheet, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file; save the chain to one")}
	}
	switch extension(path) {
	case ".npy":
		return readNPY(path, f, info.Size())
	case ".nc", ".h5", ".hdf5":
		return nil, table.Errorf(path, 0, "NetCDF and HDF5 are not read; export the draws as CSV or .npy")
	}
	t, err := table.New(path, f, info.Size(), chainTable)
	if err != nil {
		return nil, err
	}
	if isStan(t) {
		return readStan(t)
	}
	if t.Header != nil && !t.Commented && !startsWithWeight(t.Header) && extension(path) == ".csv" {
		return readCSV(t)
	}
	side, err := about.of(path)
	if err != nil {
		return nil, err
	}
	if side.columns == nil && len(t.Header) > 0 && !strings.EqualFold(t.Header[0], "weight") {
		return readCSV(t)
	}
	return readText(t, side)
}
