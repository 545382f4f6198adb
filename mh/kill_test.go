//go:build unix

package mh_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

var victimTarget = ticking(zoo.Gaussian(3).Bent(0, 1, 0.2), false)

func victimConfig(folder string) mh.Config {
	return mh.Config{Checkpoint: filepath.Join(folder, "run.ckpt"), Output: filepath.Join(folder, "run"), Warmup: 2000, MinESS: 2000}
}

// TestVictim is the process that the other tests start. It prints a line once
// it has made so many evaluations, and goes on slowly.
func TestVictim(t *testing.T) {
	folder := os.Getenv("VICTIM_FOLDER")
	if folder == "" {
		t.Skip("only runs as a child process")
	}
	var evaluations int64
	var limit syscall.Rlimit
	if _, err := fmt.Sscan(os.Getenv("VICTIM_LIMITS"), &evaluations, &limit.Cur); err != nil {
		t.Fatal(err)
	}
	cfg := victimConfig(folder)
	if limit.Max = limit.Cur; limit.Cur > 0 {
		if cfg.Output = ""; syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit) != nil {
			t.Fatal("cannot limit the size of files")
		}
	}
	cfg.SaveEvery = 200 * time.Microsecond
	var calls atomic.Int64
	res, err := mh.Sample(context.Background(), victimTarget(func() {
		n := calls.Add(1)
		if n == evaluations {
			fmt.Println("ready")
		}
		if n%32 == 0 || evaluations > 0 && n > evaluations {
			time.Sleep(100 * time.Microsecond)
		}
	}), cfg)
	fmt.Println("ended with draws:", res.Draws != nil, err)
}

func victim(t *testing.T, folder string, evaluations, fileSize int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestVictim$")
	cmd.Env = append(os.Environ(), "VICTIM_FOLDER="+folder, fmt.Sprint("VICTIM_LIMITS=", evaluations, " ", fileSize))
	return cmd
}

func TestKilledFiftyTimes(t *testing.T) {
	kills := 50
	if testing.Short() {
		kills = 5
	}
	want := converged(t, victimTarget(func() {}), victimConfig(t.TempDir()))
	folder, rng := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	cfg := victimConfig(folder)
	saved, withDraws := 0, 0
	for i := range kills {
		// The moments thin out, so that the short first phases get their share.
		moment := int(0.9 * float64(want.Evaluations) * float64((i+1)*(i+1)) / float64(kills*kills))
		cmd := victim(t, folder, 1+max(0, moment-saved), 0)
		out, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("cannot start the process")
		}
		line, _ := bufio.NewReader(out).ReadString('\n')
		if i == 0 {
			if _, err := mh.Sample(t.Context(), victimTarget(func() {}), cfg); err == nil || !strings.Contains(err.Error(), "another live run") {
				t.Errorf("a second process got %v", err)
			}
		}
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		if err := cmd.Process.Signal(syscall.SIGKILL); err != nil || cmd.Wait() == nil || line != "ready\n" {
			t.Fatalf("kill %d: the process ended by itself: %s", i, line)
		}
		res, _ := mh.Load(cfg.Checkpoint)
		if res.Evaluations < saved {
			t.Fatalf("kill %d: %d evaluations were saved, and now %d", i, saved, res.Evaluations)
		}
		if saved = res.Evaluations; res.Draws != nil {
			withDraws++
		}
	}
	if t.Logf("%d kills, %d after the first draw; %d of %d evaluations saved", kills, withDraws, saved, want.Evaluations); withDraws == 0 {
		t.Error("no draws were ever saved")
	}
	got := converged(t, victimTarget(func() {}), cfg)
	checkSameRun(t, got, want)
	checkFilesHold(t, cfg.Output, want.Draws)
}

// A limit on the size of files fails a write half-way, as a full disk does.
func TestFullDisk(t *testing.T) {
	skipIfShort(t)
	cfg := victimConfig(t.TempDir())
	folder := filepath.Dir(cfg.Checkpoint)
	cfg.Output = ""
	want := converged(t, victimTarget(func() {}), mh.Config{Warmup: cfg.Warmup, MinESS: cfg.MinESS})
	for _, size := range []int{1000, 50_000, 8 * 4 * want.Draws.Len()} {
		out, err := victim(t, folder, 0, size).Output()
		if err != nil || !strings.Contains(string(out), "cannot save") || !strings.Contains(string(out), "file too large") {
			t.Fatalf("with %d bytes: got %v and\n%s", size, err, out)
		}
	}
	if res, _ := mh.Load(cfg.Checkpoint); res.Evaluations == 0 {
		t.Error("the saves before the failure are lost")
	}
	checkSameRun(t, converged(t, victimTarget(func() {}), cfg), want)
}
