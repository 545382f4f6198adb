// Package chainio reads and writes the chain files of this library and of
// other tools, and reads tables of measurements.
//
// [Read] takes one file, or the root name of a set of files, and tells the
// format by itself:
//
//	run_1.txt, run.paramnames, run.ranges   CosmoMC, GetDist, MontePython
//	run.1.txt, run.updated.yaml             Cobaya
//	run_1.csv                               Stan
//	run.csv                                 R posterior, or any table with a header
//	run.npy                                 NumPy, shaped (chain, draw, parameter)
//
// It may be called on a run in progress. [Load] does the same for a list of
// files, and also reports what it left out and why.
//
// [Write] chooses the format by the extension: .csv for R posterior, .nc for
// ArviZ, .npy for NumPy, and none for GetDist. It never leaves half a file and
// never overwrites; [Replace] overwrites. An [Appender] writes a chain as it
// is drawn.
//
// [ReadValues] and [ReadColumns] read the data that a model is fitted to.
package chainio
