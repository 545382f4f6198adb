// Package names finds parameters by name, in the same way for every package.
package names

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/internal/text"
)

// vectorOf returns "beta" for "beta[2]", and any other name as it is.
func vectorOf(name string) string {
	vector, _, _ := strings.Cut(name, "[")
	if vector == "" {
		return name
	}
	return vector
}

// Groups returns the positions that each name stands for. The name of a vector
// stands for all its elements, unless a parameter has that very name.
func Groups(all []string) map[string][]int {
	groups := make(map[string][]int, len(all))
	for i, name := range all {
		vector := vectorOf(name)
		groups[vector] = append(groups[vector], i)
	}
	for i, name := range all {
		groups[name] = []int{i}
	}
	return groups
}

// Expand returns the positions in all of the wanted names, as in [Groups].
func Expand(all, wanted []string) ([]int, error) {
	groups := Groups(all)
	var found []int
	for _, name := range wanted {
		if groups[name] == nil {
			return nil, unknown(all, name)
		}
		found = append(found, groups[name]...)
	}
	return found, nil
}

// Find returns the position in all of one scalar or element.
func Find(all []string, name string) (int, error) {
	if i := slices.Index(all, name); i >= 0 {
		return i, nil
	}
	if elements := Groups(all)[name]; elements != nil {
		return -1, fmt.Errorf("%s is a vector; name one element, such as %s", name, all[elements[0]])
	}
	return -1, unknown(all, name)
}

// unknown says which names there are, with each vector as its first and last.
func unknown(all []string, name string) error {
	var runs []string
	for first, last := 0, 0; first < len(all); first = last + 1 {
		for last = first; last+1 < len(all) && vectorOf(all[last+1]) == vectorOf(all[first]); {
			last++
		}
		if last > first {
			runs = append(runs, all[first]+" to "+all[last])
		} else {
			runs = append(runs, all[first])
		}
	}
	return fmt.Errorf("nothing is named %q; there are %s", name, text.List(runs))
}
