package chainio

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ergodic/ergodic/internal/table"
)

// isStan also knows a file whose comments were stripped.
func isStan(t *table.Table) bool {
	return len(t.Header) > 1 && t.Header[0] == "lp__" && t.Header[1] == "accept_stat__" || hasStanComments(t)
}

func hasStanComments(t *table.Table) bool {
	return slices.ContainsFunc(t.Comments, func(c string) bool { return strings.HasPrefix(c, "stan_version_major") })
}

// stanIndices matches the indices in a name such as m.2.1 or z.3.real.
var stanIndices = regexp.MustCompile(`(\.\d+)+\b`)

func stanName(column string) string {
	return stanIndices.ReplaceAllStringFunc(column, func(indices string) string {
		return "[" + strings.ReplaceAll(indices[1:], ".", ",") + "]"
	})
}

// readStan reads the CSV file of one chain of CmdStan or RStan.
func readStan(t *table.Table) (*sheet, error) {
	s := &sheet{file: t.Name}
	skip, err := stanRowsToSkip(t)
	if err != nil {
		return nil, err
	}
	unfinished := table.Cut
	if hasStanComments(t) { // then a finished file ends in comments too
		unfinished = table.Whole
	}
	values, err := s.finishedColumns(t, unfinished)
	if values == nil {
		return s, err
	}
	if t.Header == nil || t.Commented {
		return nil, table.Errorf(t.Name, t.Line(0), "the header that Stan writes above the draws is missing")
	}
	skip = min(skip, len(values[0]))
	for i := range values {
		values[i] = values[i][skip:]
	}
	if skip > 0 {
		s.notef("left out the first %d rows, which are warm-up or a summary", skip)
	}
	return s, s.fromHeader(t, t.Named(), values, stanName)
}

// stanRowsToSkip returns how many rows come before the draws, by the settings
// in the comments.
func stanRowsToSkip(t *table.Table) (int, error) {
	settings := map[string]string{"method": "sample", "thin": "1"}
	for _, comment := range t.Comments {
		key, value, _ := strings.Cut(comment, "=")
		if words := strings.Fields(value); len(words) > 0 {
			settings[strings.TrimSpace(key)] = strings.TrimRight(words[0], ",;")
		}
	}
	switch method := settings["method"]; {
	case method == "optimize" || method == "diagnose":
		return 0, table.Errorf(t.Name, 0, "Stan's method %s makes no draws; run its method sample", method)
	case method == "variational":
		return 1, nil // the mean of the approximation
	case settings["algorithm"] == "fixed_param" || !slices.Contains([]string{"1", "true"}, strings.ToLower(settings["save_warmup"])):
		return 0, nil
	}
	if rstan, ok := settings["warmup"]; ok {
		settings["num_warmup"] = rstan
	}
	warmup, err := strconv.ParseUint(settings["num_warmup"], 10, 30)
	thin, thinErr := strconv.ParseUint(settings["thin"], 10, 30)
	if err != nil || thinErr != nil || thin == 0 {
		return 0, table.Errorf(t.Name, 0, "warm-up was saved, but num_warmup %q and thin %q do not say how much", settings["num_warmup"], settings["thin"])
	}
	return int((warmup + thin - 1) / thin), nil
}
