package progress

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ergodic/ergodic/mh"
)

// at returns the state of two chains that have both made so many steps.
func at(phase mh.Phase, steps int, ess float64) mh.Progress {
	return mh.Progress{
		Phase: phase, Steps: []int{steps, steps}, Evaluations: []int{steps, steps}, Busy: []bool{true, true}, Unmoved: []int{0, 0},
		Goal: 1000, ESS: ess, RHat: 1.0204, MinESS: 1000,
	}
}

func last(p mh.Progress) mh.Progress {
	p.Last = true
	return p
}

// scripted returns a reporter that is told the time.
func scripted(newView func() view) func(seconds float64, p mh.Progress) {
	var now time.Time
	report := reporter(func() time.Time { return now }, newView)
	return func(seconds float64, p mh.Progress) {
		now = time.Unix(0, int64(seconds*1e9))
		report(p)
	}
}

func scriptedLog() (func(float64, mh.Progress), *strings.Builder) {
	var out strings.Builder
	logger := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}))
	return scripted(func() view { return &lines{logger: logger} }), &out
}

func TestLog(t *testing.T) {
	report, out := scriptedLog()
	report(0, at(mh.Starting, 0, math.NaN()))
	report(2, at(mh.WarmingUp, 10, math.NaN()))
	report(3, at(mh.WarmingUp, 20, math.NaN()))
	report(10, at(mh.Sampling, 0, math.NaN()))
	report(20, at(mh.Sampling, 100, math.NaN())) // 900 steps to go, at 10 a second
	report(60, at(mh.Sampling, 500, 250))        // the ESS calls for 2000 in all
	report(210, at(mh.Finished, 2000, 1001))
	report(210, last(at(mh.Finished, 2000, 1001)))
	// The next run starts afresh, and is too short to be shown.
	report(300, at(mh.Starting, 0, math.NaN()))
	report(300.5, last(at(mh.Finished, 2000, 1001)))
	const want = `level=INFO msg="warming up" elapsed=2s steps=10 evaluations=20 min_ess=1000
level=INFO msg=sampling elapsed=10s steps=0 evaluations=0 min_ess=1000
level=INFO msg=sampling elapsed=20s steps=100 evaluations=200 min_ess=1000 left=1m30s
level=INFO msg=sampling elapsed=1m0s steps=500 evaluations=1000 ess=250 rhat=1.02 min_ess=1000 left=2m30s
level=INFO msg=finished elapsed=3m30s steps=2000 evaluations=4000 ess=1001 rhat=1.02 min_ess=1000
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}

func TestResumedRunTimesItsOwnSteps(t *testing.T) {
	report, out := scriptedLog()
	report(0, at(mh.Sampling, 800, math.NaN()))
	report(10, at(mh.Sampling, 810, math.NaN()))
	if !strings.Contains(out.String(), "left=3m10s") {
		t.Errorf("190 steps are left at one a second, but the log is\n%s", out)
	}
}

func TestStalls(t *testing.T) {
	for _, c := range []struct {
		name   string
		pace   float64 // seconds a step
		change func(p *mh.Progress)
		want   string
	}{
		{"hanging", 1, func(p *mh.Progress) { p.Busy[0] = false }, `level=WARN msg=stalled chain=1 how="has been in one step for 1m0s"`},
		{"rejecting", 1, func(p *mh.Progress) { p.Busy, p.Unmoved[0] = []bool{false, false}, 5000 }, `chain=0 how="has not moved in 5000 steps"`},
		{"waiting", 1, func(p *mh.Progress) { p.Busy = []bool{false, false} }, ""},
		{"slow as ever", 50, func(*mh.Progress) {}, ""},
	} {
		report, out := scriptedLog()
		report(0, at(mh.Sampling, 0, math.NaN()))
		p := at(mh.Sampling, 10, math.NaN())
		report(10*c.pace, p)
		c.change(&p)
		report(10*c.pace+60, p)
		report(10*c.pace+70, p)
		if !strings.Contains(out.String(), c.want) || strings.Count(out.String(), "WARN") != min(len(c.want), 1) {
			t.Errorf("%s: want %q once and no other warning in\n%s", c.name, c.want, out)
		}
	}
}

func TestBar(t *testing.T) {
	for _, columns := range []int{80, 40} {
		var out strings.Builder
		report := scripted(func() view { return &bar{w: &out, columns: func() int { return columns }} })
		report(0, at(mh.Sampling, 0, math.NaN()))
		report(50, at(mh.Sampling, 500, 250))
		for line := range strings.SplitSeq(out.String(), "\r") {
			if len([]rune(line)) >= columns {
				t.Errorf("%q does not fit into %d columns", line, columns)
			}
		}
		report(51, last(at(mh.Sampling, 510, 250)))
		wants := []string{"25%", "stopped while sampling, ESS 250 of 1000, R-hat 1.020, after 51s\n"}
		if columns == 80 {
			wants = append(wants, "sampling, ESS 250 of 1000, R-hat 1.020, 2m30s left")
		}
		for _, want := range wants {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%q is missing from %q", want, &out)
			}
		}
	}
}

func TestSignalsKeepTheDraws(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot signal itself")
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		ctx, stop := Interruptible(t.Context())
		calls := 0
		target := mh.Func(1, func(x []float64) float64 {
			if calls++; calls == 20_000 {
				if err := self.Signal(signal); err != nil {
					panic(err)
				}
				<-ctx.Done()
			}
			return -x[0] * x[0] / 2
		})
		var out strings.Builder
		res, err := mh.Sample(ctx, target, mh.Config{Workers: 1, Draws: 1e6, Progress: To(&out)})
		stop()
		if !errors.Is(err, context.Canceled) || res.Draws == nil || res.Draws.Len() < 10_000 {
			t.Errorf("%v: got the error %v and the result\n%v", signal, err, res)
		}
	}
}
