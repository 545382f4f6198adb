package progress

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/ergodic/ergodic/mh"
)

// bar shows a run on one line of a terminal.
type bar struct {
	w       io.Writer
	columns func() int // of the terminal; 0 if unknown
	bar     *progressbar.ProgressBar
	shown   time.Duration
}

const (
	barWidth = 12
	barFrame = 12 // the percentage, the ends of the bar, and spaces
	barFull  = 1000
)

// show drops errors: a run should not fail because its terminal has gone.
func (b *bar) show(s status) {
	if s.Last {
		if b.bar != nil {
			_ = b.bar.Clear()
		}
		fmt.Fprintf(b.w, "%s, after %v\n", describe(s), s.elapsed.Round(time.Second))
		return
	}
	if s.elapsed-b.shown < 100*time.Millisecond {
		return
	}
	if b.shown = s.elapsed; b.bar == nil {
		b.bar = progressbar.NewOptions(barFull, progressbar.OptionSetWriter(b.w), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	text := describe(s)
	room := max(cmp.Or(b.columns(), 80)-barWidth-barFrame, 0) // a line that wraps cannot be redrawn
	_ = b.bar.Set(min(int(s.done*barFull), barFull-1))        // a full bar would stay full
	b.bar.Describe(text[:min(len(text), room)])
}

func describe(s status) string {
	var parts []string
	if len(s.stalls) > 0 {
		parts = append(parts, fmt.Sprintf("chain %d %s", s.stalls[0].chain, s.stalls[0].how))
	}
	parts = append(parts, s.headline())
	switch {
	case s.ESS > 0 && s.MinESS > 0:
		parts = append(parts, fmt.Sprintf("ESS %.0f of %.0f, R-hat %.3f", s.ESS, s.MinESS, s.RHat))
	case s.ESS > 0:
		parts = append(parts, fmt.Sprintf("ESS %.0f, R-hat %.3f", s.ESS, s.RHat))
	case s.Phase == mh.Starting:
		parts = append(parts, fmt.Sprintf("%d evaluations", s.evaluations))
	default:
		parts = append(parts, fmt.Sprintf("step %d", s.steps))
	}
	if s.left > 0 {
		parts = append(parts, fmt.Sprintf("%v left", s.left))
	}
	return strings.Join(parts, ", ")
}
