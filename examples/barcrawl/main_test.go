package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDrinks(t *testing.T) {
	var text strings.Builder
	out := filepath.Join(t.TempDir(), "new")
	if err := run(t.Context(), &text, out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"4.89 drinks", "1  0.1600", "2  0.1540", "3  0.1372"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
	for _, name := range []string{"drinks.png", "crawl.dot"} {
		if info, err := os.Stat(filepath.Join(out, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is empty: %v", name, err)
		}
	}
}
