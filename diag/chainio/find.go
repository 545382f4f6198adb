package chainio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ergodic/ergodic/diag"
)

// The files beside a text chain, by what follows the root in their names.
const (
	namesSuffix      = ".paramnames"
	rangesSuffix     = ".ranges"
	propertiesSuffix = ".properties.ini"
	cobayaSuffix     = ".updated.yaml"
)

var sidecarSuffixes = []string{namesSuffix, rangesSuffix, propertiesSuffix, cobayaSuffix}

// numbered splits the name of one chain's file into root, mark, number and
// extension.
var numbered = regexp.MustCompile(`^(.*)([_.-])(\d{1,9})(\.(?i:txt|csv))$`)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func described(root string) bool { return exists(root+namesSuffix) || exists(root+cobayaSuffix) }

// rootOf returns the root name under which a chain file is described.
func rootOf(file string) string {
	whole := strings.TrimSuffix(file, filepath.Ext(file))
	if m := numbered.FindStringSubmatch(file); m != nil && !described(whole) {
		return m[1]
	}
	return whole
}

// resolve returns the chain files that a path stands for, and a note on gaps
// in their numbers.
func resolve(path string) (files []string, note string, err error) {
	root := path
	for _, suffix := range sidecarSuffixes {
		root = strings.TrimSuffix(root, suffix)
	}
	info, statErr := os.Stat(path)
	if statErr == nil && !info.IsDir() && root == path {
		return []string{path}, "", nil
	}
	files, note, err = numberedFiles(root, ".txt", ".csv")
	if err != nil || files != nil {
		return files, note, err
	}
	for _, ext := range []string{".txt", ".csv", ".npy"} {
		if exists(root + ext) {
			return []string{root + ext}, "", nil
		}
	}
	if statErr == nil && info.IsDir() {
		return resolveFolder(path)
	}
	if statErr != nil && !errors.Is(statErr, fs.ErrNotExist) {
		return nil, "", statErr
	}
	if described(root) {
		return nil, "", fmt.Errorf("%s: %w: the run has no chain files yet", root, ErrNoDraws)
	}
	return nil, "", fmt.Errorf("%s: %w, nor is it the root of files such as %s_1.txt", path, fs.ErrNotExist, filepath.Base(root))
}

// numberedFiles returns the files root_1.txt, root_2.txt and so on in numerical
// order, trying each extension and each mark in turn.
func numberedFiles(root string, extensions ...string) (files []string, note string, err error) {
	dir, base := filepath.Split(root)
	entries, err := os.ReadDir(cmp.Or(dir, "."))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	type chainFile struct {
		path   string
		number int
	}
	sets := map[string][]chainFile{}
	for _, e := range entries {
		if m := numbered.FindStringSubmatch(e.Name()); m != nil && m[1] == base && rootOf(dir+e.Name()) == root {
			number, _ := strconv.Atoi(m[3])
			style := m[2] + strings.ToLower(m[4])
			sets[style] = append(sets[style], chainFile{dir + e.Name(), number})
		}
	}
	for _, ext := range extensions {
		for _, mark := range []string{"_", ".", "-"} {
			set := sets[mark+ext]
			if set == nil {
				continue
			}
			slices.SortStableFunc(set, func(a, b chainFile) int { return a.number - b.number })
			next := 1
			for _, f := range set {
				if f.number > next && note == "" {
					note = fmt.Sprintf("%s: there is a chain %d but no chain %d", root, f.number, next)
				}
				files, next = append(files, f.path), f.number+1
			}
			return files, note, nil
		}
	}
	return nil, "", nil
}

func resolveFolder(dir string) (files []string, note string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, "", err
	}
	found := map[string]bool{}
	for _, e := range entries {
		if !e.IsDir() && slices.Contains([]string{".txt", ".csv", ".npy"}, extension(e.Name())) {
			found[rootOf(filepath.Join(dir, e.Name()))] = true
		}
	}
	roots := slices.Sorted(maps.Keys(found))
	if len(roots) == 0 {
		return nil, "", fmt.Errorf("%s: %w: the folder has no chain files", dir, ErrNoDraws)
	}
	if len(roots) > 1 {
		return nil, "", fmt.Errorf("%w: %s holds %d runs; name one, such as %s", diag.ErrInvalid, dir, len(roots), strings.Join(roots[:min(len(roots), 5)], " or "))
	}
	return resolve(roots[0])
}
