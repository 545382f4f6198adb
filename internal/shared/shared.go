// Package shared finds the third-party reference data that tests use. The data
// are not part of the repository: they lie in a folder "shared" beside it.
package shared

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Required is the environment variable that turns missing data from a skip
// into a failure.
const Required = "ERGODIC_REQUIRE_DATA"

// Path returns the path of a file or folder below shared/data, and skips the
// test if it is absent.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "data", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv(Required) != "" {
			t.Fatalf("%s is set, but reference data are missing: %v", Required, err)
		}
		t.Skipf("needs third-party data that are not in the repository: %v", err)
	}
	return path
}
