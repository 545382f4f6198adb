package chainio

import (
	"math"
	"testing"
)

func TestRepeatsAreToldFromImportanceWeights(t *testing.T) {
	if !areRepeats([][]float64{{1, 3}, nil, {2}}) {
		t.Error("small whole numbers are not taken for repeats")
	}
	for _, w := range []float64{1.5, 0, -1, 1e6, math.NaN(), math.Inf(1)} {
		if areRepeats([][]float64{{1}, {w}}) {
			t.Errorf("%v is taken for a repeat count", w)
		}
	}
}
