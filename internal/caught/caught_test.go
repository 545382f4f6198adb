package caught_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/internal/caught"
	"github.com/ergodic/ergodic/internal/parallel"
)

func failing(int) { panic(io.EOF) }

func TestTraceHoldsTheUsersCallsAlone(t *testing.T) {
	defer func() {
		err := caught.Panic(recover())
		lines := strings.Split(err.Error(), "\n")
		if !errors.Is(err, io.EOF) || len(lines) != 2 || !strings.Contains(lines[1], "failing at ") {
			t.Error(err)
		}
	}()
	parallel.Limited(1, 1, failing)
}
