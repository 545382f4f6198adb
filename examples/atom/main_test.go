package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLevels(t *testing.T) {
	var text strings.Builder
	out := filepath.Join(t.TempDir(), "new")
	if err := run(t.Context(), &text, out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"0.2593", "0.6173", "0.1235", "174 steps"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
	for _, name := range []string{"path.png", "levels.png"} {
		if info, err := os.Stat(filepath.Join(out, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is empty: %v", name, err)
		}
	}
}
