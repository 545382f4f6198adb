package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASimulatedSkyGivesACatalogueAndFigures(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	var out strings.Builder
	o := options{photons: "photons.csv", sources: 3, seed: 1, out: t.TempDir()}
	if err := run(t.Context(), &out, o); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Converged", "iso  8.", "presence", " 1.00\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
	for _, name := range []string{"marginals.png", "corner.png", "sky.png"} {
		if _, err := os.Stat(filepath.Join(o.out, name)); err != nil {
			t.Error(err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for want, o := range map[string]options{
		"-sources is -1": {sources: -1},
		"give that too":  {photons: "other.csv"},
		"photons.csv":    {photons: "photons.csv", data: t.TempDir()},
	} {
		if err := run(t.Context(), nil, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
