package chainio

import (
	"errors"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/internal/table"
)

// FuzzParsers keeps off the disk, and so tries far more inputs than FuzzRead.
func FuzzParsers(f *testing.F) {
	f.Add("# ergodic {\"importance\":true}\n2 1 3 2 1\n", "a \\x\nr #ergodic {\"role\":\"repeats\"}\nw #ergodic {\"role\":\"weights\"}\n")
	f.Add("#weight minuslogpost a\n1 2 3\n", "params: {a: {prior: [0, 1]}}\nsampler: {mcmc: {temperature: 2}}")
	f.Add("# num_warmup = 1\n# save_warmup = 1\nlp__,accept_stat__,m.1\n1,1,1\n2,1,3\n", "a 0 1 periodic\n")
	f.Add(".chain,.iteration,a,.log_weight,note\n2,1,3,0,x\n1,1,3,0,\n", "temperature = 2\n")
	f.Add("\x93NUMPY\x01\x00\x3d\x00{'descr': '<i4', 'fortran_order': True, 'shape': (1, 2, 1), }\n12345678", "")
	f.Fuzz(func(t *testing.T, chain, sidecar string) {
		finish := func(s *sheet, err error) {
			if err == nil {
				err = new(Run).assemble([]*sheet{s}, Options{})
			}
			if err != nil && !errors.Is(err, ErrFormat) && !errors.Is(err, ErrNoDraws) {
				t.Fatal(err)
			}
		}
		finish(readNPY("f", strings.NewReader(chain), int64(len(chain))))
		layout, err := table.New("f", strings.NewReader(chain), int64(len(chain)), chainTable)
		if err != nil {
			return
		}
		side := new(sidecars)
		for _, parse := range []func(string, []byte) error{side.parseNames, side.parseCobaya, side.parseRanges, side.parseProperties} {
			before := *side
			if parse("s", []byte(sidecar)) != nil {
				*side = before
			}
		}
		asText, asStan, asCSV := *layout, *layout, *layout
		finish(readText(&asText, side))
		finish(readStan(&asStan))
		if layout.Header != nil {
			finish(readCSV(&asCSV))
		}
	})
}
