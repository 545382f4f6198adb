package figure

import (
	"bufio"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/atomicfile"
	"github.com/ergodic/ergodic/internal/names"
)

// A Figure is a grid of gonum plots whose data areas are aligned. Change the
// plots, add to them or resize the figure, and then save it.
type Figure struct {
	Plots         [][]*plot.Plot // by row from the top, then by column; nil where there is none
	Width, Height vg.Length
	Legend        []Key
	Notes         []string // what could not be drawn, and why

	joined       bool          // the panels share their axes and nearly touch
	rowShares    []float64     // nil: rows are equally high
	titleColours []color.Color // for titles that have a line for each run
}

const (
	pngDPI       = 200
	maxPNGPixels = 6000 // along a side; the resolution gives way
	maxSide      = 200 * vg.Inch
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("figure: %w: %s", diag.ErrInvalid, fmt.Sprintf(format, args...))
}

func checkFormat(path string) (string, error) {
	ext := strings.ToLower(filepath.Ext(path))
	if ext != ".png" && ext != ".svg" && ext != ".pdf" {
		return "", invalid("%q names no format; end it in .png, .svg or .pdf", path)
	}
	return ext, nil
}

// finish saves the figure unless path is empty.
func (f *Figure) finish(path string) (*Figure, error) {
	if path == "" {
		return f, nil
	}
	return f, f.Save(path)
}

// Save writes the figure as PNG, SVG or PDF, by the path's extension. It creates
// missing folders, and replaces the file only once the new one is complete.
func (f *Figure) Save(path string) error {
	ext, err := checkFormat(path)
	if err != nil {
		return err
	}
	if !(min(f.Width, f.Height) >= vg.Inch && max(f.Width, f.Height) <= maxSide) {
		return invalid("the figure is %g by %g points; each side must be between 1 and 200 inches (vg.Inch)", f.Width, f.Height)
	}
	var canvas vg.CanvasWriterTo
	switch ext {
	case ".png":
		dpi := min(pngDPI, int(maxPNGPixels*vg.Inch/max(f.Width, f.Height)))
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(f.Width, f.Height), vgimg.UseDPI(dpi))}
	case ".svg":
		canvas = vgsvg.New(f.Width, f.Height)
	case ".pdf":
		canvas = vgpdf.New(f.Width, f.Height)
	}
	c := draw.New(canvas)
	if svg, ok := canvas.(*vgsvg.Canvas); ok { // PNG and PDF are white already
		svg.SetColor(color.White)
		svg.Fill(c.Rectangle.Path())
	}
	f.Draw(c)
	staged, err := atomicfile.Stage(path, func(file io.Writer) error {
		w := bufio.NewWriter(file)
		if _, err := canvas.WriteTo(w); err != nil {
			return err
		}
		return w.Flush()
	})
	if err == nil {
		defer staged.Discard()
		err = staged.Replace()
	}
	if err != nil {
		return fmt.Errorf("figure: %w", err)
	}
	return nil
}

// newGrid returns a figure with room for n panels that have axes of their own.
func newGrid(n, columns int, panelWidth, panelHeight vg.Length) *Figure {
	f := &Figure{Plots: make([][]*plot.Plot, (n+columns-1)/columns)}
	for r := range f.Plots {
		f.Plots[r] = make([]*plot.Plot, columns)
	}
	f.Width, f.Height = vg.Length(columns)*panelWidth+0.3*vg.Inch, vg.Length(len(f.Plots))*panelHeight+0.5*vg.Inch
	return f
}

// set places panel k, counted along the rows.
func (f *Figure) set(k int, p *plot.Plot) { f.Plots[k/len(f.Plots[0])][k%len(f.Plots[0])] = p }

// A subject is a parameter that is drawn.
type subject struct {
	diag.Param
	index int
}

func (s subject) label() string {
	if s.Label != "" {
		return Math(s.Label)
	}
	return strings.ReplaceAll(s.Name, "\n", " ")
}

// choose returns the named parameters, or else those that are neither derived
// nor constant.
func choose(path string, d *diag.Draws, wanted []string, limit int) ([]subject, error) {
	if _, err := checkFormat(path); err != nil && path != "" {
		return nil, err
	}
	if d == nil || d.Len() == 0 {
		return nil, invalid("there are no draws")
	}
	indices, err := names.Expand(d.Names(), wanted)
	if err != nil {
		return nil, invalid("%v", err)
	}
	var chosen []subject
	params := d.Params()
	for _, i := range indices {
		if len(indices) <= limit && slices.ContainsFunc(chosen, func(s subject) bool { return s.index == i }) {
			return nil, invalid("%s is named twice; name each parameter once", params[i].Name)
		}
		chosen = append(chosen, subject{params[i], i})
	}
	for _, everything := range []bool{false, true} {
		if chosen != nil {
			break
		}
		for i, p := range params {
			if lo, hi := extent(columnsOf(d, i)...); everything || !p.Derived && lo != hi {
				chosen = append(chosen, subject{p, i})
			}
		}
	}
	if len(chosen) > limit {
		return nil, invalid("%d parameters are more than the %d that this figure can show; name those that you want", len(chosen), limit)
	}
	return chosen, nil
}

func columnsOf(d *diag.Draws, i int) [][]float64 {
	columns := make([][]float64, d.NumChains())
	for k := range columns {
		columns[k] = d.Chain(k).Values[i]
	}
	return columns
}

// straightAlpha mends gonum's PDF canvas, which applies opacity to colours that
// are already multiplied by it, and so turns translucent fills muddy.
type straightAlpha struct{ vg.Canvas }

func (s straightAlpha) SetColor(c color.Color) {
	if c != nil {
		c = color.RGBA(color.NRGBAModel.Convert(c).(color.NRGBA))
	}
	s.Canvas.SetColor(c)
}
