package mh

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// A blocksAdapter gives each block an adapter of its own, whose walkers stand on
// conditional densities, and pools each when its own window has passed.
type blocksAdapter struct {
	watch    *watch
	blocks   []block
	adapters []adapter
	sweeps   []*sweep // by chain
	blocksLessons
}

type blocksLessons struct {
	Due      []int  // by block, the step at which its window ends
	Ready    []bool // by block
	WatchDue int
	ESS, Tau float64 // of the watch's last window
	Checked  bool    // the gradients
}

// A sweep is the kernel of one chain.
type sweep struct {
	w       *walker
	blocks  []block
	views   []*conditional
	kernels []kernel // once frozen
	shares  []int    // the running sum of the repeats, if blocks are picked at random
	steps   int      // in warm-up
	_       cacheline.Pad
}

func newBlocksAdapter(method Blocks, s setup, random bool) *blocksAdapter {
	whole := s.walkers[0]
	a := &blocksAdapter{watch: newWatch(s.walkers, 30), blocks: must(method.resolve(whole.space))}
	a.Ready, a.WatchDue, a.Tau = make([]bool, len(a.blocks)), a.watch.window(), 1
	var shares []int
	if total := 0; random {
		for _, b := range a.blocks {
			total += b.repeat
			shares = append(shares, total)
		}
	}
	for _, w := range s.walkers {
		sw := &sweep{w: w, blocks: a.blocks, shares: shares}
		for _, b := range a.blocks {
			view := &conditional{whole: w, params: b.params, gradient: w.density.hasGradient() && b.usesGradient(w.root().auditor() != nil)}
			view.part = newWalker(view, b.space, w.rng)
			view.follow()
			sw.views = append(sw.views, view)
		}
		a.sweeps = append(a.sweeps, sw)
	}
	for n, b := range a.blocks {
		part := s
		part.walkers, part.modes = nil, marginalModes(s.modes, whole.space.FreeOf(b.params))
		part.conditional = true
		for _, sw := range a.sweeps {
			part.walkers = append(part.walkers, sw.views[n].part)
		}
		a.adapters = append(a.adapters, b.method.newAdapter(part))
		a.Due = append(a.Due, a.nextDue(n))
	}
	return a
}

// marginalModes returns the modes in some of their coordinates, with the same weights.
func marginalModes(modes []climb.Peak, coords []int) (marginal []climb.Peak) {
	for _, mode := range modes {
		// With those coordinates first, the triangle begins with their own.
		axes, sorted := mode.Axes.T(), square.New(len(mode.At))
		order := slices.Clone(coords)
		for i := range mode.At {
			if !slices.Contains(coords, i) {
				order = append(order, i)
			}
		}
		for j, i := range order {
			copy(sorted.Row(j), axes.Row(i))
		}
		triangle, shape := sorted.Triangle(), square.New(len(coords))
		p := climb.Peak{Summit: mode.Summit}
		for j, i := range coords {
			p.At = append(p.At, mode.At[i])
			copy(shape.Row(j), triangle.Row(j))
		}
		p.Axes, p.LogSize = shape.T(), shape.LogDiagonal()
		p.Height = mode.LogMass() - p.LogSize
		marginal = append(marginal, p)
	}
	return marginal
}

// each makes the updates of one step.
func (s *sweep) each(update func(n int)) {
	visit := func(n, times int) {
		for range times {
			s.views[n].follow()
			update(n)
			s.w.settle()
		}
	}
	if s.shares == nil {
		for n := range s.blocks {
			visit(n, s.blocks[n].repeat)
		}
		return
	}
	total := s.shares[len(s.shares)-1]
	for range total {
		n, _ := slices.BinarySearch(s.shares, 1+s.w.rng.IntN(total))
		visit(n, 1)
	}
}

func (s *sweep) step() { s.each(func(n int) { s.kernels[n].step() }) }

func (a *blocksAdapter) steps() int { return a.sweeps[0].steps }

func (a *blocksAdapter) nextDue(n int) int {
	repeat := a.blocks[n].repeat
	return a.steps() + (a.adapters[n].window()+repeat-1)/repeat
}

// window has a floor, or many blocks would cut warm-up into many small rounds.
func (a *blocksAdapter) window() int {
	return max(min(slices.Min(a.Due), a.WatchDue)-a.steps(), a.steps()/16, 1)
}

func (a *blocksAdapter) tune(k int) {
	s := a.sweeps[k]
	if k == 0 && !a.Checked {
		a.checkGradients(s)
	}
	s.each(func(n int) { a.adapters[n].tune(k) })
	s.steps++
	a.watch.observe(k)
}

// checkGradients does what the survey cannot where a parameter is discrete.
func (a *blocksAdapter) checkGradients(s *sweep) {
	if a.Checked = true; !s.w.space.Has(space.Discrete) {
		return
	}
	for n, view := range s.views {
		if b := a.blocks[n]; view.gradient && !b.space.Has(space.Discrete) && !is[*burnIn](a.adapters[n]) {
			view.follow()
			checkGradient(newFreeView(view.part))
		}
	}
}

// between calls f, which may evaluate the densities of block n, between two steps.
func (a *blocksAdapter) between(n int, f func()) {
	for _, s := range a.sweeps {
		s.views[n].follow()
	}
	f()
	for _, s := range a.sweeps {
		s.w.settle()
	}
}

func (a *blocksAdapter) pool() tuning {
	for n, part := range a.adapters {
		if a.steps() >= a.Due[n] {
			a.between(n, func() { a.Ready[n] = part.pool().ready || a.Ready[n] })
			a.Due[n] = a.nextDue(n)
		}
	}
	if a.steps() >= a.WatchDue {
		a.ESS, a.Tau = a.watch.close()
		a.WatchDue = a.steps() + a.watch.window()
	}
	tuned := !slices.Contains(a.Ready, false) || a.watch.trace != nil && a.ESS >= maxWatchESS
	return tuning{ready: tuned && a.ESS >= minWatchESS, tau: a.Tau}
}

func (a *blocksAdapter) freeze() {
	a.watch.freeze()
	for n, part := range a.adapters {
		a.between(n, part.freeze)
	}
}

func (a *blocksAdapter) kernel(k int) kernel {
	s := a.sweeps[k]
	s.kernels = s.kernels[:0]
	for _, part := range a.adapters {
		s.kernels = append(s.kernels, part.kernel(k))
	}
	return s
}

func (a *blocksAdapter) review(r *Result, minESS float64) (objections []objection) {
	var methods []string
	counts := map[string]int{}
	for n, part := range a.adapters {
		for _, o := range part.review(r, minESS) {
			if o.text = fmt.Sprintf("block %d: %s", n, o.text); len(objections) < 8 {
				objections = append(objections, o)
			}
		}
		name, _, _ := strings.Cut(r.Method, ":")
		if counts[name]++; counts[name] == 1 {
			methods = append(methods, name)
		}
	}
	for i, name := range methods {
		if counts[name] > 1 {
			methods[i] = fmt.Sprintf("%d of %s", counts[name], name)
		}
	}
	r.Method = "Blocks: " + strings.Join(methods, ", ")
	return objections
}

func (a *blocksAdapter) persist(ar *archive.Archive) {
	ar.Visit(&a.blocksLessons)
	a.watch.persist(ar)
	for _, s := range a.sweeps {
		ar.Visit(&s.steps)
		for _, view := range s.views {
			ar.Visit(&view.seen)
			view.part.persist(ar)
		}
	}
	for _, part := range a.adapters {
		part.persist(ar)
	}
}
