package figure

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/ergodic/ergodic/diag"
)

// Trace draws each chain's values against the number of the draw, for the named
// parameters or for all that are neither derived nor constant, up to 120. Long
// chains are drawn as the range that they cover, so no excursion is lost.
// Divergent transitions are marked along the bottom.
func Trace(path string, d *diag.Draws, names ...string) (*Figure, error) {
	subjects, err := choose(path, d, names, maxPanels)
	if err != nil {
		return nil, err
	}
	columns := min(1+(len(subjects)-1)/5, 2) + len(subjects)/30
	f := newGrid(len(subjects), columns, max(6.6*vg.Inch/vg.Length(columns), 3.3*vg.Inch), 1.25*vg.Inch)
	f.Legend = chainKeys(d)
	divergent := divergences(d)
	if divergent != nil {
		f.Legend = append(f.Legend, Key{"divergent", newDots(nil, ink, 1.5)})
	}
	for k, s := range subjects {
		chains, longest := d.Param(s.index), 0
		for _, chain := range chains {
			longest = max(longest, len(chain))
		}
		lo, hi := extent(chains...)
		view := widened(lo, hi, 0.07)
		panel := newPanel([2]float64{0, float64(max(longest-1, 1))}, view)
		stride := 1 + longest/min(max(8000/len(chains), 50), 600/columns)
		for c, chain := range chains {
			panel.Add(traceOf(chain, stride, colourOf(c), (view[1]-view[0])/200))
		}
		if divergent != nil {
			marks := newDots(nil, ink, 1.5)
			for i, at := range divergent {
				if i%(1+len(divergent)/maxDots) == 0 {
					marks.at = append(marks.at, plotter.XY{X: at, Y: view[0] + 0.03*(view[1]-view[0])})
				}
			}
			panel.Add(marks)
		}
		if lo > hi {
			f.fail(panel, "no finite draws", s.Name+" has no finite draws")
		}
		panel.Y.Label.Text, panel.X.Tick.Marker = s.label(), roundTicks{whole: true, hidden: k+columns < len(subjects)}
		if k+columns >= len(subjects) {
			panel.X.Label.Text = "draw"
		}
		f.set(k, panel)
	}
	return f.finish(path)
}

// traceOf draws a chain as a line, or as its range over every stride draws,
// widened by pad so that a stuck chain shows.
func traceOf(chain []float64, stride int, colour color.NRGBA, pad float64) drawing {
	if stride <= 4 {
		line := make(plotter.XYs, len(chain))
		for t, v := range chain {
			line[t] = plotter.XY{X: float64(t), Y: v}
		}
		return curve(faded(colour, 0.75), 0.6, line)
	}
	var x, lows, highs []float64
	for t := 0; t < len(chain); t += stride {
		end := min(t+stride+1, len(chain))
		if lo, hi := extent(chain[t:end]); lo <= hi {
			x, lows, highs = append(x, float64(t+end-1)/2), append(lows, lo-pad), append(highs, hi+pad)
		}
	}
	return between(x, lows, highs, faded(colour, 0.45))
}

// divergences returns the numbers of the divergent draws within their chains.
func divergences(d *diag.Draws) (at []float64) {
	for k := range d.NumChains() {
		c, t := d.Chain(k), 0
		for row, mark := range c.Stats["divergent"] {
			if mark > 0 {
				at = append(at, float64(t))
			}
			if t++; c.Repeats != nil {
				t += c.Repeats[row] - 1
			}
		}
	}
	return at
}

// chainKeys names the chains, if each has a colour of its own.
func chainKeys(d *diag.Draws) (keys []Key) {
	for k := 0; k < d.NumChains() && d.NumChains() <= len(palette); k++ {
		keys = append(keys, Key{fmt.Sprintf("chain %d", k), curve(colourOf(k), 1.5)})
	}
	return keys
}

// fail says briefly in a panel, and fully in the notes, why it is empty.
func (f *Figure) fail(panel *plot.Plot, brief, cause string) {
	panel.Add(remark(brief))
	f.Notes = append(f.Notes, strings.TrimPrefix(cause, "diag: "))
}

// Autocorrelation draws the autocorrelation, averaged over the chains, out to a
// few times the longest autocorrelation time. It chooses parameters as [Trace]
// does.
func Autocorrelation(path string, d *diag.Draws, names ...string) (*Figure, error) {
	subjects, err := choose(path, d, names, maxPanels)
	if err != nil {
		return nil, err
	}
	times, errs, maxLag := make([]float64, len(subjects)), make([]error, len(subjects)), 20
	for k, s := range subjects {
		if times[k], errs[k] = d.AutocorrTime(s.index); finite(times[k]) {
			maxLag = max(maxLag, int(4*times[k]))
		}
	}
	f := newSquareGrid(len(subjects))
	for k, s := range subjects {
		rho := d.Autocorrelation(s.index, maxLag)
		var x, y []float64
		for lag := 0; lag < len(rho); lag += 1 + len(rho)/1000 {
			x, y = append(x, float64(lag)), append(y, rho[lag])
		}
		lowest, _ := extent(y)
		panel := newPanel([2]float64{0, float64(max(len(rho)-1, 1))}, [2]float64{min(-0.15, lowest-0.05), 1.05})
		panel.X.Label.Text, panel.X.Tick.Marker, panel.Title.Text = "lag", roundTicks{whole: true}, s.label()
		if k%len(f.Plots[0]) == 0 {
			panel.Y.Label.Text = "autocorrelation"
		}
		if math.IsNaN(times[k]) {
			f.fail(panel, "undefined", fmt.Sprint(errs[k]))
		} else {
			relation := "="
			if errors.Is(errs[k], diag.ErrTooShort) { // short chains understate it
				relation, f.Notes = `\ge`, append(f.Notes, strings.TrimPrefix(errs[k].Error(), "diag: "))
			}
			panel.Title.Text += ":  " + Math(`\tau_{\rm int}`+relation+" "+mathNumber(diag.Format(times[k], times[k])))
			panel.Add(between(x, make([]float64, len(x)), y, faded(colourOf(0), 0.25)), horizontal(0), curve(colourOf(0), 1.2, zip(x, y)))
		}
		f.set(k, panel)
	}
	return f.finish(path)
}

// Ranks draws, for each chain, the histogram of its draws' ranks among those of
// all chains. Chains that agree stay near the dashed line. It chooses parameters
// as [Trace] does.
func Ranks(path string, d *diag.Draws, names ...string) (*Figure, error) {
	subjects, err := choose(path, d, names, maxPanels)
	if err != nil {
		return nil, err
	}
	if d.NumChains() < 2 {
		return nil, invalid("ranks compare chains, and there is only one; draw its Trace instead")
	}
	bins := min(max(d.Len()/d.NumChains()/20, 4), 20)
	f := newSquareGrid(len(subjects))
	f.Legend = chainKeys(d)
	for k, s := range subjects {
		shares := d.RankHistogram(s.index, bins)
		_, highest := extent(shares...)
		panel := newPanel([2]float64{0, 1}, [2]float64{0, max(2, 1.08*highest*float64(bins))})
		panel.X.Label.Text, panel.Title.Text = "rank", s.label()
		if k%len(f.Plots[0]) == 0 {
			panel.Y.Label.Text = "density"
		}
		for c, share := range shares {
			var steps plotter.XYs
			for b, v := range share {
				y := v * float64(bins)
				steps = append(steps, plotter.XY{X: float64(b) / float64(bins), Y: y}, plotter.XY{X: float64(b+1) / float64(bins), Y: y})
			}
			panel.Add(curve(faded(colourOf(c), 0.85), 1, steps))
		}
		if shares == nil {
			f.fail(panel, "undefined", s.Name+" has draws that are NaN")
		} else {
			panel.Add(horizontal(1))
		}
		f.set(k, panel)
	}
	return f.finish(path)
}
