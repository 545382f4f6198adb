package chainio_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
)

// folder writes files, given as names and contents in turn, to a new folder.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		check(t, os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o666))
	}
	return dir
}

type failer interface {
	Helper()
	Fatal(...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t failer, paths ...string) *chainio.Run {
	t.Helper()
	run, err := chainio.Load(chainio.Options{}, paths...)
	check(t, err)
	return run
}

func newDraws(t failer, params []diag.Param, chains ...diag.Chain) *diag.Draws {
	t.Helper()
	d, err := diag.New(params, chains...)
	check(t, err)
	return d
}

func noted(run *chainio.Run, text string) bool {
	return strings.Contains(strings.Join(run.Notes, "\n"), text)
}

func sameBits(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	})
}

// snapshot returns the files in a folder, hidden ones too.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string]string{}
	for _, e := range entries {
		text, err := os.ReadFile(filepath.Join(dir, e.Name()))
		check(t, err)
		files[e.Name()] = string(text)
	}
	return files
}
