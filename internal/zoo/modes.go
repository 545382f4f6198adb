package zoo

import "slices"

// ThreeModes returns round Gaussian modes with the weights 0.1, 0.3 and 0.6 and
// the widths 1, 0.5 and 2, and their centres, whose first two parameters are given.
func ThreeModes(dim int, layout [3][2]float64) (l Law, centres [][]float64) {
	var modes []Law
	for i, sd := range []float64{1, 0.5, 2} {
		centres = append(centres, append(layout[i][:], make([]float64, dim-2)...))
		modes = append(modes, Gaussian(dim).Scaled(centres[i], slices.Repeat([]float64{sd}, dim)))
	}
	return Mix([]float64{0.1, 0.3, 0.6}, modes...).Named("three modes"), centres
}
