package mh

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// A density is what a kernel samples, in the user's parameters: the Target
// itself, or a view of it that another method has made. Values are never NaN
// or +Inf.
type density interface {
	logProb(x []float64) float64
	hasGradient() bool
	logProbGrad(grad, x []float64) float64
	// moveTo says that the chain is now at x, which is often the point last evaluated.
	moveTo(x []float64)
}

// A walker is a position on a density, with the random stream that moves it.
type walker struct {
	density density
	space   *space.Map
	rng     *rand.Rand

	x    []float64
	logp float64
	// version counts the changes of x or of the density. A kernel that caches
	// anything about the position renews it when the version is not its own.
	version int
	// Scratch for the updates of blocks.
	aside, grad []float64
	_           cacheline.Pad
}

func newWalker(d density, s *space.Map, rng *rand.Rand) *walker {
	return &walker{density: d, space: s, rng: rng, x: cacheline.Floats(s.Dim()), logp: math.Inf(-1), version: 1}
}

func (w *walker) persist(a *archive.Archive) { a.Visit(&w.x, &w.logp, &w.version) }

func (w *walker) moveTo(x []float64, logp float64) {
	copy(w.x, x)
	w.logp = logp
	w.version++
	w.density.moveTo(w.x)
}

// accepts is the Metropolis test. It rejects NaN.
func (w *walker) accepts(logRatio float64) bool {
	return logRatio >= 0 || -w.rng.ExpFloat64() < logRatio
}

// freeView shows a walker's density in free coordinates, Jacobian included.
type freeView struct {
	w     *walker
	x, gx []float64 // the point last evaluated, in the user's parameters
	logp  float64   // and its density there
	_     cacheline.Pad
}

func newFreeView(w *walker) *freeView {
	return &freeView{w: w, x: cacheline.Floats(len(w.x)), gx: cacheline.Floats(len(w.x))}
}

func (f *freeView) Value(u []float64) float64 {
	logJacobian := f.w.space.ToUser(f.x, u)
	if math.IsInf(logJacobian, -1) {
		return logJacobian
	}
	f.logp = f.w.density.logProb(f.x)
	return f.logp + logJacobian
}

func (f *freeView) HasGradient() bool { return f.w.density.hasGradient() }

func (f *freeView) Gradient(grad, u []float64) float64 {
	logJacobian := f.w.space.ToUser(f.x, u)
	if math.IsInf(logJacobian, -1) {
		return logJacobian
	}
	f.logp = f.w.density.logProbGrad(f.gx, f.x)
	f.w.space.Pull(grad, f.gx, f.x)
	return f.logp + logJacobian
}

func (f *freeView) Representable(u []float64) bool { return !math.IsInf(f.w.space.ToUser(f.x, u), -1) }

// position writes the walker's free coordinates to u and returns the value there.
func (f *freeView) position(u []float64) float64 {
	f.w.space.ToFree(u, f.w.x)
	return f.w.logp + f.w.space.ToUser(f.x, u)
}

// accept moves the walker to the point last evaluated.
func (f *freeView) accept() { f.w.moveTo(f.x, f.logp) }

// A stream is a generator whose state can be saved.
type stream struct {
	*rand.Rand
	pcg rand.PCG
	_   cacheline.Pad
}

// newStream returns stream number id of a seed.
func newStream(seed, id uint64) *stream {
	mix := func(v uint64) uint64 { // SplitMix64, so that nearby seeds share nothing
		v += 0x9e3779b97f4a7c15
		v = (v ^ v>>30) * 0xbf58476d1ce4e5b9
		v = (v ^ v>>27) * 0x94d049bb133111eb
		return v ^ v>>31
	}
	s := &stream{}
	s.pcg.Seed(mix(seed), mix(mix(seed)^mix(^id)))
	s.Rand = rand.New(&s.pcg)
	return s
}

func (s *stream) persist(a *archive.Archive) { a.Visit(&s.pcg) }
