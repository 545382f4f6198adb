// Package sphere has the geometry that targets and proposals on the sphere need:
// conversions, random directions and steps, and an [Index] of nearby points.
//
// A direction is a unit vector. Angles are in degrees, as for mh.Direction.
// Small distances are best given as squared chords, which cost no trigonometry:
// the cap within a squared chord u of its centre has the solid angle πu.
package sphere

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"
)

// Degree is one degree in radians.
const Degree = math.Pi / 180

// At returns the direction with the given longitude and latitude.
func At(lon, lat float64) r3.Vec {
	sinLon, cosLon := math.Sincos(lon * Degree)
	sinLat, cosLat := math.Sincos(lat * Degree)
	return r3.Vec{X: cosLat * cosLon, Y: cosLat * sinLon, Z: sinLat}
}

// LonLat returns the longitude of v, in [0, 360), and its latitude. v may have
// any length.
func LonLat(v r3.Vec) (lon, lat float64) {
	lon = math.Atan2(v.Y, v.X) / Degree
	if lon < 0 {
		lon = min(lon+360, math.Nextafter(360, 0))
	}
	return lon, math.Atan2(v.Z, math.Sqrt(v.X*v.X+v.Y*v.Y)) / Degree
}

// Chord2 returns the squared chord between two directions.
func Chord2(a, b r3.Vec) float64 {
	x, y, z := a.X-b.X, a.Y-b.Y, a.Z-b.Z
	return x*x + y*y + z*z
}

// Chord2Of returns the squared chord that spans an angle of up to 180 degrees.
func Chord2Of(angle float64) float64 {
	half := math.Sin(angle * Degree / 2)
	return 4 * half * half
}

// AngleOf returns the angle that a squared chord spans.
func AngleOf(chord2 float64) float64 { return 2 * math.Asin(min(math.Sqrt(chord2)/2, 1)) / Degree }

// Uniform returns a random direction. Its density is 1/(4π) per steradian.
func Uniform(rng *rand.Rand) r3.Vec { return unit(normal(rng)) }

// Tangent returns a random unit vector at right angles to v.
func Tangent(v r3.Vec, rng *rand.Rand) r3.Vec { return unit(r3.Cross(v, normal(rng))) }

// Along returns the direction at the given angle from v, along the great circle
// on which tangent lies.
func Along(v, tangent r3.Vec, angle float64) r3.Vec {
	sin, cos := math.Sincos(angle * Degree)
	return r3.Add(r3.Scale(cos, v), r3.Scale(sin, tangent))
}

// Step returns a random direction at the given angle from v. As a proposal it
// is symmetric, provided that the angle does not depend on v.
func Step(v r3.Vec, angle float64, rng *rand.Rand) r3.Vec { return Along(v, Tangent(v, rng), angle) }

func normal(rng *rand.Rand) r3.Vec {
	return r3.Vec{X: rng.NormFloat64(), Y: rng.NormFloat64(), Z: rng.NormFloat64()}
}

// unit is r3.Unit without its guard against overflow, which costs more than the rest.
func unit(v r3.Vec) r3.Vec { return r3.Scale(1/math.Sqrt(r3.Norm2(v)), v) }
