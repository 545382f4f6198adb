package names

import (
	"fmt"
	"slices"
	"testing"
)

var all = []string{"a", "u[1]", "u[2]", "u[3]", "m[1,1]", "m[1,2]", "a[1]"}

func TestExpand(t *testing.T) {
	got, err := Expand(all, []string{"m", "u[2]", "a", "u"})
	if want := []int{4, 5, 2, 0, 1, 2, 3}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestMistakesShowWhatThereIs(t *testing.T) {
	for name, want := range map[string]string{
		"u[0]": `nothing is named "u[0]"; there are a, u[1] to u[3], m[1,1] to m[1,2] and a[1]`,
		"u":    "u is a vector; name one element, such as u[1]",
	} {
		if _, err := Find(all, name); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
