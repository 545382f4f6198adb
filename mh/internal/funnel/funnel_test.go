package funnel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/square"
)

func normals(n int, rng *rand.Rand) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func TestAWarpHasItsInverseJacobianAndGradient(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		dim, rng := rapid.IntRange(2, 12).Draw(t, "dim"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		f := Funnel{Axis: rng.IntN(dim)}
		for at := range 2 + rng.IntN(3) {
			shear := square.Identity(dim - 1)
			for i := range dim - 1 {
				floats.ScaleTo(shear.Row(i)[:i], 0.3, normals(i, rng))
			}
			f.Cuts = append(f.Cuts, Cut{At: float64(at), Centre: normals(dim-1, rng), LogScale: floats.ScaleTo(make([]float64, dim-1), 0.3, normals(dim-1, rng)), Shear: shear})
		}
		w, v, u := NewWarp(f), normals(dim, rng), make([]float64, dim)
		v[f.Axis] = float64(rng.IntN(5)-1) + 0.1 + 0.8*rng.Float64() // between or beyond the cuts, and off their kinks

		jacobian := mat.NewDense(dim, dim, nil)
		fd.Jacobian(jacobian, func(u, v []float64) { w.Forward(u, v) }, v, &fd.JacobianSettings{Formula: fd.Central})
		if want, _ := mat.LogDet(jacobian); math.Abs(w.Forward(u, v)-want) > 1e-5 {
			t.Errorf("the log Jacobian is %v, want %v", w.Forward(u, v), want)
		}

		slope := normals(dim, rng)
		want := fd.Gradient(nil, func(v []float64) float64 { return w.Forward(u, v) + floats.Dot(slope, u) }, v, &fd.Settings{Formula: fd.Central})
		got := slices.Clone(slope)
		w.Forward(u, v)
		if w.Pull(got); floats.Distance(got, want, 2) > 1e-6*(1+floats.Norm(want, 2)) {
			t.Errorf("the gradient is %v, want %v", got, want)
		}

		if w.Inverse(u); !floats.EqualApprox(u, v, 1e-7) {
			t.Errorf("%v came back as %v", v, u)
		}
	})
}

type objective func(u []float64) float64

func (o objective) Value(u []float64) float64     { return o(u) }
func (objective) HasGradient() bool               { return false }
func (objective) Gradient(_, _ []float64) float64 { panic("no gradient") }
func (objective) Representable([]float64) bool    { return true }

// neal has a standard normal u[2], and the others are normal with the log scale 1.5 u[2].
func neal(u []float64) float64 {
	squares := floats.Dot(u, u) - u[2]*u[2]
	return -u[2]*u[2]/2 - squares*math.Exp(-3*u[2])/2 - 1.5*u[2]*float64(len(u)-1)
}

func TestCutsFollowNealsFunnel(t *testing.T) {
	const dim = 7
	var o climb.Objective = objective(neal)
	start, widths := []float64{0.1, 0.2, -1, -0.3, 0.1, 0.2, -0.2}, slices.Repeat([]float64{0.2}, dim)
	axis, marked := ScaleAxis(o, start, widths, rand.New(rand.NewPCG(1, 1)))
	if axis != 2 || !marked {
		t.Fatalf("the axis is %d, marked %v", axis, marked)
	}
	dig := func(sign float64) *Digger {
		d := NewDigger(o, dim)
		for d.Start(axis, start, widths, sign); d.Step(); {
		}
		return d
	}
	f, ok := Join(dig(-1), dig(1))
	if !ok || f.Cuts[0].At > -3.9 || f.Cuts[len(f.Cuts)-1].At < 3.9 {
		t.Fatalf("the cuts do not span the mass: %+v", f)
	}
	for _, c := range f.Cuts {
		if scales := slices.Repeat([]float64{1.5 * c.At}, dim-1); floats.Distance(c.LogScale, scales, 2) > 0.01 || math.Abs(c.LogMass+c.At*c.At/2) > 0.05 {
			t.Errorf("at %.2f the log mass is %.3f and the log scales %.3f", c.At, c.LogMass, c.LogScale)
		}
	}
}

func TestAGaussianHasNoScaleAxis(t *testing.T) {
	o := objective(func(u []float64) float64 { return -floats.Dot(u, u) - u[0]*u[1] })
	if _, marked := ScaleAxis(o, make([]float64, 4), []float64{1, 1, 1, 1}, rand.New(rand.NewPCG(1, 1))); marked {
		t.Error("an axis was marked")
	}
}
