package figure

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// roundTicks chooses round values whose labels fit. gonum's ticker does not
// know the length of its axis, so its labels collide in small panels.
type roundTicks struct {
	hidden  bool // ticks without labels
	whole   bool // the axis counts something
	flanked bool // another panel adjoins, so labels stay within the axis

	// Set when the figure is drawn.
	length   vg.Length
	style    text.Style
	vertical bool
	offset   float64 // labels show (value - offset) / 10^power
	power    int
}

// fitted returns the ticker for an axis of a known length, and what the axis's
// label must add to say how the numbers are shortened.
func (t roundTicks) fitted(a plot.Axis, length vg.Length, vertical bool) (roundTicks, string) {
	t.length, t.style, t.vertical = length, a.Tick.Label, vertical
	span, suffix := a.Max-a.Min, ""
	if !(span > 0) || math.IsInf(span, 0) {
		return t, ""
	}
	if span < 1e-4*math.Abs(a.Min) {
		power := int(math.Ceil(math.Log10(span)))
		digits := math.Trunc(a.Min / math.Pow10(power))
		t.offset, _ = strconv.ParseFloat(fmt.Sprintf("%.0fe%d", digits, power), 64)
		suffix = " − "
		if t.offset < 0 {
			suffix = " + "
		}
		suffix += Math(mathNumber(strconv.FormatFloat(math.Abs(t.offset), 'g', 15, 64)))
	}
	if power := int(math.Floor(math.Log10(max(math.Abs(a.Min-t.offset), math.Abs(a.Max-t.offset))))); power < -3 || power > 4 {
		t.power = power
		suffix += "  " + Math(fmt.Sprintf(`[\times10^{%d}]`, power))
	}
	if t.hidden {
		suffix = ""
	}
	return t, suffix
}

// mathNumber turns 1.5e-09 into LaTeX.
func mathNumber(s string) string {
	mantissa, exponent, ok := strings.Cut(s, "e")
	if !ok {
		return s
	}
	power, _ := strconv.Atoi(exponent)
	return fmt.Sprintf(`%s\times10^{%d}`, mantissa, power)
}

// Ticks implements plot.Ticker.
func (t roundTicks) Ticks(lo, hi float64) []plot.Tick {
	if t.hidden {
		return nil
	}
	return t.all(lo, hi)
}

// all returns the densest ticks whose labels keep clear of each other. A major
// tick whose label has no room is labelled with a space.
func (t roundTicks) all(lo, hi float64) []plot.Tick {
	if t.length <= 0 {
		t.length, t.style = 2*vg.Inch, textStyle(tickSize)
	}
	unit := math.Pow10(t.power)
	lo, hi = (lo-t.offset)/unit, (hi-t.offset)/unit
	if span := hi - lo; !(span > 1e-13*math.Abs(lo)) || math.IsInf(span, 0) {
		return nil
	}
	var best []plot.Tick
	bestCount := -1
	first := int(math.Floor(math.Log10(hi-lo))) - 2
	for power := first; power <= first+3; power++ {
		for _, step := range []struct{ size, minors int }{{1, 5}, {2, 4}, {3, 3}, {4, 4}, {5, 5}} {
			// Steps of 3 and 4 serve only where rounder ones leave a lone label.
			ticks, count := t.every(step.size, step.minors, power, lo, hi)
			if step.size == 3 || step.size == 4 {
				count = min(count, 2)*2 - 1
			} else {
				count *= 2
			}
			if count > bestCount && (!t.whole || power+t.power >= 0) {
				best, bestCount = ticks, count
			}
		}
	}
	for i := range best {
		best[i].Value = best[i].Value*unit + t.offset
	}
	return best
}

// every returns ticks at multiples of size × 10^power and the number of their
// labels, or -1 if they are too close.
func (t roundTicks) every(size, minors, power int, lo, hi float64) ([]plot.Tick, int) {
	step := float64(size) * math.Pow10(power)
	perUnit := t.length / vg.Length(hi-lo)
	em := t.style.Font.Size
	least := max(2.1*em, t.length/8)
	if t.vertical {
		least = max(1.9*em, t.length/7)
	}
	spacing := vg.Length(step) * perUnit
	if !(spacing >= least) {
		return nil, -1
	}
	if t.whole && power+t.power == 0 {
		minors = size
	}
	var ticks []plot.Tick
	count, fine := 0, step/float64(minors)
	for n := int64(math.Ceil(lo/fine - 1e-9)); float64(n) <= hi/fine+1e-9; n++ {
		tick := plot.Tick{Value: min(max(float64(n)*fine, lo), hi)}
		if n%int64(minors) == 0 {
			tick.Label = strings.Replace(strconv.FormatFloat(float64(n)*fine, 'f', max(0, -power), 64), "-", "−", 1)
			if n == 0 {
				tick.Label = "0"
			}
			extent := 0.8 * em
			if !t.vertical {
				extent = t.style.Width(tick.Label)
			}
			if extent+0.6*em > spacing {
				return nil, -1
			}
			// A label at the very start may stick out, as a zero at a bound does.
			before, after := vg.Length(tick.Value-lo)*perUnit, vg.Length(hi-tick.Value)*perUnit
			if t.flanked && (before < extent/2-0.41*em || after < extent/2+0.41*em) {
				tick.Label = " "
			} else {
				count++
			}
		}
		ticks = append(ticks, tick)
	}
	return ticks, count
}

// logTicks labels the decades of a logarithmic axis, and the values between
// them if there are few.
type logTicks struct{}

func (logTicks) Ticks(lo, hi float64) []plot.Tick {
	decades := math.Log10(hi / lo)
	if decades < 1 {
		return roundTicks{vertical: true}.all(lo, hi)
	}
	stride := int(decades/8) + 1
	var ticks []plot.Tick
	for power := int(math.Floor(math.Log10(lo))); power <= int(math.Ceil(math.Log10(hi))); power++ {
		for m := 1; m <= 9 && (m == 1 || stride == 1); m++ {
			tick := plot.Tick{Value: float64(m) * math.Pow10(power)}
			switch plain := lo >= 1e-3 && hi < 1e5; {
			case m == 1 && power%stride == 0 && !plain:
				tick.Label = Math(fmt.Sprintf("10^{%d}", power))
			case m == 1 && power%stride == 0, (m == 2 || m == 5) && decades < 2:
				tick.Label = Math(mathNumber(strconv.FormatFloat(tick.Value, 'g', 5, 64)))
			}
			if tick.Value >= lo && tick.Value <= hi {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
