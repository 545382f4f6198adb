// Package sky finds point sources among gamma-ray photons.
//
// Angles are Galactic, in degrees. Fluxes are in 1e-9 photons per cm² and
// second, and for diffuse light also per steradian.
package sky

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/fit/pointprocess"
	"github.com/ergodic/ergodic/mh/sphere"
)

// Sky is what the telescope saw.
type Sky struct {
	Photons   []r3.Vec
	index     *sphere.Index
	exposure  *exposure
	templates []pointprocess.Template
}

// exposure holds the photons per unit of flux, by b and l at every second degree.
type exposure [91][180]float64

// at interpolates bilinearly.
func (e *exposure) at(l, b float64) float64 {
	i, j := min(int(b/2+45), 89), int(l/2)
	s, t := b/2+45-float64(i), l/2-float64(j)
	along := func(row *[180]float64) float64 { return (1-t)*row[j%180] + t*row[(j+1)%180] }
	return (1-s)*along(&e[i]) + s*along(&e[i+1])
}

func newSky(photons []r3.Vec, e *exposure) *Sky {
	sphere.Sort(photons)
	s := &Sky{Photons: photons, index: sphere.NewIndex(photons), exposure: e}
	s.templates = s.diffuseTemplates()
	return s
}

// Load reads a table of photons, with the columns l and b, and one of the
// exposure in cm² s, with the columns l, b and exposure.
func Load(photonFile, exposureFile string) (*Sky, error) {
	columns, err := chainio.ReadColumns(photonFile, "l", "b")
	if err != nil {
		return nil, err
	}
	photons := make([]r3.Vec, len(columns[0]))
	for i, b := range columns[1] {
		if math.Abs(b) > 90 {
			return nil, fmt.Errorf("%s: photon %d has b = %g, which is not from -90 to 90 degrees", photonFile, i, b)
		}
		photons[i] = sphere.At(columns[0][i], b)
	}
	e, err := loadExposure(exposureFile)
	if err != nil {
		return nil, err
	}
	return newSky(photons, e), nil
}

func loadExposure(file string) (*exposure, error) {
	columns, err := chainio.ReadColumns(file, "l", "b", "exposure")
	if err != nil {
		return nil, err
	}
	e := new(exposure)
	for n, value := range columns[2] {
		l, b := columns[0][n], columns[1][n]
		if math.Mod(l, 2) != 0 || math.Mod(b, 2) != 0 || math.Abs(l) > 360 || math.Abs(b) > 90 || value <= 0 {
			return nil, fmt.Errorf("%s: the exposure is %g at l = %g, b = %g; it must be positive, at even degrees", file, value, l, b)
		}
		e[int(b/2+45)][int(l/2+180)%180] = 1e-9 * value
	}
	for i := range e {
		if j := slices.Index(e[i][:], 0); j >= 0 {
			return nil, fmt.Errorf("%s: the exposure at l = %d, b = %d is missing", file, 2*j, 2*i-90)
		}
	}
	return e, nil
}

// centre moves v to the middle of the points around it.
func centre(v r3.Vec, radius float64, index *sphere.Index, points []r3.Vec) r3.Vec {
	for range 3 {
		sum := r3.Scale(1e-9, v)
		for i := range index.Near(v, radius) {
			sum = r3.Add(sum, points[i])
		}
		v = r3.Unit(sum)
	}
	return v
}
