package main

import (
	"io"
	"testing"

	"github.com/ergodic/ergodic/mh"
)

func TestPoolingBeatsSensorsAlone(t *testing.T) {
	pooled, alone, err := run(t.Context(), io.Discard, 200, mh.Config{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	// With the true population, theory gives rms errors of 0.26 and 0.38.
	if pooled > 0.31 || alone < pooled {
		t.Errorf("rms error is %v pooled and %v alone", pooled, alone)
	}
}
