package chainio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// sidecars is what the files beside a text chain say about it.
type sidecars struct {
	root        string
	columns     []textColumn          // from .paramnames
	cobaya      map[string]diag.Param // from .updated.yaml
	ranges      map[string]diag.Param // from .ranges
	unordered   bool
	temperature float64
}

// sidecarCache reads the sidecars of each root once.
type sidecarCache struct{ byRoot sync.Map }

func (c *sidecarCache) of(file string) (*sidecars, error) {
	root := rootOf(file)
	read, _ := c.byRoot.LoadOrStore(root, sync.OnceValues(func() (*sidecars, error) { return readSidecars(root) }))
	return read.(func() (*sidecars, error))()
}

func readSidecars(root string) (*sidecars, error) {
	s := &sidecars{root: root}
	for _, file := range []struct {
		suffix string
		parse  func(path string, text []byte) error
	}{
		{namesSuffix, s.parseNames},
		{cobayaSuffix, s.parseCobaya},
		{rangesSuffix, s.parseRanges},
		{propertiesSuffix, s.parseProperties},
	} {
		if file.suffix == cobayaSuffix && s.columns != nil {
			continue
		}
		text, err := table.ReadText(root + file.suffix)
		if err == nil {
			err = file.parse(root+file.suffix, text)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return s, nil
}

// eachLine calls do on the lines that are neither empty nor comments, and gives
// its error a place.
func eachLine(path string, text []byte, do func(line string) error) error {
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || strings.HasPrefix(line, "```") {
			continue
		}
		if err := do(line); err != nil {
			return table.Errorf(path, i+1, "%v", err)
		}
	}
	return nil
}

// A columnComment follows a name in .paramnames if the format cannot hold the
// name or the label as it is, or if the column is no parameter. It is stored as
// JSON, and must be understood by later releases.
type columnComment struct {
	Name  string `json:"name,omitempty"`
	Label string `json:"label,omitempty"`
	Stat  string `json:"stat,omitempty"`
	Role  string `json:"role,omitempty"`
}

func (s *sidecars) parseNames(path string, text []byte) error {
	seen := map[string]bool{}
	return eachLine(path, text, func(line string) error {
		end := strings.IndexFunc(line+" ", unicode.IsSpace)
		label, comment, _ := strings.Cut(line[end:], "#")
		name, derived := strings.CutSuffix(line[:end], "*")
		if name == "" || seen[name] {
			return fmt.Errorf("the name %q is empty or was used before", name)
		}
		seen[name] = true
		c := textColumn{Param: diag.Param{Name: name, Label: strings.ReplaceAll(strings.TrimSpace(label), "!", `\`), Derived: derived}, key: name}
		if stored, ok := strings.CutPrefix(comment, chainTag+"{"); ok {
			own := columnComment{Name: c.Name, Label: c.Label}
			if err := json.Unmarshal([]byte("{"+stored), &own); err != nil {
				return fmt.Errorf("the comment is damaged: %v", err)
			}
			c.Name, c.Label, c.stat, c.role = own.Name, own.Label, own.Stat, own.Role
		}
		s.columns = append(s.columns, c)
		return nil
	})
}

func (s *sidecars) parseRanges(path string, text []byte) error {
	s.ranges = map[string]diag.Param{}
	return eachLine(path, text, func(line string) error {
		line, _, _ = strings.Cut(line, " #")
		f := strings.Fields(line)
		if len(f) != 3 && len(f) != 4 {
			return fmt.Errorf("%.60q is not a name, a lower bound and an upper bound; write N for no bound", line)
		}
		bounds := [2]float64{math.Inf(-1), math.Inf(1)}
		for i, cell := range f[1:3] {
			if strings.EqualFold(cell, "N") || strings.EqualFold(cell, "None") {
				continue
			}
			var ok bool
			if bounds[i], ok = table.ParseFloat(cell); !ok || math.IsNaN(bounds[i]) {
				return fmt.Errorf("the bound %q of %s is not a number; write N for no bound", cell, f[0])
			}
		}
		if bounds[0] > bounds[1] {
			return fmt.Errorf("the lower bound of %s exceeds the upper", f[0])
		}
		periodic := len(f) == 4 && slices.Contains([]string{"periodic", "t", "true"}, strings.ToLower(f[3]))
		s.ranges[strings.TrimSuffix(f[0], "*")] = bounded(diag.Param{Periodic: periodic}, bounds[0], bounds[1])
		return nil
	})
}

// bounded gives p its bounds. Equal bounds mark a parameter that was fixed.
func bounded(p diag.Param, lo, hi float64) diag.Param {
	p.Lo, p.Hi = lo, hi
	if lo == hi || math.IsInf(lo, -1) && math.IsInf(hi, 1) {
		p.Lo, p.Hi, p.Periodic = 0, 0, false
	}
	return p
}

func (s *sidecars) parseProperties(path string, text []byte) error {
	return eachLine(path, text, func(line string) error {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		line, _, _ = strings.Cut(line, ";")
		key, value, _ := strings.Cut(line, "=")
		switch value = strings.Trim(value, " \t\"'"); strings.TrimSpace(key) {
		case "sampler":
			if s.unordered = value == "nested" || value == "uncorrelated"; !s.unordered && value != "mcmc" && value != "" {
				return fmt.Errorf("the sampler %q is none of mcmc, nested and uncorrelated", value)
			}
		case "temperature":
			var ok bool
			if s.temperature, ok = table.ParseFloat(value); !ok || !(s.temperature > 0) || math.IsInf(s.temperature, 0) {
				return fmt.Errorf("the temperature %q is not a positive number", value)
			}
		}
		return nil
	})
}

// describe returns the meaning of the columns of a text chain that is width
// cells wide.
func (s *sidecars) describe(t *table.Table, width int) ([]textColumn, error) {
	columns := slices.Clone(s.columns)
	switch {
	case columns != nil && len(columns)+2 != width:
		return nil, table.Errorf(t.Name, t.Line(0), "%d columns, but the weight, the log posterior and the %d names in %s make %d", width, len(columns), s.root+namesSuffix, len(columns)+2)
	case columns != nil:
		if err := s.checkHeader(t); err != nil {
			return nil, err
		}
	case startsWithWeight(t.Header) && len(t.Header) == width:
		for _, name := range t.Header[2:] {
			columns = append(columns, textColumn{Param: s.cobayaParam(name), key: name})
		}
	default:
		return nil, table.Errorf(t.Name, 0, "nothing says what the columns are; if the first two are the weight and minus the log posterior, list the others' names in %s; if not, save it as .csv with a header", s.root+namesSuffix)
	}
	for i := range columns {
		if r, ok := s.ranges[columns[i].key]; ok {
			columns[i].Lo, columns[i].Hi, columns[i].Periodic = r.Lo, r.Hi, r.Periodic
		}
	}
	return columns, nil
}

// checkHeader refuses a chain whose header has the names of .paramnames in
// other places, as after the columns were moved in a spreadsheet.
func (s *sidecars) checkHeader(t *table.Table) error {
	place := make(map[string]int, len(t.Header))
	for i, name := range t.Header {
		place[name] = i
	}
	for i, c := range s.columns {
		if at, ok := place[c.key]; ok && t.Header[i+2] != c.key && (!t.Commented || startsWithWeight(t.Header)) {
			return table.Errorf(t.Name, t.HeaderLine, "%q is column %d here, but column %d by %s", c.key, at+1, i+3, s.root+namesSuffix)
		}
	}
	return nil
}

// formatSidecars returns the text of .paramnames and .ranges.
func formatSidecars(columns []textColumn) (names, ranges []byte) {
	var n, r bytes.Buffer
	for _, c := range columns {
		own := columnComment{Stat: c.stat, Role: c.role}
		if c.key != c.Name {
			own.Name = c.Name
		}
		label := strings.Join(strings.Fields(strings.NewReplacer(`\!`, "", "!", "", `\#`, "", "#", "").Replace(c.Label)), " ")
		if label != c.Label {
			own.Label = c.Label
		}
		n.WriteString(c.key)
		if c.Derived {
			n.WriteByte('*')
		}
		n.WriteString("\t" + label)
		if own != (columnComment{}) {
			n.WriteString("\t#" + tagged(own))
		}
		n.WriteByte('\n')
		lo, hi := c.Bounds()
		fmt.Fprintf(&r, "%s\t%s\t%s", c.key, formatBound(lo), formatBound(hi))
		if c.Periodic {
			r.WriteString("\tperiodic")
		}
		r.WriteByte('\n')
	}
	return n.Bytes(), r.Bytes()
}

func formatBound(v float64) string {
	if math.IsInf(v, 0) {
		return "N"
	}
	return fmt.Sprint(v)
}

// tagged returns a chainComment or a columnComment as it is stored.
func tagged(comment any) string {
	text, _ := json.Marshal(comment) // strings, numbers and truth values always encode
	return chainTag + string(text)
}
