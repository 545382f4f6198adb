// Package posteriors holds the benchmark posteriors, written through the public
// API as a user would write them. Their data are not part of the repository.
package posteriors

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ergodic/ergodic/fit"
)

// A Posterior is a benchmark whose data have been read.
type Posterior struct {
	// Reference holds the known moments of each reported parameter.
	Reference map[string]Moments
	name      string
	data      data
	declare   func(m *fit.Model, d *data)
}

// Moments summarise a parameter's reference posterior.
type Moments struct {
	Mean, SD, Q05, Q50, Q95 float64
	MCSE                    float64 `json:"mcse_mean"` // of Mean; 0 for quadrature
}

// Names returns the names of the posteriors, which are those of their folders.
func Names() []string { return slices.Sorted(maps.Keys(models)) }

// Load reads the posterior in the folder dir. The two muon curves are Go funcs
// unless asExpr is set; all the other models are expressions either way.
func Load(dir string, asExpr bool) (*Posterior, error) {
	name := filepath.Base(dir)
	p := &Posterior{name: name, declare: models[name]}
	if p.declare == nil {
		return nil, fmt.Errorf("posteriors: no model is named %q; there are %v", name, Names())
	}
	if declare := expressions[name]; asExpr && declare != nil {
		p.declare = declare
	}
	reference := struct{ Parameters *map[string]Moments }{&p.Reference}
	for file, dst := range map[string]any{"data.json": &p.data, "reference.json": &reference} {
		text, err := os.ReadFile(filepath.Join(dir, file))
		if err == nil {
			err = json.Unmarshal(text, dst)
		}
		if err != nil {
			return nil, fmt.Errorf("posteriors: %s of %s: %w", file, name, err)
		}
	}
	return p, nil
}

// PerPoint switches to a Go func that takes one point at a time, or returns an
// error if the model has no such second form.
func (p *Posterior) PerPoint() error {
	declare := perPoint[p.name]
	if declare == nil {
		return fmt.Errorf("posteriors: %s has no curve that takes batches of points", p.name)
	}
	p.declare = declare
	return nil
}

// Model builds the model afresh. A benchmark counts the time that this takes.
func (p *Posterior) Model() *fit.Model {
	m := new(fit.Model)
	p.declare(m, &p.data)
	return m
}

// data has the fields of all the data files. Both spellings of a name are
// listed where files differ by case alone, which encoding/json would confuse.
type data struct {
	J, K      int
	Length    int       `json:"T"`
	Times     []float64 `json:"t"`
	TMax      float64   `json:"t_max"`
	Counts    []float64
	Y, Sigma  []float64
	Sigma1    float64
	X         [][]float64
	KidScore  []float64 `json:"kid_score"`
	MomHS     []float64 `json:"mom_hs"`
	MomIQ     []float64 `json:"mom_iq"`
	Floor     []float64 `json:"floor_measure"`
	LogRadon  []float64 `json:"log_radon"`
	CountyIdx []int     `json:"county_idx"`
}
