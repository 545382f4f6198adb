package diag

import "fmt"

// Symptom is the kind of a Problem.
type Symptom int

// The symptoms, the gravest first.
const (
	NotFinite      Symptom = iota + 1 // a draw is NaN or infinite
	Copies                            // two chains hold the same draws
	Stuck                             // a chain does not move, or not for a long stretch
	Divergences                       // the sampler's trajectories diverged
	UnevenWeights                     // a few importance weights outweigh the rest
	DifferentModes                    // chains have settled in different regions
	Drift                             // chains are still on their way
	StepsTooLarge                     // nearly every proposal is rejected
	StepsTooSmall                     // most proposals are accepted and go nowhere
	TooFewDraws                       // nothing is wrong that a longer run would not mend
)

var symptoms = map[Symptom]struct{ name, advice string }{
	NotFinite:      {"not finite", "Look for an overflow or an undefined operation in the model."},
	Copies:         {"chains are copies", "Give each chain its own seed, and load each file once."},
	Stuck:          {"stuck chain", "Try smaller steps or another start, and check the density at that point."},
	Divergences:    {"divergences", "Try smaller steps, or reparametrise where the posterior narrows."},
	UnevenWeights:  {"uneven weights", "Sample the new target itself instead of reweighting."},
	DifferentModes: {"chains in different modes", "Use tempering to weigh the modes, or bounds to keep the one you mean."},
	Drift:          {"drift", "Drop more burn-in or warm up for longer, and check that the posterior is proper."},
	StepsTooLarge:  {"steps too large", "Try a narrower proposal, or let the sampler tune it."},
	StepsTooSmall:  {"steps too small", "Try a wider proposal, or let the sampler tune it."},
	TooFewDraws:    {"too few draws", "Run the chains for longer."},
}

// String names the symptom in a few words.
func (s Symptom) String() string {
	if text, ok := symptoms[s]; ok {
		return text.name
	}
	return fmt.Sprintf("Symptom(%d)", int(s))
}

// Advice says in a sentence what to try.
func (s Symptom) Advice() string { return symptoms[s].advice }
