// Package progress shows how a run of [mh.Sample] is getting on: its phase, the
// effective sample size against its goal, R-hat, the time left, and any chain
// that has stalled.
//
//	ctx, stop := progress.Interruptible(context.Background())
//	defer stop()
//	res, err := mh.Sample(ctx, target, mh.Config{Progress: progress.To(os.Stderr)})
//
// A run that ends within a second shows nothing. A reporter serves one run at a
// time, and any number in succession.
package progress

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/ergodic/ergodic/mh"
)

// To returns a reporter for [mh.Config.Progress]. It draws a bar if w is a
// terminal, and otherwise writes the lines of [Log] as text.
func To(w io.Writer) func(mh.Progress) {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		columns := func() int {
			n, _, _ := term.GetSize(int(f.Fd()))
			return n
		}
		return reporter(time.Now, func() view { return &bar{w: w, columns: columns} })
	}
	return Log(slog.New(slog.NewTextHandler(w, nil)))
}

// Log returns a reporter that logs a line for each phase, further lines at gaps
// that grow from ten seconds to five minutes, and a warning for a stalled chain.
func Log(logger *slog.Logger) func(mh.Progress) {
	return reporter(time.Now, func() view { return &lines{logger: logger} })
}

// Interruptible returns a context that Ctrl-C or SIGTERM cancels. [mh.Sample]
// then saves its checkpoint, if it has one, and returns its draws with an error
// that is [context.Canceled]. A second Ctrl-C ends the program at once. Call
// stop when the run is over.
func Interruptible(parent context.Context) (ctx context.Context, stop context.CancelFunc) {
	interrupted, stopInterrupts := signal.NotifyContext(parent, os.Interrupt)
	context.AfterFunc(interrupted, stopInterrupts)
	ctx, stopTerminations := signal.NotifyContext(interrupted, syscall.SIGTERM)
	return ctx, func() {
		stopTerminations()
		stopInterrupts()
	}
}

// A view shows one run.
type view interface {
	show(s status)
}

// quiet is how long a run goes unreported.
const quiet = time.Second

func reporter(now func() time.Time, newView func() view) func(mh.Progress) {
	var (
		t *tracker
		v view
	)
	return func(p mh.Progress) {
		if t == nil {
			t, v = newTracker(p, now()), newView()
		}
		if s := t.update(p, now()); s.elapsed >= quiet {
			v.show(s)
		}
		if p.Last {
			t = nil
		}
	}
}
