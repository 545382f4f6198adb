package cluster

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/mh"
)

// A folder holds a run. Beside the checkpoints it has empty files whose names
// say all, so that any number of tasks can make them at once without a lock.
type folder string

const (
	checkpointName = "task-%d.ckpt"
	batchName      = "batch-%d-%d-%d-%d-%d" // the fields of a batch
	goalName       = "goal-%d"              // the ESS that a merge has asked of each task
)

// folderOf also checks the settings that this package works with itself.
func folderOf(cfg mh.Config) (folder, error) {
	if !(cfg.MinESS >= 0 && cfg.MinTailESS >= 0 && cfg.Workers >= 0 && (cfg.MaxRHat == 0 || cfg.MaxRHat > 1)) {
		return "", fmt.Errorf("cluster: %w: MinESS is %v, MinTailESS %v, Workers %d and MaxRHat %v; each must be 0 for its default, or else positive, and MaxRHat above 1",
			mh.ErrConfig, cfg.MinESS, cfg.MinTailESS, cfg.Workers, cfg.MaxRHat)
	}
	if cfg.Checkpoint == "" {
		return "", fmt.Errorf("cluster: %w: Checkpoint is empty; name a folder that all tasks can reach", mh.ErrConfig)
	}
	return folder(cfg.Checkpoint), nil
}

func taskName(index int) string { return fmt.Sprintf("task-%04d", index) }

func (f folder) checkpoint(index int) string {
	return filepath.Join(string(f), taskName(index)+".ckpt")
}

func (f folder) mark(format string, args ...any) error {
	err := os.MkdirAll(string(f), 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(string(f), fmt.Sprintf(format, args...)), nil, 0o666)
	}
	if err != nil {
		return fmt.Errorf("cluster: Checkpoint must be a folder that can be written to: %w", err)
	}
	return nil
}

// A batch is the tasks that were started together: the elements of an array,
// each with so many ranks.
type batch struct{ first, last, step, elements, ranks int }

func (b batch) valid() bool {
	return 0 <= b.first && b.first <= b.last && b.step >= 0 && b.elements > 0 && b.ranks > 0 && b.elements <= MaxTasks/b.ranks
}

// tasks returns the indices that are known. Of an uneven array such as 1,2,7,
// Slurm tells only the ends.
func (b batch) tasks() (indices []int) {
	elements := []int{b.first, b.last}
	if b.step > 0 && (b.last-b.first)/b.step == b.elements-1 {
		for i := range b.elements {
			elements = append(elements, b.first+i*b.step)
		}
	}
	for _, element := range elements {
		for rank := range b.ranks {
			indices = append(indices, element*b.ranks+rank)
		}
	}
	return indices
}

// contents is what the names in a folder say.
type contents struct {
	announced map[int]bool // the tasks of all batches
	saved     map[int]bool // the tasks with a checkpoint
	largest   int          // the size of the largest batch
	goal      int
	strays    []string // checkpoints with other names
}

func (f folder) list() (*contents, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return nil, fmt.Errorf("cluster: Checkpoint must be the folder of the run: %w", err)
	}
	c := &contents{announced: map[int]bool{}, saved: map[int]bool{}}
	for _, entry := range entries {
		matches := func(format string, into ...any) bool {
			_, err := fmt.Sscanf(entry.Name(), format, into...)
			return err == nil
		}
		var n int
		var b batch
		switch {
		case matches(checkpointName, &n) && n >= 0 && entry.Name() == filepath.Base(f.checkpoint(n)):
			c.saved[n] = true
		case strings.HasSuffix(entry.Name(), ".ckpt"):
			c.strays = append(c.strays, entry.Name())
		case matches(goalName, &n):
			c.goal = max(c.goal, n)
		case matches(batchName, &b.first, &b.last, &b.step, &b.elements, &b.ranks) && b.valid():
			c.largest = max(c.largest, b.elements*b.ranks)
			for _, index := range b.tasks() {
				c.announced[index] = true
			}
		}
	}
	return c, nil
}

// count returns the number of tasks that have been submitted.
func (c *contents) count() int { return max(len(c.announced), c.largest) }

// tasks returns the indices of all that are known, in order.
func (c *contents) tasks() []int {
	all := maps.Clone(c.announced)
	maps.Copy(all, c.saved)
	return slices.Sorted(maps.Keys(all))
}
