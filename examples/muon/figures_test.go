package main

import (
	"image/png"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFiguresAreWritten(t *testing.T) {
	a, err := analyse(t.Context(), io.Discard, simulate(1), 1)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "new")
	if err := a.drawFigures(io.Discard, dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"fit", "corner", "marginals", "trace", "autocorrelation", "ranks"} {
		f, err := os.Open(filepath.Join(dir, name+".png"))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := png.Decode(f); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		f.Close()
	}
}
