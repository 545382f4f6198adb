package checkpoint

import (
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/diag"
)

// Settings are what a run must keep from its start to its end.
type Settings struct {
	Params []Param    `json:"params"`
	Method string     `json:"method"`
	Chains int        `json:"chains"`
	Seed   uint64     `json:"seed,string"`
	Thin   int        `json:"thin"`
	Warmup int        `json:"warmup"`
	Init   [][]Number `json:"init"`
	Output bool       `json:"output"` // the draws go to chain files
	Stream bool       `json:"stream"` // or to an iterator
}

// A Param is a diag.Param as it is stored.
type Param struct {
	Name     string `json:"name"`
	Label    string `json:"label,omitempty"`
	Lo       Number `json:"lo"`
	Hi       Number `json:"hi"`
	Derived  bool   `json:"derived,omitempty"`
	Periodic bool   `json:"periodic,omitempty"`
}

// Params returns params as they are stored.
func Params(params []diag.Param) []Param {
	stored := make([]Param, len(params))
	for i, p := range params {
		stored[i] = Param{string([]rune(p.Name)), p.Label, Number(p.Lo), Number(p.Hi), p.Derived, p.Periodic} // JSON keeps valid UTF-8 alone
	}
	return stored
}

// String leaves out the label, which a run may change.
func (p Param) String() string {
	s := fmt.Sprintf("%q", p.Name)
	if p.Lo != p.Hi {
		s += fmt.Sprintf(" from %g to %g", p.Lo, p.Hi)
	}
	if p.Derived {
		s += " (derived)"
	}
	if p.Periodic {
		s += " (periodic)"
	}
	return s
}

// Dim returns the number of parameters that are not derived.
func (s *Settings) Dim() int {
	if i := slices.IndexFunc(s.Params, func(p Param) bool { return p.Derived }); i >= 0 {
		return i
	}
	return len(s.Params)
}

// Difference says how s differs from other, or returns "".
func (s *Settings) Difference(other *Settings) string {
	type field struct {
		name       string
		own, other any
	}
	fields := []field{{"the number of parameters and derived quantities", len(s.Params), len(other.Params)}}
	for i := range min(len(s.Params), len(other.Params)) {
		if s.Params[i] != other.Params[i] {
			fields = append(fields, field{fmt.Sprintf("parameter %d", i), s.Params[i], other.Params[i]})
		}
	}
	given := map[bool]string{true: "used", false: "not used"}
	for _, f := range append(fields, []field{
		{"Method", s.Method, other.Method}, {"Chains", s.Chains, other.Chains}, {"Seed", s.Seed, other.Seed},
		{"Thin", s.Thin, other.Thin}, {"Warmup", s.Warmup, other.Warmup}, {"Init", s.Init, other.Init},
		{"Output", given[s.Output], given[other.Output]}, {"a Stream", given[s.Stream], given[other.Stream]},
	}...) {
		if own, other := fmt.Sprint(f.own), fmt.Sprint(f.other); own != other {
			return fmt.Sprintf("%s is %.200s there and %.200s here", f.name, own, other)
		}
	}
	return ""
}

// Agree tells whether a value that was worked out again is the same to rounding.
func Agree(again, stored float64) bool {
	return again == stored || math.IsNaN(again) && math.IsNaN(stored) ||
		math.Abs(again-stored) <= 1e-6+1e-10*min(math.Abs(stored), math.MaxFloat64)
}

// OtherModel returns the error for a value that the Target no longer gives.
func OtherModel(what string, stored, again float64) error {
	return fmt.Errorf("the model or its data differ, as %s at a stored point was %v and is now %v", what, stored, again)
}
