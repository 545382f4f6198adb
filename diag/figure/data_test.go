package figure

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/diag"
)

func TestHistogramPullsArePoissons(t *testing.T) {
	flat := Curve{X: []float64{0, 14}, Y: []float64{4, 4}}
	for _, c := range []struct {
		perUnit  bool
		y, pulls []float64
	}{
		{false, []float64{0, 20, 36}, []float64{-2, 8, 16}},
		{true, []float64{0, 5, 4}, []float64{-2, 1, 0}}, // 4, 16 and 36 are expected
	} {
		d, err := Data{Edges: []float64{0, 1, 5, 14}, Y: []float64{0, 20, 36}, PerUnit: c.perUnit}.asPoints()
		if err != nil {
			t.Fatal(err)
		}
		pulls, _, err := d.pulls(flat)
		if err != nil || !floats.EqualApprox(pulls, c.pulls, 1e-12) || !floats.Equal(d.Y, c.y) {
			t.Errorf("PerUnit %v: points %v, pulls %v, %v", c.perUnit, d.Y, pulls, err)
		}
	}
}

func TestBadHistogramsAreRefused(t *testing.T) {
	one, two := []float64{1}, []float64{0, 1}
	for _, d := range []Data{
		{X: one, Y: one, PerUnit: true},
		{Edges: two, X: one, Y: one},
		{Edges: two, Y: two},
		{Edges: []float64{1, 0}, Y: one},
		{Edges: two, Y: []float64{-1}},
		{Edges: one},
	} {
		if _, err := Fit("", d, Curve{X: two, Y: []float64{1, 1}}); !errors.Is(err, diag.ErrInvalid) {
			t.Errorf("%+v gave %v", d, err)
		}
	}
}
