package fit

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func TestWorkersCarryFailuresToTheCaller(t *testing.T) {
	for want, fail := range map[string]func(){"ouch": func() { panic("ouch") }, "t.Fatal": runtime.Goexit} {
		e, failing := new(plan).newEvaluator(2), make(chan struct{})
		err := func() (err error) {
			defer catch(&err)
			e.each(2, func(_ int, s *scratch) {
				if s == e.scratch[0] {
					<-failing // leaves a job for the other worker
					return
				}
				close(failing)
				fail()
			})
			return nil
		}()
		if !errors.Is(err, ErrFunc) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
