package main

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/internal/shared"
)

func TestRunInProgress(t *testing.T) {
	dir := t.TempDir()
	stream := chainio.Stream{Root: filepath.Join(dir, "run"), Params: diag.Named("m[1,2]", "b")}
	rng := rand.New(rand.NewPCG(1, 1))
	for k := range 4 {
		chain, err := stream.Open(k, chainio.Position{})
		if err != nil {
			t.Fatal(err)
		}
		defer chain.Close()
		for range 3000 { // more than is held back
			if err := chain.Append([]float64{rng.NormFloat64(), rng.NormFloat64()}, 0, 1, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	var out strings.Builder
	s := settings{params: "m[1,2], b", burnIn: -1, out: dir, format: "svg", convert: filepath.Join(dir, "kept.csv")}
	if err := run(&out, s, []string{stream.Root}); err != nil || !strings.Contains(out.String(), "Converged") {
		t.Fatal(err, out.String())
	}
	for _, name := range []string{"corner.svg", "trace.svg", "kept.csv"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
	}
}

// The reference chains are cut too short to pass.
func TestOtherToolsChains(t *testing.T) {
	roots := []string{"planck", "cosmomc", "cobaya/cb", "cobaya/DES_shear", "montepython", "nested_fit", "stan/nuts", "npy/f8.npy", "quirks/one_row"}
	if testing.Short() {
		roots = roots[:1]
	}
	for _, root := range roots {
		var out strings.Builder
		err := run(&out, settings{burnIn: -1, out: t.TempDir(), format: "svg"}, []string{shared.Path(t, "chainfiles") + "/" + root})
		if words := strings.Fields(out.String()); !errors.Is(err, errNotConverged) || !slices.Contains(words, "R-hat") || !slices.Contains(words, "wrote") {
			t.Errorf("%s: %v\n%s", root, err, out.String())
		}
	}
}
