package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

// pow5 and pow10 hold the powers that a uint64 and a float64 represent exactly.
var pow5, pow10 = func() (five [28]uint64, ten [23]float64) {
	five[0] = 1
	for i := 1; i < len(five); i++ {
		five[i] = 5 * five[i-1]
	}
	for i := range ten {
		ten[i] = math.Pow10(i)
	}
	return five, ten
}()

// scanFloat reads the plain decimal number that starts at s[i] and returns the
// index after it, or -1. It rounds as strconv does, which it exists to outrun:
// it finds the end of the number in the same pass, and takes digits in eights.
func scanFloat(s []byte, i int) (float64, int) {
	begin := i
	if i >= len(s) {
		return 0, -1
	}
	var sign uint64
	if s[i] == '-' {
		sign = 1
	}
	i += int(sign)
	var mantissa uint64
	start := i
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(s[i]-'0')
	}
	digits, exp := i-start, 0
	if i < len(s) && s[i] == '.' {
		i++
		start = i
		for i+8 <= len(s) {
			w := binary.LittleEndian.Uint64(s[i:]) ^ 0x3030303030303030
			n := bits.TrailingZeros64((w+0x7676767676767676|w)&0x8080808080808080) / 8
			w <<= 64 - 8*n
			w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
			w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
			mantissa = mantissa*(pow5[n]<<n) + w*(10000<<32+1)>>32
			i += n
			if n < 8 {
				break
			}
		}
		for ; i < len(s) && s[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(s[i]-'0')
		}
		exp = start - i
		digits -= exp
	}
	if digits == 0 {
		return 0, -1
	}
	if i+1 < len(s) && s[i]|0x20 == 'e' {
		i++
		direction := 1
		if c := s[i]; (c-'+')&^2 == 0 { // '+' or '-', the neighbours of ','
			direction = ',' - int(c)
			i++
		}
		e := 0
		for start = i; i < len(s) && s[i]-'0' <= 9; i++ {
			e = e*10 + int(s[i]-'0')
		}
		if i == start || i-start > 6 {
			return 0, -1
		}
		exp += direction * e
	}
	var v float64
	switch exact := digits <= 19 && mantissa < 1<<53; {
	case exact && exp <= 0 && -exp < len(pow10):
		v = float64(int64(mantissa)) / pow10[-exp]
	case exact && exp > 0 && exp < len(pow10):
		v = float64(int64(mantissa)) * pow10[exp]
	case digits <= 19 && mantissa != 0 && exp <= 0 && -exp < len(pow5):
		v = divide(mantissa, -exp)
	default:
		v, err := strconv.ParseFloat(string(s[begin:i]), 64)
		if err != nil {
			return 0, -1
		}
		return v, i
	}
	return math.Float64frombits(math.Float64bits(v) | sign<<63), i
}

// divide returns m / 10^k, correctly rounded: the integer quotient has at least
// 62 bits, and its last one records whether there was a remainder.
func divide(m uint64, k int) float64 {
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(pow5[k])
	m <<= mShift
	q, r := bits.Div64(m>>2, m<<62, pow5[k]<<dShift)
	if r != 0 {
		q |= 1
	}
	return float64(int64(q)) * math.Float64frombits(uint64(1023+dShift-mShift-62-k)<<52)
}

var (
	fortranD     = regexp.MustCompile(`^([-+]?[\d.]+)[dD]([-+]?\d+)$`)
	fortranBare  = regexp.MustCompile(`^([-+]?\d?\.\d{4,})([-+][123]\d\d)$`) // 0.1482320-104
	maybeGrouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// ParseFloat reads a number as Go, C, R or Fortran write it.
func ParseFloat(s string) (float64, bool) {
	if v, end := scanFloat([]byte(s), 0); end == len(s) {
		return v, true
	}
	if strings.ContainsAny(s, "_xX") {
		return 0, false
	}
	s = strings.ReplaceAll(s, "−", "-")
	if strings.EqualFold(s, "-nan") {
		return math.NaN(), true
	}
	v, err := strconv.ParseFloat(s, 64)
	if err != nil {
		v, err = strconv.ParseFloat(fortranBare.ReplaceAllString(fortranD.ReplaceAllString(s, "${1}e$2"), "${1}e$2"), 64)
	}
	return v, err == nil
}

// number returns the value of a cell, or why it has none.
func (t *Table) number(cell []byte, line int, marks *decimalMarks) (v float64, cause string) {
	text := cell
	if t.sep != blanks {
		if i := bytes.IndexAny(cell, ".,"); i >= 0 {
			marks.note(cell, cell[i], line)
			if cell[i] == ',' {
				var scratch [32]byte
				text = append(scratch[:0], cell...)
				text[i] = '.'
			}
		}
	}
	v, end := scanFloat(text, 0)
	if end == len(text) {
		return v, ""
	}
	v, ok := ParseFloat(string(text))
	if string(cell) == "NA" {
		v, ok = math.NaN(), true
	}
	switch {
	case ok && t.finite && (math.IsNaN(v) || math.IsInf(v, 0)):
		return 0, fmt.Sprintf("%q is not a finite number; mend or delete the row", cell)
	case ok:
		return v, ""
	case len(cell) == 0:
		return 0, "the cell is empty; fill it or delete the row"
	case len(bytes.Trim(cell, "*")) == 0:
		return 0, fmt.Sprintf("%.40q is Fortran's mark for a number too wide for its field; the value is lost, so delete the row", cell)
	}
	return 0, fmt.Sprintf("%.40q is not a number; write it like -1234.5 or 1.2e-3", cell)
}

// decimalMarks gathers the evidence on whether 1,234 and 1.234 are near one or
// above a thousand. Index 0 is for the point, 1 for the comma.
type decimalMarks struct {
	certain  [2]bool // some number has it as its decimal mark
	doubtful [2]struct {
		cell string
		line int
	}
}

func (m *decimalMarks) note(cell []byte, mark byte, line int) {
	k := 0
	if mark == ',' {
		k = 1
	}
	switch {
	case m.certain[k]:
	case !maybeGrouped.Match(cell):
		m.certain[k] = true
	case m.doubtful[k].line == 0:
		m.doubtful[k].cell, m.doubtful[k].line = string(cell), line
	}
}

func (m *decimalMarks) merge(later decimalMarks) {
	for k := range m.certain {
		m.certain[k] = m.certain[k] || later.certain[k]
		if m.doubtful[k].line == 0 {
			m.doubtful[k] = later.doubtful[k]
		}
	}
}

// check refuses a mark that may as well group thousands.
func (m *decimalMarks) check(t *Table) error {
	for k, d := range m.doubtful {
		usual := k == 0 || t.sep == ';'
		rival := m.certain[1-k] || m.doubtful[1-k].line > 0
		if d.line > 0 && !m.certain[k] && (rival || !usual) {
			return Errorf(t.Name, d.line, "%q may have a decimal mark or a thousands separator; write numbers like 1234.5", d.cell)
		}
	}
	return nil
}
