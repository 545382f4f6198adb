package progress

import (
	"log/slog"
	"math"
	"time"

	"github.com/ergodic/ergodic/mh"
)

// lines shows a run in a log.
type lines struct {
	logger *slog.Logger
	phase  mh.Phase
	due    time.Duration         // of the next line
	warned map[int]time.Duration // when, by chain
}

const shortestGap, longestGap = 10 * time.Second, 5 * time.Minute

func (l *lines) show(s status) {
	for _, stall := range s.stalls {
		if at, ok := l.warned[stall.chain]; !ok || s.elapsed-at >= longestGap {
			if l.warned == nil {
				l.warned = map[int]time.Duration{}
			}
			l.warned[stall.chain] = s.elapsed
			l.logger.Warn("stalled", "chain", stall.chain, "how", stall.how)
		}
	}
	if s.Phase == mh.Finished && !s.Last || !s.Last && s.Phase == l.phase && s.elapsed < l.due {
		return
	}
	l.phase, l.due = s.Phase, s.elapsed+min(max(s.elapsed/10, shortestGap), longestGap)
	args := []any{"elapsed", s.elapsed.Round(time.Second), "steps", s.steps, "evaluations", s.evaluations}
	if s.ESS > 0 && s.RHat > 0 {
		args = append(args, "ess", math.Floor(s.ESS), "rhat", math.Round(1000*min(s.RHat, 1e6))/1000)
	}
	if s.MinESS > 0 {
		args = append(args, "min_ess", s.MinESS)
	}
	if s.left > 0 {
		args = append(args, "left", s.left)
	}
	l.logger.Info(s.headline(), args...)
}
