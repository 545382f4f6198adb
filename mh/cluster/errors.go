package cluster

import (
	"fmt"
	"strings"
)

// TaskError names the tasks that keep a merge from being whole, for [errors.As].
type TaskError struct {
	Missing    []int // without a checkpoint
	Unfinished []int // running, stopped, or short of Config.Draws; their draws are in the result
	Duplicated []int // with a copy of another task's checkpoint
	Mismatched []int // with another model, other data or other settings
	Damaged    []int // with a checkpoint that cannot be read

	uncounted int            // missing from an uneven array, so that their numbers are unknown
	causes    map[int]string // by task
}

func (e *TaskError) add(list *[]int, task int, cause string) {
	*list = append(*list, task)
	if e.causes == nil {
		e.causes = map[int]string{}
	}
	e.causes[task] = cause
}

// Error lists the tasks of each kind as sbatch --array takes them.
func (e *TaskError) Error() string {
	return "cluster: the run is not whole:\n" + strings.Join(e.lines(), "\n")
}

func (e *TaskError) lines() (lines []string) {
	for _, kind := range []struct {
		tasks        []int
		name, remedy string
	}{
		{e.Missing, "missing", "submit them again"},
		{e.Unfinished, "unfinished", "wait for them, or submit them again"},
		{e.Duplicated, "duplicated", "remove their checkpoints and submit them again"},
		{e.Mismatched, "mismatched", "move their checkpoints away and submit them again"},
		{e.Damaged, "damaged", "then submit them again"},
	} {
		if len(kind.tasks) == 0 {
			continue
		}
		line := kind.name + " tasks: " + ranges(kind.tasks)
		if cause := e.causes[kind.tasks[0]]; cause != "" {
			line += fmt.Sprintf(" (task %d: %s)", kind.tasks[0], cause)
		}
		lines = append(lines, line+"; "+kind.remedy)
	}
	if e.uncounted > 0 {
		lines = append(lines, fmt.Sprintf("missing tasks: %d of an array with uneven gaps, whose numbers Slurm does not pass on; submit it again", e.uncounted))
	}
	return lines
}

// ranges writes ascending numbers as "1,4-6".
func ranges(numbers []int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		first := numbers[i]
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if parts = append(parts, fmt.Sprint(first)); numbers[i] > first {
			parts[len(parts)-1] += fmt.Sprint("-", numbers[i])
		}
	}
	return strings.Join(parts, ",")
}
