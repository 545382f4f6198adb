package main

import (
	"io"
	"math"
	"path/filepath"
	"testing"

	"github.com/ergodic/ergodic/diag/chainio"
)

func TestTwoRanksAndAMergeFindTheTruth(t *testing.T) {
	o := options{folder: t.TempDir(), substeps: 10}
	t.Setenv("OMPI_COMM_WORLD_SIZE", "2")
	for _, rank := range []string{"0", "1"} {
		t.Setenv("OMPI_COMM_WORLD_RANK", rank)
		if err := run(t.Context(), o, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	o.merge, o.out = true, filepath.Join(t.TempDir(), "merged")
	if err := run(t.Context(), o, io.Discard); err != nil {
		t.Fatal(err)
	}
	d, err := chainio.Read(o.out)
	if err != nil || d.NumChains() != 8 {
		t.Fatalf("reading eight chains: %v", err)
	}
	for i, want := range truth {
		if math.Abs(d.Mean(i)-want) > 4*d.SD(i) || d.SD(i) > want/20 {
			t.Errorf("%s is %g ± %g, for %g", d.Names()[i], d.Mean(i), d.SD(i), want)
		}
	}
}
