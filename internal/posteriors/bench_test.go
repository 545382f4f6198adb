package posteriors

import (
	"testing"

	"github.com/ergodic/ergodic/internal/shared"
	"github.com/ergodic/ergodic/mh"
)

// BenchmarkModels times building each model up to its first gradient, and a
// gradient after that.
func BenchmarkModels(b *testing.B) {
	for _, name := range Names() {
		p, err := Load(shared.Path(b, "posteriors", name), true)
		if err != nil {
			b.Fatal(err)
		}
		m := p.Model()
		res, err := m.Sample(b.Context(), mh.Config{Draws: 1, SkipVerdict: true})
		if err != nil {
			b.Fatal(err)
		}
		draws, _ := res.Draws.Matrix()
		x, grad := draws.RawRowView(0)[:m.Dim()], make([]float64, m.Dim())
		b.Run(name+"/build", func(b *testing.B) {
			for b.Loop() {
				p.Model().Clone().(mh.GradTarget).LogProbGrad(grad, x)
			}
		})
		b.Run(name+"/gradient", func(b *testing.B) {
			clone := m.Clone().(mh.GradTarget)
			for b.Loop() {
				clone.LogProbGrad(grad, x)
			}
		})
	}
}
