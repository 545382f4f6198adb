package posteriors

import (
	"math"
	"testing"

	"github.com/ergodic/ergodic/internal/shared"
	"github.com/ergodic/ergodic/mh"
)

// One seed is enough to show that each model is the one that its reference describes.
func TestModelsMatchTheirReferenceMeans(t *testing.T) {
	for _, name := range Names() {
		for _, asExpr := range []bool{false, true} {
			if asExpr && expressions[name] == nil || testing.Short() && name == "diamonds" {
				continue
			}
			p, err := Load(shared.Path(t, "posteriors", name), asExpr)
			if err != nil {
				t.Fatal(err)
			}
			res, err := p.Model().Sample(t.Context(), mh.Config{Seed: 1})
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			for param, want := range p.Reference {
				i := res.Draws.Index(param)
				if z := (res.Draws.Mean(i) - want.Mean) / math.Hypot(res.Draws.MCSE(i), want.MCSE); !(math.Abs(z) < 4.5) {
					t.Errorf("%s: the mean of %s is %.1f errors from %v", name, param, z, want.Mean)
				}
			}
		}
	}
}
