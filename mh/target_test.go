package mh_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/spatial/r1"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

func TestGonumDistributionsNeedNoDeclarations(t *testing.T) {
	box := distmv.NewUniform([]r1.Interval{{Min: 1000, Max: 1001}, {Min: -3e-9, Max: -2e-9}}, nil)
	mhtest.Marginal(t, converged(t, box, mh.Config{}).Draws, "x[1]", distuv.Uniform{Min: 1000, Max: 1001})
	shares := distmv.NewDirichlet([]float64{2, 3, 4}, nil)
	mhtest.Marginal(t, converged(t, shares, mh.Config{}).Draws, "x[1]", distuv.Beta{Alpha: 2, Beta: 7})
}

// A scratch holds a number while other goroutines get a turn.
type scratch struct {
	mu    sync.Mutex // keeps the race detector out of it
	value float64
}

func (s *scratch) hold(v float64) float64 {
	s.mu.Lock()
	s.value = v
	s.mu.Unlock()
	runtime.Gosched()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.value
}

func TestASharedScratchBufferIsNamed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the chains take turns
	var shared scratch
	target := mh.GradFunc(2, func(grad, x []float64) float64 {
		grad[0], grad[1] = -x[0], -x[1]
		return shared.hold(bell(x))
	})
	for _, method := range []mh.Method{nil, mh.NUTS{}, mh.Tempered{}, mh.Ensemble{}, mh.Slice{}} {
		for seed := range uint64(3) {
			wantError(t, fmt.Sprintf("%T", method), target, mh.Config{Method: method, Seed: seed}, mh.ErrDensity, "scratch buffer")
		}
	}
}

// selfCloning is a Target and a Proposal whose Clone returns its own type.
type selfCloning struct{ own *scratch }

func (selfCloning) Dim() int                      { return 1 }
func (selfCloning) Clone() selfCloning            { return selfCloning{new(scratch)} }
func (s selfCloning) LogProb(x []float64) float64 { return s.own.hold(bell(x)) }

func (s selfCloning) Propose(dst, _ []float64, rng *rand.Rand) float64 {
	dst[0] += s.own.hold(2 * rng.NormFloat64())
	return 0
}

func TestCloneMayReturnItsOwnType(t *testing.T) {
	res := converged(t, selfCloning{}, mh.Config{Method: mh.Metropolis{Proposal: selfCloning{}}})
	mhtest.Marginal(t, res.Draws, "x[1]", distuv.UnitNormal)
}

// These replace a method of what they embed, and inherit its Clone.
type (
	shiftedTarget  struct{ *drifting }
	widerProposal  struct{ cycling }
	shiftedInClone struct{ shiftedTarget }
)

func (s shiftedTarget) LogProb(x []float64) float64                 { return bell([]float64{x[0] - 5, x[1]}) }
func (*widerProposal) Propose(_, _ []float64, _ *rand.Rand) float64 { return 0 }
func (s shiftedInClone) Clone() mh.Target                           { return &s }

func TestAnInheritedCloneIsRefused(t *testing.T) {
	wantError(t, "target", shiftedTarget{&drifting{}}, mh.Config{}, mh.ErrConfig, "embeds *mh_test.drifting")
	wantError(t, "proposal", mh.Func(2, bell), mh.Config{Method: mh.Metropolis{Proposal: &widerProposal{}}}, mh.ErrConfig, "embeds mh_test.cycling")
	mhtest.Mean(t, converged(t, shiftedInClone{}, mh.Config{}).Draws, "x[1]", 5)
}

func TestGradientOfARoundedDensity(t *testing.T) {
	for _, offset := range []float64{0, -1e3, -1e5} {
		single := func(factor float64) mh.Target {
			return mh.GradFunc(3, func(grad, x []float64) float64 {
				grad[0], grad[1], grad[2] = -x[0], -factor*x[1], -math.Sinh(x[2])
				return float64(float32(offset + bell(x[:2]) - math.Cosh(x[2])))
			})
		}
		for seed := range uint64(5) {
			cfg := mh.Config{Method: mh.NUTS{}, Seed: seed}
			mhtest.SD(t, converged(t, single(1), cfg).Draws, "x[2]", 1)
			wantError(t, fmt.Sprint(offset), single(2), cfg, mh.ErrGradient, "component 1")
		}
	}
}

func TestANilPointerIsNoMethod(t *testing.T) {
	wantError(t, "nil", mh.Func(1, bell), mh.Config{Method: (*mh.NUTS)(nil)}, mh.ErrConfig, "nil *mh.NUTS")
}

func TestAStandInForMinusInfinityIsNoStart(t *testing.T) {
	for _, floor := range []float64{-1e10, -1e30, -1e300, -math.MaxFloat64} {
		target := mh.Func(2, func(x []float64) float64 {
			if x[0] < 10 || x[0] > 20 {
				return floor
			}
			return bell(x[1:])
		})
		mhtest.Marginal(t, converged(t, target, mh.Config{}).Draws, "x[1]", distuv.Uniform{Min: 10, Max: 20})
	}
}

func TestACurvedRidgeWithoutEndIsSuspected(t *testing.T) {
	skipIfShort(t)
	product := mh.GradFunc(2, func(grad, x []float64) float64 {
		miss := 10 * (x[0]*math.Exp(x[1]) - 3)
		grad[0], grad[1] = -10*miss*math.Exp(x[1]), -10*miss*x[0]*math.Exp(x[1])
		return -miss * miss / 2
	})
	if _, err := mh.Sample(t.Context(), product, mh.Config{}); err == nil || !strings.Contains(err.Error(), "bounds or") {
		t.Errorf("got %v", err)
	}
}

// The density of a centred hierarchy has no maximum: it rises without end
// towards tau = 0, where it has no mass.
func TestChainsDoNotStartInTheNeckOfAFunnel(t *testing.T) {
	y := []float64{2.8, 0.8, -0.3, 0.7, -0.1, 0.1, 1.8, 1.2}
	centred := mh.GradFunc(2+len(y), func(grad, x []float64) float64 {
		tau, mu := x[0], x[1]
		logp := bell(x[:2]) - float64(len(y))*math.Log(tau)
		grad[0], grad[1] = -tau-float64(len(y))/tau, -mu
		for i, theta := range x[2:] {
			z, miss := (theta-mu)/tau, y[i]-theta
			logp -= (z*z + miss*miss) / 2
			grad[0], grad[1], grad[2+i] = grad[0]+z*z/tau, grad[1]+z/tau, miss-z/tau
		}
		return logp
	})
	for seed := range uint64(60) {
		cfg := mh.Config{Seed: seed, Warmup: mh.NoWarmup, Draws: 1, SkipVerdict: true}
		for _, tau := range converged(t, bounded(centred, 0, math.Inf(1)), cfg).Draws.Param(0) {
			if tau[0] < 1e-14 { // where steps are lost to rounding; from 1e-7 warm-up climbs out
				t.Errorf("seed %d: a chain starts at tau = %v", seed, tau[0])
			}
		}
	}
}
