package fit

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func TestWorkersCarryFailuresToTheCaller(t *testing.T) {
	for want, fail := range map[string]func(){"ouch": func() { panic("ouch") }, "t.Fatal": runtime.Goexit} {
		err := func() (err error) {
			defer catch(&err)
			new(plan).newEvaluator(2).each(2, func(int, *scratch) { fail() })
			return nil
		}()
		if !errors.Is(err, ErrFunc) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
