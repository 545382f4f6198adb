package figure

import (
	"strings"
	"sync"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// symbolFont has the signs that text fonts lack, such as the Sun's.
var symbolFont = sync.OnceValue(func() *sfnt.Font {
	f, err := sfnt.Parse(dejavusans.TTF)
	if err != nil {
		panic(err) // the font is compiled in
	}
	return f
})

// em is the size at which glyphs are measured.
const em = fixed.Int26_6(2048 << 6)

// A fontSet is a font with its italic and bold shapes.
type fontSet struct {
	base font.Font
	buf  *sfnt.Buffer
}

func newFontSet(base font.Font) fontSet { return fontSet{base, new(sfnt.Buffer)} }

func (s fontSet) face(sh shape, size vg.Length) font.Face {
	f := s.base
	if sh.italic {
		f.Style = xfont.StyleItalic
	}
	if sh.bold {
		f.Weight = xfont.WeightBold
	}
	return font.DefaultCache.Lookup(f, size)
}

// glyph returns the font that has r, its glyph there and its width in ems. If no
// font has it, the glyph is the box that says so.
func (s fontSet) glyph(f *sfnt.Font, r rune) (*sfnt.Font, sfnt.GlyphIndex, float64) {
	g, _ := f.GlyphIndex(s.buf, r)
	if g == 0 {
		if other, _ := symbolFont().GlyphIndex(s.buf, r); other != 0 {
			f, g = symbolFont(), other
		}
	}
	advance, _ := f.GlyphAdvance(s.buf, g, em, xfont.HintingNone)
	return f, g, float64(advance) / float64(em)
}

func (s fontSet) width(str string, sh shape) float64 {
	f, sum := s.face(sh, 1).Face, 0.0
	for _, r := range str {
		_, _, w := s.glyph(f, r)
		sum += w
	}
	return sum
}

func (s fontSet) covers(face font.Face, str string) bool {
	return !strings.ContainsFunc(str, func(r rune) bool {
		_, g, _ := s.glyph(face.Face, r)
		return g == 0
	})
}

// outline adds the glyphs of str to a path.
func (s fontSet) outline(path *vg.Path, face font.Face, at vg.Point, str string) {
	size := face.Font.Size
	for _, r := range str {
		f, g, width := s.glyph(face.Face, r)
		segments, _ := f.LoadGlyph(s.buf, g, em, nil) // a glyph that has no outline stays blank
		var last vg.Point
		for _, segment := range segments {
			var p [3]vg.Point
			for i, arg := range segment.Args {
				p[i] = at.Add(vg.Point{X: vg.Length(arg.X), Y: -vg.Length(arg.Y)}.Scale(size / vg.Length(em)))
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p[0])
				last = p[0]
			case sfnt.SegmentOpLineTo:
				path.Line(p[0])
				last = p[0]
			case sfnt.SegmentOpQuadTo: // PDF has cubic curves only
				path.CubeTo(last.Add(p[0].Sub(last).Scale(2.0/3)), p[1].Add(p[0].Sub(p[1]).Scale(2.0/3)), p[1])
				last = p[1]
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(p[0], p[1], p[2])
				last = p[2]
			}
		}
		at.X += vg.Length(width) * size
	}
}

// lettering is the text.Handler of all our plots. It draws outlines, because
// gonum's PDF canvas has no Greek and an SVG's viewer may lack the font. In SVG,
// each line is also there as invisible text, to be searched.
type lettering struct{}

func (lettering) Cache() *font.Cache { return font.DefaultCache }

func (lettering) Extents(f font.Font) font.Extents {
	face := font.DefaultCache.Lookup(f, f.Size)
	return face.Extents()
}

func (lettering) Lines(txt string) []string { return strings.Split(strings.TrimRight(txt, "\n"), "\n") }

func (l lettering) Box(line string, f font.Font) (width, height, depth vg.Length) {
	return l.measure(typeset(line, newFontSet(f)), f)
}

func (l lettering) measure(b box, f font.Font) (width, height, depth vg.Length) {
	e := l.Extents(f)
	return vg.Length(b.width) * f.Size, max(e.Ascent, vg.Length(b.top)*f.Size), max(e.Descent, vg.Length(-b.bottom)*f.Size)
}

func (l lettering) Draw(c vg.Canvas, txt string, style text.Style, at vg.Point) {
	c.Push()
	defer c.Pop()
	_, svg := backend(c).(*vgsvg.Canvas)
	c.SetColor(style.Color)
	c.Translate(at)
	c.Rotate(style.Rotation)
	fonts, e, size := newFontSet(style.Font), l.Extents(style.Font), style.Font.Size
	// gonum's axes allow for text that sits this much low, as its own does.
	y := style.Height(txt)*vg.Length(1+style.YAlign) + size - e.Ascent - e.Descent
	var path vg.Path
	for _, line := range l.Lines(txt) {
		b, words := typeset(line, fonts), ""
		width, height, depth := l.measure(b, style.Font)
		origin := vg.Point{X: vg.Length(style.XAlign) * width, Y: y - height}
		y -= height + depth + e.Height - e.Ascent - e.Descent
		for _, p := range b.pieces {
			start := origin.Add(vg.Point{X: vg.Length(p.x), Y: vg.Length(p.y)}.Scale(size))
			face := fonts.face(p.shape, vg.Length(p.size)*size)
			if p.text == "" {
				path = append(path, vg.Rectangle{Min: start, Max: start.Add(vg.Point{X: vg.Length(p.size), Y: 0.045}.Scale(size))}.Path()...)
				continue
			}
			if svg && !fonts.covers(face, p.text) { // the viewer's fonts may
				c.FillString(face, start, p.text)
			} else {
				fonts.outline(&path, face, start, p.text)
			}
			words += p.text
		}
		if svg && strings.TrimSpace(words) != "" { // too small to see: gonum's SVG text has no opacity
			c.Push()
			c.Translate(origin)
			c.Scale(1e-3, 1e-3)
			c.FillString(fonts.face(shape{}, size), vg.Point{}, words)
			c.Pop()
		}
	}
	if path != nil {
		c.Fill(path)
	}
}

// backend returns the canvas that c draws on in the end.
func backend(c vg.Canvas) vg.Canvas {
	if outer, ok := c.(draw.Canvas); ok {
		return backend(outer.Canvas)
	} else if outer, ok := c.(*draw.Canvas); ok {
		return backend(outer.Canvas)
	}
	return c
}

func textStyle(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Serif", Size: size}, Handler: lettering{}}
}

// shrunk returns a style in which txt is no wider than width, as far as it stays
// legible.
func shrunk(style text.Style, txt string, width vg.Length) text.Style {
	if w := style.Width(txt); w > width {
		style.Font.Size *= max(width/w, 0.45)
	}
	return style
}
