package figure

import (
	"slices"
	"strings"
	"unicode"
)

// The marks around mathematics are private-use characters, so that nothing a
// user types, not even a dollar sign, is taken for markup.
const (
	mathStart = "\ue000"
	mathEnd   = "\ue001"
)

// Math marks LaTeX, without dollar signs, for use within any text of a figure:
//
//	figure.Math(`\Lambda`) + "CDM"
//
// Greek letters, common symbols, scripts, accents, roots and changes of font
// are set; a fraction becomes a/b; any other command appears as its name.
func Math(latex string) string {
	return mathStart + strings.ReplaceAll(latex, "\n", " ") + mathEnd
}

// A box is typeset text. Its lengths are in ems, from the start of its baseline.
type box struct {
	pieces             []piece
	width, top, bottom float64
}

// A piece is a string in one font, or a horizontal rule if it has no text.
type piece struct {
	text       string
	shape      shape
	x, y, size float64 // size is the length of a rule
}

// put sets b at a position, without advancing.
func (a *box) put(b box, x, y float64) {
	for _, p := range b.pieces {
		p.x, p.y = p.x+x, p.y+y
		a.pieces = append(a.pieces, p)
	}
	a.top, a.bottom = max(a.top, b.top+y), min(a.bottom, b.bottom+y)
}

func (a *box) append(b box) {
	a.put(b, a.width, 0)
	a.width += b.width
}

// A typesetter sets the little of TeX that labels use. gonum's own handler
// stops at subscripts, which nearly every label has.
type typesetter struct {
	fonts fontSet
	rest  []rune
	depth int
}

// maxNesting is where the parser stops descending.
const maxNesting = 50

// typeset sets a line of text with mathematics in it.
func typeset(line string, fonts fontSet) box {
	var b box
	t := typesetter{fonts: fonts}
	for line != "" {
		plain, rest, _ := strings.Cut(line, mathStart)
		var latex string
		latex, line, _ = strings.Cut(rest, mathEnd)
		b.append(t.text(plain, shape{}, 1))
		for t.rest = []rune(latex); len(t.rest) > 0; { // again after a stray }
			b.append(t.group(shape{italic: true}, 1))
		}
	}
	return b
}

func (t *typesetter) text(s string, sh shape, size float64) box {
	if s == "" {
		return box{}
	}
	s = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		} else if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
	top := 0.7
	if strings.Trim(s, "acegmnopqrsuvwxyzαγεηικμνπρστυχω") == "" {
		top = 0.47
	}
	return box{[]piece{{text: s, shape: sh, size: size}}, size * t.fonts.width(s, sh), top * size, -0.21 * size}
}

func (t *typesetter) next() rune {
	r := t.rest[0]
	t.rest = t.rest[1:]
	return r
}

func (t *typesetter) peek() rune {
	for len(t.rest) > 0 && unicode.IsSpace(t.rest[0]) {
		t.next()
	}
	if len(t.rest) == 0 {
		return -1
	}
	return t.rest[0]
}

// group sets everything up to a closing brace.
func (t *typesetter) group(sh shape, size float64) box {
	var b box
	for len(t.rest) > 0 {
		switch r := t.rest[0]; {
		case r == '}':
			t.next()
			return b
		case r == '^' || r == '_':
			t.scripts(&b, sh, size)
		case unicode.IsSpace(r):
			if t.next(); sh.words {
				b.width += 0.25 * size
			}
		default:
			b.append(t.atom(&sh, size))
		}
	}
	return b
}

// scripts sets a subscript, a superscript or both after b.
func (t *typesetter) scripts(b *box, sh shape, size float64) {
	var script [2]box
	slanted := len(b.pieces) > 0 && b.pieces[len(b.pieces)-1].shape.italic
	for r := t.peek(); r == '^' || r == '_'; r = t.peek() {
		t.next()
		script[strings.IndexRune("_^", r)].append(t.argument(sh, max(0.7*size, 0.55)))
		if sh.words && len(t.rest) > 0 && t.rest[0] == ' ' {
			break
		}
	}
	sub, super := script[0], script[1]
	drop, raise, lean := 0.18, 0.4, 0.0
	if sub.pieces != nil && super.pieces != nil {
		drop, raise = 0.28, 0.44
	}
	if slanted && super.pieces != nil {
		lean = 0.07 * size
	}
	b.put(sub, b.width, -drop*size)
	b.put(super, b.width+lean, raise*size)
	b.width += max(sub.width, super.width+lean) + 0.04*size
}

func (t *typesetter) argument(sh shape, size float64) box {
	if r := t.peek(); r < 0 || r == '}' {
		return box{}
	}
	before := sh
	b := t.atom(&sh, size)
	if sh != before && t.peek() >= 0 { // x_\rm a
		b = t.atom(&sh, size)
	}
	return b
}

// atom sets a character, a group or a command, which may change sh.
func (t *typesetter) atom(sh *shape, size float64) box {
	r := t.next()
	if t.depth == maxNesting {
		return t.text(string(r), shape{}, size)
	}
	t.depth++
	defer func() { t.depth-- }()
	switch r {
	case '{':
		return t.group(*sh, size)
	case '\\':
		return t.command(sh, size)
	case '$':
		return box{}
	case '~':
		return box{width: 0.25 * size}
	case '\'':
		r = '′'
	case '-':
		if !sh.words {
			r = '−'
		}
	}
	return t.symbol(string(r), *sh, size)
}

func (t *typesetter) symbol(s string, sh shape, size float64) box {
	r := []rune(s)[0]
	sh.italic = sh.italic && unicode.IsLetter(r) && !(unicode.IsUpper(r) && unicode.Is(unicode.Greek, r))
	b := t.text(s, sh, size)
	var before, after float64
	switch {
	case sh.italic && r == 'f':
		before, after = 0.12, 0.1
	case sh.italic && strings.ContainsRune("jpβχ", r):
		before = 0.06
	case size == 1 && !sh.words && strings.ContainsRune(relations, r):
		before, after = 0.25, 0.25
	}
	padded := box{width: before * size}
	padded.append(b)
	padded.width += after * size
	return padded
}

func (t *typesetter) command(sh *shape, size float64) box {
	if len(t.rest) == 0 {
		return t.text(`\`, shape{}, size)
	}
	n := slices.IndexFunc(t.rest, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) })
	if n < 0 {
		n = len(t.rest)
	}
	name := string(t.rest[:max(n, 1)])
	t.rest = t.rest[max(n, 1):]
	if to, ok := shapeSwitches[name]; ok {
		*sh = to
		return box{}
	}
	if to, ok := shapeCommands[name]; ok {
		return t.argument(to, size)
	}
	if width, ok := spaces[name]; ok {
		return box{width: width * size}
	}
	if s, ok := symbols[name]; ok {
		return t.symbol(s, *sh, size)
	}
	switch {
	case slices.Contains(silent, name):
		return box{}
	case accents[name] != "":
		b := t.argument(*sh, size)
		mark, y := t.text(accents[name], shape{}, size), b.top-0.47*size
		if name == "vec" {
			mark, y = t.text(accents[name], shape{}, 0.5*size), b.top
		}
		b.put(mark, (b.width-mark.width)/2+0.06*size, y)
		return b
	case name == "bar" || name == "overline":
		return overlined(t.argument(*sh, size), size)
	case name == "sqrt":
		b, under := t.text("√", shape{}, size), t.argument(*sh, size)
		under.top = max(under.top, 0.78*size)
		b.append(overlined(under, size))
		return b
	case strings.HasSuffix(name, "frac"):
		b := t.bracketed(*sh, size)
		b.append(t.text("/", shape{}, size))
		b.append(t.bracketed(*sh, size))
		return b
	}
	b := t.text(name, shape{}, size) // \log, \%, and what is unknown
	if n > 0 && !strings.ContainsRune("(_^}", t.peek()) {
		b.width += 0.17 * size
	}
	return b
}

// bracketed sets one side of a fraction, in brackets unless it is one symbol.
func (t *typesetter) bracketed(sh shape, size float64) box {
	inner := t.argument(sh, size)
	n := 0
	for _, p := range inner.pieces {
		if p.size == size {
			n++
		}
	}
	if n <= 1 {
		return inner
	}
	b := t.text("(", shape{}, size)
	b.append(inner)
	b.append(t.text(")", shape{}, size))
	return b
}

func overlined(b box, size float64) box {
	b.top += 0.12 * size
	b.pieces = append(b.pieces, piece{x: 0.03 * size, y: b.top, size: b.width})
	return b
}
