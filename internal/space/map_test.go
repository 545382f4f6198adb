package space

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
)

var inf = math.Inf(1)

// drawMap draws a free parameter, a constraint, and a point of their map.
func drawMap(t *rapid.T) (*Map, []float64) {
	ends := rapid.SampledFrom([][2]float64{
		{0, inf}, {2, inf}, {-3, inf}, {-inf, 0}, {-inf, 4}, {-inf, -1}, {-inf, inf},
		{0, 1}, {0.1, 20}, {-5, -2}, {-1, 7},
	}).Draw(t, "ends")
	c := Constraint{Kind: Kind(rapid.IntRange(int(Bounded), int(Simplex)).Draw(t, "kind")), First: 1, N: 1, Lo: ends[0], Hi: ends[1]}
	if c.Kind != Bounded {
		c.N = rapid.IntRange(2, 4).Draw(t, "n")
	}
	if c.Kind == Simplex {
		c.Lo, c.Hi = 0, 1
	}
	m, err := New(make([]string, c.N+1), []Constraint{c})
	if err != nil {
		t.Fatal(err)
	}
	return m, rapid.SliceOfN(rapid.Float64Range(-2, 2), m.Free(), m.Free()).Draw(t, "u")
}

func TestMapAgreesWithFiniteDifferences(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		m, u := drawMap(t)
		x, y, back := make([]float64, m.Dim()), make([]float64, m.Dim()), make([]float64, m.Free())
		logJacobian := m.ToUser(x, u)
		if m.ToFree(back, x); !m.Contains(x) || !floats.EqualApprox(back, u, 1e-9) {
			t.Fatalf("%v maps to %v and back to %v", u, x, back)
		}

		jacobian := mat.NewDense(m.Free(), m.Free(), nil)
		fd.Jacobian(jacobian, func(dst, u []float64) { m.ToUser(y, u); copy(dst, y) }, u, &fd.JacobianSettings{Formula: fd.Central})
		if want := math.Log(mat.Det(jacobian)); math.Abs(logJacobian-want) > 1e-5 {
			t.Fatalf("log Jacobian %g, want %g", logJacobian, want)
		}

		gx, got := []float64{0.3, -1, 2, 0.7, -0.4}[:m.Dim()], make([]float64, m.Free())
		m.Pull(got, gx, x)
		want := fd.Gradient(nil, func(u []float64) float64 { return m.ToUser(y, u) + floats.Dot(gx, y) }, u, &fd.Settings{Formula: fd.Central})
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Fatalf("gradient %v, want %v", got, want)
		}
	})
}

func TestCirclesAndSpheresAgreeWithFiniteDifferences(t *testing.T) {
	m, _ := New(make([]string, 3), []Constraint{{Periodic, 0, 1, -1, 2}, {Direction, 1, 2, 0, 360}})
	proptest.Check(t, func(t *rapid.T) {
		u, gx := rapid.SliceOfN(rapid.Float64Range(-2, 2), 3, 3).Draw(t, "u"), []float64{0.3, -0.01, 0.02}
		x, y, got := make([]float64, 3), make([]float64, 3), make([]float64, 3)
		m.ToUser(x, u)
		m.Pull(got, gx, x)
		want := fd.Gradient(nil, func(u []float64) float64 { return m.ToUser(y, u) + floats.Dot(gx, y) }, u, &fd.Settings{Formula: fd.Central})
		if m.ToFree(y, x); !floats.EqualApprox(got, want, 1e-6) || !floats.EqualApprox(y, u, 1e-9) {
			t.Fatalf("gradient %v, want %v; %v comes back as %v", got, want, u, y)
		}
	})
}

func TestSmallValuesSurviveWideBounds(t *testing.T) {
	for _, v := range []interval{{-1e10, 3e10}, {-1e10, inf}, {-inf, 1e10}, {0, 1e20}, {-1e20, 0}} {
		x := math.Copysign(1.2345678e-9, v.lo/2+v.hi/2)
		if back := v.toUser(v.toFree(x)); math.Abs(back/x-1) > 1e-13 {
			t.Errorf("%v: %g comes back as %g", v, x, back)
		}
	}
}

func TestBadConstraintsAreNamed(t *testing.T) {
	for want, rules := range map[string][]Constraint{
		"b has the bounds 2 and 1":   {{Bounded, 1, 1, 2, 1}},
		"a has the bounds NaN and 1": {{Bounded, 0, 1, math.NaN(), 1}},
		"b has two constraints":      {{Ordered, 0, 2, 0, 1}, {Bounded, 1, 1, 0, 1}},
		"but the target has 2":       {{Bounded, 2, 1, 0, 1}},
		"zero value":                 {{}},
		"two or more":                {{Simplex, 0, 1, 0, 1}},
	} {
		if _, err := New([]string{"a", "b"}, rules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
