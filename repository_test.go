package ergodic

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// filesEnding returns the text of the repository's files with a suffix, by path.
func filesEnding(t *testing.T, suffix string) map[string]string {
	files, root := map[string]string{}, os.DirFS(".")
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, suffix) {
			var text []byte
			text, err = fs.ReadFile(root, name)
			files[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), suffix, err)
	}
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// Every Go block of the manual is an excerpt of code that is compiled.
func TestSnippetsAreCompiled(t *testing.T) {
	var compiled strings.Builder
	for _, code := range filesEnding(t, ".go") {
		compiled.WriteString(squeeze(code) + "\n")
	}
	blocks := 0
	for page, text := range filesEnding(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if blocks++; !strings.Contains(compiled.String(), squeeze(block[1])) {
				t.Errorf("%s has a snippet that is in no Go file:\n%s", page, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("found no snippets")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := filesEnding(t, ".md")
	hasHeading := func(page, anchor string) bool {
		return slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(pages[page], -1), func(heading []string) bool {
			words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
			return strings.ReplaceAll(words, " ", "-") == anchor
		})
	}
	for page, text := range pages {
		text = regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(text, -1) {
			to := page
			if link[1] != "" {
				to = path.Join(path.Dir(page), link[1])
			}
			if _, err := os.Stat(to); err != nil || link[2] != "" && !hasHeading(to, link[2]) {
				t.Errorf("%s has a dead link %s", page, link[0])
			}
		}
	}
}

// Imports run one way, as docs/architecture.md says.
func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/ergodic/ergodic/"
	type layer struct {
		prefix string
		may    []string
	}
	layers := []layer{
		{"markov/", []string{"markov"}},
		{"diag/", []string{"diag"}},
		{"fit/expr/", []string{"fit/expr"}},
		{"mh/", []string{"mh", "diag"}},
		{"fit/", []string{"fit", "mh", "diag"}},
	}
	for name, code := range filesEnding(t, ".go") {
		at := slices.IndexFunc(layers, func(l layer) bool { return strings.HasPrefix(name, l.prefix) })
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, code, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			within := func(prefix string) bool { return strings.HasPrefix(imported, prefix) }
			switch {
			case strings.HasPrefix(name, "examples/") && ours && within("internal/"):
				t.Errorf("%s imports %s, which a user could not", name, imported)
			case at < 0:
			case imported == "golang.org/x/exp/rand" || imported == "math/rand":
				t.Errorf("%s imports %s; library code takes a math/rand/v2 Source", name, imported)
			case ours && !within("internal/") && !slices.ContainsFunc(layers[at].may, within):
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}
