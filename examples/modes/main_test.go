package main

import (
	"io"
	"math"
	"testing"
)

func TestOnlyTemperedChainsFindEveryMode(t *testing.T) {
	plain, tempered, err := compare(t.Context(), io.Discard, 2, 1)
	if err != nil {
		t.Fatal(err)
	}
	if mean := plain.Draws.Mean(0); math.Abs(mean-modes[0].x) > 0.2 {
		t.Errorf("ordinary chains have left their mode: the mean is %v", mean)
	}
	found := tempered.Tempering
	if len(found.Modes) != len(modes) || math.Abs(found.Evidence.Log+2*math.Log(2*reach)) > 0.1 {
		t.Fatal(found)
	}
	for i, want := range modes {
		if got := found.Modes[len(modes)-1-i]; math.Abs(got.Weight-want.weight) > 0.03 || math.Hypot(got.At[0]-want.x, got.At[1]-want.y) > 0.5 {
			t.Errorf("got %+v for %+v", got, want)
		}
	}
}
