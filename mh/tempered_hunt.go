package mh

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// huntSteps is the number of warm-up steps over which a quota of probes is spread.
const huntSteps = 100

// huntQuota returns the probes, over all chains, that must find nothing new. It
// grows with the number of pairs of parameters.
func huntQuota(dim int) int { return min(400+400*dim*dim, 50_000) }

// A hunter is one chain's search for modes during the warm-up of Tempered.
//
// Heat alone misses narrow modes: in ten dimensions, one a quarter as wide as
// its neighbour holds a millionth of a hot rung's mass. But modes are seldom
// placed at random. They differ in a few parameters, or lie in a row. So the
// hunter probes such places as well as the replicas' points, and climbs from
// any that a valley parts from the known modes.
type hunter struct {
	scout
	stream *stream
	prior  Prior // nil without one
	pace   int   // probes per step
	huntState

	u, between, drawn []float64
	distance          []float64 // to each landmark
	order             []int
	_                 cacheline.Pad
}

type huntState struct {
	Landmarks []landmark // every known maximum, however slight
	Found     []climb.Peak
	Quota     int // probes left
	Credit    int // evaluations that climbs may still take
	Climbs    int

	Climbing, Polishing bool
	Lead                []float64 // where to climb from next; empty if nowhere
	LeadValue           float64
}

type landmark struct {
	At, Widths []float64
	Height     float64
}

func newHunter(m *model, prior *model, modes []climb.Peak, quota int) *hunter {
	dim := m.space.Free()
	h := &hunter{stream: newStream(0, 0), pace: quota/huntSteps + 1}
	h.eval = m.newEvaluator()
	h.free = newFreeView(newWalker(h.eval, m.space, h.stream.Rand))
	h.climber = climb.New(h.free, dim, 0)
	h.u, h.between, h.drawn = cacheline.Floats(dim), cacheline.Floats(dim), cacheline.Floats(dim)
	if h.Quota = quota; prior != nil {
		h.prior = drawerOf(prior.newEvaluator())
	}
	for i := range modes {
		h.mark(&modes[i])
	}
	return h
}

// drawerOf returns the prior that e evaluates: its clone, if that can be drawn from.
func drawerOf(e *evaluator) Prior {
	if p, ok := e.target.(Prior); ok {
		return p
	}
	return e.model.target.(Prior)
}

func (h *hunter) persist(a *archive.Archive) {
	a.Visit(&h.huntState)
	h.stream.persist(a)
	h.climber.Persist(a)
	h.eval.persist(a)
	persistUser(a, h.eval.target)
}

func (h *hunter) mark(p *climb.Peak) {
	h.Landmarks = append(h.Landmarks, landmark{slices.Clone(p.At), p.Axes.T().RowNorms(), p.Height})
}

func (h *hunter) done() bool { return h.Quota == 0 && !h.Climbing && len(h.Lead) == 0 }

// step probes a few points, starting with x, and climbs for about as long.
func (h *hunter) step(x []float64) {
	before := h.eval.calls
	for i := 0; i < h.pace && h.Quota > 0; i++ {
		if h.Quota--; i == 0 && h.Quota%2 == 0 && h.free.w.space.Contains(x) {
			h.free.w.space.ToFree(h.u, x)
		} else {
			h.choose()
		}
		value := h.free.Value(h.u)
		// Every other climb is from the highest lead, and every other from any.
		if wanted := len(h.Lead) == 0 || h.Climbs%2 == 1 || value > h.LeadValue; wanted && h.parted(h.u, value) {
			h.Lead, h.LeadValue = append(h.Lead[:0], h.u...), value
		}
	}
	h.Credit = min(h.Credit, 0) + max(h.eval.calls-before, 2*h.pace, 4*len(h.u))
	for h.Credit > 0 && (h.Climbing || len(h.Lead) > 0) {
		before = h.eval.calls
		h.climb()
		h.Credit -= 1 + h.eval.calls - before
	}
}

// choose sets u to a place where a mode may be.
func (h *hunter) choose() {
	rng, u := h.stream.Rand, h.u
	logUniform := func(lo, hi float64) float64 { return lo * math.Pow(hi/lo, rng.Float64()) }
	base, other := &h.Landmarks[rng.IntN(len(h.Landmarks))], &h.Landmarks[rng.IntN(len(h.Landmarks))]
	switch kind := rng.Float64(); {
	case kind < 0.03: // about the origin
		reach := logUniform(0.01, 10)
		for i := range u {
			u[i] = reach * rng.NormFloat64()
		}
		return
	case kind < 0.1 && base != other: // in line with two modes
		vec.AxpyTo(u, 4*rng.Float64()-2, floats.SubTo(u, other.At, base.At), base.At)
		return
	}
	// Otherwise some of a mode's coordinates are drawn afresh: from the prior,
	// about as far off as another mode is, or on any scale.
	reach := logUniform(3, 300)
	if base != other && rng.IntN(4) > 0 {
		reach = 0.7 * math.Sqrt(base.distance2(other.At))
	}
	fromPrior := h.prior != nil && rng.IntN(2) == 0 && h.drawFromPrior()
	fresh := func(i int) {
		if u[i] = h.drawn[i]; !fromPrior {
			u[i] = base.At[i] + reach*base.Widths[i]*rng.NormFloat64()
		}
	}
	copy(u, base.At)
	if few := [...]int{0, 0, 1, 2, 2, 2, 2, 2, 2, 3}[rng.IntN(10)]; few > 0 {
		for range few {
			fresh(rng.IntN(len(u)))
		}
		return
	}
	for i := range u {
		fresh(i)
	}
}

func (h *hunter) drawFromPrior() (ok bool) {
	w := h.free.w
	if h.prior.Draw(w.x, w.rng); !w.space.Contains(w.x) {
		return false
	}
	w.space.ToFree(h.drawn, w.x)
	return true
}

// distance2 returns the squared distance to u in widths of the landmark.
func (m *landmark) distance2(u []float64) (sum float64) {
	for i, v := range u {
		z := (v - m.At[i]) / m.Widths[i]
		sum += z * z
	}
	return sum
}

// parted tells whether the density dips on the way from u to each of the nearest
// landmarks.
func (h *hunter) parted(u []float64, value float64) bool {
	if math.IsInf(value, -1) {
		return false
	}
	h.distance, h.order = h.distance[:0], h.order[:0]
	for m := range h.Landmarks {
		h.distance, h.order = append(h.distance, h.Landmarks[m].distance2(u)), append(h.order, m)
	}
	slices.SortFunc(h.order, func(a, b int) int { return cmp.Compare(h.distance[a], h.distance[b]) })
	for _, m := range h.order[:min(len(h.order), 3)] {
		if !h.dips(u, value, &h.Landmarks[m]) {
			return false
		}
	}
	return true
}

func (h *hunter) dips(u []float64, value float64, to *landmark) bool {
	for _, t := range [...]float64{0.15, 0.5} {
		vec.AxpyTo(h.between, t, floats.SubTo(h.between, to.At, u), u)
		next := h.free.Value(h.between)
		if next < value-0.5-1e-9*math.Abs(value) {
			return true
		}
		value = next
	}
	return to.Height < value-0.5
}

// climb does a piece of the climb from the lead.
func (h *hunter) climb() {
	if !h.Climbing {
		if h.Climbing = h.parted(h.Lead, h.LeadValue); h.Climbing { // a newer landmark may explain it
			h.climber.Start(h.Lead, h.LeadValue)
			h.Climbs++
		}
		h.Lead = h.Lead[:0]
		return
	}
	if h.climber.Step() {
		return
	}
	peak := *h.climber.Peak()
	known := slices.ContainsFunc(h.Landmarks, func(m landmark) bool {
		return m.distance2(peak.At) < 100*float64(len(m.At)) && climb.Joined(h.free, &climb.Peak{At: m.At, Height: m.Height}, &peak)
	})
	if !known && !h.Polishing {
		h.climber.Polish(&peak)
		h.Polishing = true
		return
	}
	if h.Climbing, h.Polishing = false, false; !known {
		h.Found = append(h.Found, peak)
		h.mark(&peak)
	}
}

// gather merges what the hunters have found into the modes, and tells whether
// any of it has weight. The hunt then goes on for another quota.
func gather(hunters []*hunter, modes []climb.Peak, quota int) (all []climb.Peak, news bool) {
	var found []climb.Peak
	for _, h := range hunters {
		found = append(found, h.Found...)
	}
	if len(found) == 0 {
		return modes, false
	}
	for _, h := range hunters {
		h.Landmarks, h.Found = h.Landmarks[:len(h.Landmarks)-len(h.Found)], nil
	}
	s := survey{scouts: []*scout{&hunters[0].scout}}
	s.merge(found)
	for _, h := range hunters {
		for i := 0; i < len(s.Modes) && len(h.Landmarks) < 4*maxModes; i++ {
			h.mark(&s.Modes[i])
		}
	}
	s.merge(modes)
	s.weigh()
	if news = len(s.Modes) > len(modes) || s.Modes[0].LogMass() > modes[0].LogMass()+1; !news {
		return modes, false
	}
	for _, h := range hunters {
		h.Quota = quota
	}
	return s.Modes, true
}
