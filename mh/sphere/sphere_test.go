package sphere_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/mh/sphere"
)

func ExampleIndex() {
	cities := []string{"Suva", "Nuku'alofa", "Greenwich"}
	index := sphere.NewIndex([]r3.Vec{sphere.At(178.44, -18.14), sphere.At(-175.2, -21.14), sphere.At(0, 51.48)})
	for i, chord2 := range index.Near(sphere.At(180, -20), 10) {
		fmt.Printf("%s is %.1f degrees away\n", cities[i], sphere.AngleOf(chord2))
	}
	// Unordered output:
	// Suva is 2.4 degrees away
	// Nuku'alofa is 4.6 degrees away
}

func drawDirection(t *rapid.T) r3.Vec {
	return sphere.At(rapid.Float64Range(-1, 361).Draw(t, "lon"), rapid.Float64Range(-90, 90).Draw(t, "lat"))
}

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		centre, radius := drawDirection(t), math.Pow(10, rapid.Float64Range(-3, 2.3).Draw(t, "radius"))
		points := make([]r3.Vec, rapid.IntRange(0, 3000).Draw(t, "n"))
		want := map[int]float64{}
		for i := range points {
			points[i] = sphere.Step(centre, 2*radius*rng.Float64(), rng)
			if u := sphere.Chord2(points[i], centre); u < sphere.Chord2Of(min(radius, 180)) {
				want[i] = u
			}
		}
		index := sphere.NewIndex(points)
		indices, chords2 := index.AppendNear([]int32{-1}, nil, centre, radius)
		got, visits := map[int]float64{}, 0
		for i, u := range index.Near(centre, radius) {
			if got[i] = u; int(indices[1+visits]) != i || math.Abs(chords2[visits]-u) > 1e-15 {
				t.Fatalf("AppendNear differs from Near at %d", visits)
			}
			visits++
		}
		if !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-15 }) || visits != len(want) || visits != len(chords2) {
			t.Fatalf("%d visits to %d points, want %d", visits, len(got), len(want))
		}
	})
}

func TestStepsAndConversions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	proptest.Check(t, func(t *rapid.T) {
		v, angle := drawDirection(t), rapid.Float64Range(0, 179).Draw(t, "angle")
		if lon, lat := sphere.LonLat(v); !(0 <= lon && lon < 360) || sphere.Chord2(sphere.At(lon, lat), v) > 1e-28 {
			t.Fatalf("%v is given as %v, %v", v, lon, lat)
		}
		if got := sphere.AngleOf(sphere.Chord2(v, sphere.Step(v, angle, rng))); math.Abs(got-angle) > 1e-9 {
			t.Fatalf("a step of %v went %v", angle, got)
		}
	})
}

func TestUniformFillsCapsByTheirArea(t *testing.T) {
	const n, chord2 = 100_000, 0.7
	rng, centre, inside := rand.New(rand.NewPCG(1, 2)), sphere.At(45, 35), 0.0
	for range n {
		if sphere.Chord2(sphere.Uniform(rng), centre) < chord2 {
			inside++
		}
	}
	if p := chord2 / 4; math.Abs(inside-n*p) > 4.5*math.Sqrt(n*p*(1-p)) {
		t.Errorf("%v points in the cap, want %v", inside, n*p)
	}
}
