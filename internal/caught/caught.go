// Package caught describes why a user's func did not return.
package caught

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// ErrGoexit is the failure of a func that ended its goroutine.
var ErrGoexit = errors.New("it called t.Fatal, t.Skip or runtime.Goexit; use t.Error in a func that other goroutines call")

// Panic turns what recover returned into an error, and must be called before
// the deferred func returns. Nil gives ErrGoexit. Lines after the first trace the
// calls from the panic back to where the library made them.
func Panic(recovered any) error {
	switch v := recovered.(type) {
	case nil:
		return ErrGoexit
	case error:
		return fmt.Errorf("panic: %w%s", v, trace())
	}
	return fmt.Errorf("panic: %v%s", recovered, trace())
}

// trace lists the calls below the panic, as far as the first of the library's
// that leads to someone else's. A fault of the library's own is traced in full.
func trace() string {
	var pcs [64]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs[:])])
	self, _ := frames.Next()
	module, _, _ := strings.Cut(self.Function, "/internal/")
	var b strings.Builder
	below, outside := false, false
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		ours := strings.HasPrefix(f.Function, module+"/") && !strings.HasSuffix(f.File, "_test.go")
		switch {
		case f.Function == "runtime.gopanic":
			below = true
		case !below || strings.HasPrefix(f.Function, "runtime."):
		case ours && outside:
			return b.String()
		default:
			outside = outside || !ours
			fmt.Fprintf(&b, "\n\tin %s at %s:%d", f.Function, f.File, f.Line)
		}
	}
	return b.String()
}
