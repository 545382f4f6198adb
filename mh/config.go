package mh

import (
	"cmp"
	"math"
	"reflect"
	"time"

	"github.com/ergodic/ergodic/internal/names"
)

// Config holds the settings of [Sample]. The zero Config is the recommended one.
type Config struct {
	// Method is how to sample. Nil chooses one for the target and tunes it.
	Method Method
	// Chains is the number of chains; 0 means four.
	Chains int
	// Workers bounds the number of goroutines that call the Target; 0 uses
	// all cores. With 1 it is called from the caller's goroutine alone. The
	// draws do not depend on it.
	Workers int
	// Draws is the number of draws kept per chain; 0 runs until converged.
	Draws int
	// Thin keeps one step in Thin. With 0 every step is kept, except that a
	// self-tuned run until convergence keeps about four per effective draw
	// when it mixes more slowly than that.
	Thin int
	// Warmup is the number of steps per chain before the first draw. 0 ends
	// warm-up when it has learnt enough, and [NoWarmup] leaves it out.
	Warmup int

	// MinESS is the bulk effective sample size that every parameter must
	// reach; 0 means 1000.
	MinESS float64
	// MinTailESS is the same for the 5% and 95% quantiles; 0 means half of MinESS.
	MinTailESS float64
	// MaxRHat is the R-hat that every parameter must stay below; 0 means 1.01.
	MaxRHat float64
	// Judge names the parameters and derived quantities on which convergence
	// is judged; nil means all. Use it where labels are arbitrary. "beta" also
	// stands for beta[1], beta[2], ...
	Judge []string
	// SkipVerdict returns a fixed number of Draws without judging their
	// convergence, as for a short run in a unit test.
	SkipVerdict bool

	// Init is none, one point to scatter the chains around, or one point per
	// chain. Self-tuned methods look for the mass from there.
	Init [][]float64
	// Seed fixes the draws; 0 is a seed like any other.
	Seed uint64

	// MaxEvaluations bounds the calls of the Target, give or take a step per
	// chain. With 0, a run of fixed length gets what it needs, and a run until
	// convergence 4 million plus 200,000 per parameter (up to 200), for four
	// chains and a MinESS of 1000 and in proportion for more.
	MaxEvaluations int
	// MaxMemory bounds the bytes that the kept draws take; 0 means 4 GiB.
	MaxMemory int64

	// Checkpoint is a file to which the run is saved as it goes and when it is
	// cancelled. If the file is there, the run goes on from it and ends with the
	// draws of one that was never stopped. A finished run returns at once, unless
	// Draws, a threshold or a limit now asks for more. A change of any other
	// setting that shapes the draws, or of the Target, is an [ErrCheckpoint].
	//
	// A Target or Proposal with state that must last across a resume implements
	// [encoding.BinaryMarshaler] and [encoding.BinaryUnmarshaler].
	Checkpoint string
	// SaveEvery is the time between saves. 0 means ten seconds, or up to ten
	// minutes where that is needed to keep their cost to 1%.
	SaveEvery time.Duration
	// Output is the root name of chain files to which the draws are written as
	// they come. chainio.Read and GetDist open them, during the run too. Memory
	// is then bounded: the verdict and the Result of a long run rest on an evenly
	// thinned copy. Files of another run are never overwritten.
	Output string

	// Progress, if not nil, is called after each stage of the run and a few
	// times a second in between: one call at a time, from any goroutine.
	// Package progress has one that is ready made.
	Progress func(Progress)
}

// NoWarmup as [Config.Warmup] keeps the draws from the first step on.
const NoWarmup = -1

// MaxChains is the largest number of chains in one run.
const MaxChains = 10_000

// settings is a Config that has been checked, with its defaults filled in.
type settings struct {
	Config
	budget int // evaluations per chain
}

func (cfg Config) resolve(m *model) (settings, error) {
	if err := cfg.check(); err != nil {
		return settings{}, err
	}
	cfg.Chains = cmp.Or(cfg.Chains, 4)
	cfg.MinESS = cmp.Or(cfg.MinESS, 1000)
	cfg.MinTailESS = cmp.Or(cfg.MinTailESS, cfg.MinESS/2)
	cfg.MaxRHat = cmp.Or(cfg.MaxRHat, 1.01)
	cfg.MaxMemory = cmp.Or(cfg.MaxMemory, 4<<30)
	if m := reflect.ValueOf(cfg.Method); m.Kind() == reflect.Pointer && m.IsNil() {
		return settings{}, errorf(ErrConfig, "Method is a nil %T; give a value, or leave Method nil", cfg.Method)
	}
	if cfg.Method == nil {
		cfg.Method = automatic{}
	}
	all := make([]string, len(m.params))
	for i, p := range m.params {
		all[i] = p.Name
	}
	judged, unknown := names.Expand(all, cfg.Judge)
	if unknown != nil {
		return settings{}, errorf(ErrConfig, "Judge: %w", unknown)
	}
	m.judged = nil
	for _, i := range judged {
		m.judged = append(m.judged, all[i])
	}
	if n := len(cfg.Init); n > 1 && n != cfg.Chains {
		return settings{}, errorf(ErrConfig, "Init has %d points for %d chains; give none, one, or one per chain", n, cfg.Chains)
	}
	for k, x := range cfg.Init {
		if err := m.checkStart(x); err != nil {
			return settings{}, errorf(ErrConfig, "Init[%d] %w", k, err)
		}
	}
	s := settings{Config: cfg, budget: max(1, cfg.MaxEvaluations/cfg.Chains)}
	if cfg.MaxEvaluations == 0 {
		perChain := 1e6 + 5e4*float64(min(m.space.Dim(), 200))
		s.budget = int(min(perChain*max(1, max(cfg.MinESS, cfg.MinTailESS)/250/float64(cfg.Chains)), math.MaxInt/2))
	}
	return s, nil
}

func (cfg Config) check() error {
	for _, field := range []struct {
		name  string
		value float64
	}{
		{"Chains", float64(cfg.Chains)}, {"Workers", float64(cfg.Workers)}, {"Draws", float64(cfg.Draws)},
		{"Thin", float64(cfg.Thin)}, {"MinESS", cfg.MinESS}, {"MinTailESS", cfg.MinTailESS}, {"MaxRHat", cfg.MaxRHat},
		{"MaxEvaluations", float64(cfg.MaxEvaluations)}, {"MaxMemory", float64(cfg.MaxMemory)}, {"SaveEvery", cfg.SaveEvery.Seconds()},
	} {
		if !(field.value >= 0) || math.IsInf(field.value, 0) {
			return errorf(ErrConfig, "%s is %v; it must be finite and positive, or 0 for the default", field.name, field.value)
		}
	}
	switch {
	case cfg.Chains > MaxChains:
		return errorf(ErrTooLarge, "Chains is %d, and the limit is %d", cfg.Chains, MaxChains)
	case float64(max(cfg.Draws, 1))*float64(cfg.Thin) > 1e15:
		return errorf(ErrTooLarge, "Draws times Thin is over the limit of 1e15 steps")
	case cfg.Warmup < NoWarmup:
		return errorf(ErrConfig, "Warmup is %d; it must be positive, 0 for the default, or NoWarmup", cfg.Warmup)
	case cfg.MaxRHat != 0 && cfg.MaxRHat <= 1:
		return errorf(ErrConfig, "MaxRHat is %v; it must be above 1", cfg.MaxRHat)
	case cfg.Judge != nil && len(cfg.Judge) == 0:
		return errorf(ErrConfig, "Judge is empty; name a quantity, or leave it nil to judge all")
	case cfg.SaveEvery != 0 && cfg.Checkpoint == "":
		return errorf(ErrConfig, "SaveEvery has no effect without a file to save to; set Checkpoint too")
	case cfg.SkipVerdict && cfg.Draws == 0:
		return errorf(ErrConfig, "SkipVerdict leaves no rule for when to stop; set Draws too")
	case cfg.SkipVerdict && (cfg.MinESS != 0 || cfg.MinTailESS != 0 || cfg.MaxRHat != 0 || cfg.Judge != nil):
		return errorf(ErrConfig, "MinESS, MinTailESS, MaxRHat and Judge have no effect with SkipVerdict; remove them or it")
	}
	return nil
}
