// Package checkpoint reads and writes the file in which a run is saved. Its
// layout, which docs/long-runs.md describes, must open in every later release:
// fields may be added here, but none renamed, removed or given a new meaning.
package checkpoint

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/ergodic/ergodic/diag"
)

// ErrRefused is wrapped by every error of this package.
var ErrRefused = errors.New("mh: checkpoint")

// Errorf returns an ErrRefused about the file at path.
func Errorf(path, format string, args ...any) error {
	return fmt.Errorf("%w %s: %w", ErrRefused, path, fmt.Errorf(format, args...))
}

// A Run is all that a file holds.
type Run struct {
	Settings *Settings `json:"settings,omitempty"`
	Goals    Goals     `json:"goals"`
	Started  bool      `json:"started"` // the chains have found the mass
	Finished bool      `json:"finished"`
	Layout   Layout    `json:"layout"`
	Stride   int       `json:"stride"`   // steps per draw; 0 until warm-up ends
	Halvings int       `json:"halvings"` // the rows are one draw in 2^Halvings
	Restarts int       `json:"restarts"` // how often the run has tuned itself again
	Report   Report    `json:"report"`
	Chains   []Chain   `json:"chains"`

	// State is the samplers' inner state, which only a library with the same
	// StateVersion can use.
	StateVersion string `json:"stateVersion"`
	State        []byte `json:"-"`
}

// Goals say when a run stops, and may change when it is resumed.
type Goals struct {
	Draws          int      `json:"draws"`
	MinESS         float64  `json:"minESS"`
	MinTailESS     float64  `json:"minTailESS"`
	MaxRHat        float64  `json:"maxRHat"`
	Judge          []string `json:"judge"`
	SkipVerdict    bool     `json:"skipVerdict"`
	MaxEvaluations int      `json:"maxEvaluations"`
	MaxMemory      int64    `json:"maxMemory"`
	EvidenceError  float64  `json:"evidenceError,omitempty"`
}

// Verdict judges draws by the goals.
func (g Goals) Verdict(d *diag.Draws) (v diag.Verdict, err error) {
	if g.Judge != nil {
		if d, err = d.Select(g.Judge...); err != nil {
			return v, err
		}
	}
	return d.Verdict(diag.Thresholds{MaxRHat: g.MaxRHat, MinESS: g.MinESS, MinTailESS: g.MinTailESS}), nil
}

// A Report is what a run has to say beside its draws.
type Report struct {
	Method      string   `json:"method"`
	Warmup      int      `json:"warmup"`
	Evaluations int      `json:"evaluations"`
	NaNs        int      `json:"nans"`
	Divergences int      `json:"divergences"`
	ESS         Number   `json:"ess"` // at the last verdict
	Notes       []string `json:"notes"`
	Objections  []string `json:"objections"` // the method's reasons not to trust the draws
	Stopped     string   `json:"stopped"`    // why the run gave up
	Tempering   any      `json:"tempering,omitempty"`
}

// A Chain is where one chain stands, and what it has drawn.
type Chain struct {
	Point   []Number   `json:"point"`
	LogProb Number     `json:"logProb"` // -Inf until the chain has started
	Draws   int        `json:"draws"`
	Steps   int        `json:"steps"` // since warm-up
	Moves   int        `json:"moves"`
	Files   []Position `json:"files,omitempty"` // the ends of its chain files

	// A save holds the rows from FirstRow to Rows, and Queued more that an
	// iterator has yet to yield. Writer.Save sets FirstRow and Queued.
	FirstRow int `json:"firstRow"`
	Rows     int `json:"rows"`
	Queued   int `json:"queued"`

	Columns [][]float64 `json:"-"` // of at least Rows values each
	Queue   []float64   `json:"-"` // row after row
}

// A Position is the end of a chain file.
type Position struct {
	Bytes    int64  `json:"bytes"`
	Draws    int64  `json:"draws"`
	Checksum uint32 `json:"checksum"`
}

// A Layout names the columns of a row: for each walker the parameters, the
// derived quantities and the log density, and then the Stats.
type Layout struct {
	Walkers int      `json:"walkers"` // 1 but for an ensemble; 0 until warm-up ends
	Stats   []string `json:"stats"`
}

// Width returns the length of a row with so many named quantities.
func (l Layout) Width(named int) int { return l.Walkers*(named+1) + len(l.Stats) }

// Ensemble returns the diag.Chain.Ensemble of the walkers of chain k.
func (l Layout) Ensemble(k int) int {
	if l.Walkers == 1 {
		return 0
	}
	return k + 1
}

// Split returns the first rows of chain k by walker, without copying them.
func (l Layout) Split(k int, columns [][]float64, rows int) []diag.Chain {
	if rows == 0 {
		return nil
	}
	cut := make([][]float64, len(columns))
	for j, column := range columns {
		cut[j] = column[:rows:rows]
	}
	var stats map[string][]float64
	if len(l.Stats) > 0 {
		stats = map[string][]float64{}
	}
	end := len(cut) - len(l.Stats)
	for i, name := range l.Stats {
		stats[name] = cut[end+i]
	}
	chains, each := make([]diag.Chain, l.Walkers), end/l.Walkers
	for w := range chains {
		own := cut[w*each:][:each]
		chains[w] = diag.Chain{Values: own[: each-1 : each-1], LogProb: own[each-1], Stats: stats, Ensemble: l.Ensemble(k)}
	}
	return chains
}

// Draws returns the stored draws, or nil if there are none.
func (r *Run) Draws() (*diag.Draws, error) {
	var chains []diag.Chain
	for k, c := range r.Chains {
		chains = append(chains, r.Layout.Split(k, c.Columns, c.Rows)...)
	}
	if chains == nil {
		return nil, nil
	}
	params := make([]diag.Param, len(r.Settings.Params))
	for i, p := range r.Settings.Params {
		params[i] = diag.Param{Name: p.Name, Label: p.Label, Lo: float64(p.Lo), Hi: float64(p.Hi), Derived: p.Derived, Periodic: p.Periodic}
	}
	return diag.New(params, chains...)
}

// Acceptance returns, for each chain with draws, the share of its steps that moved.
func (r *Run) Acceptance() (shares []float64) {
	for _, c := range r.Chains {
		if c.Draws > 0 {
			shares = append(shares, float64(c.Moves)/float64(c.Steps))
		}
	}
	return shares
}

// A Number is stored as a string, since JSON has no infinities.
type Number float64

// MarshalText implements encoding.TextMarshaler.
func (n Number) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Number) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	*n = Number(v)
	return err
}

// Convert returns a copy of x as Numbers, or as float64s.
func Convert[To, From ~float64](x []From) []To {
	out := make([]To, len(x))
	for i, v := range x {
		out[i] = To(v)
	}
	return out
}
