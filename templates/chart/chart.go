// Package chart draws small charts as SVG. Shapes stretch to their box, and labels are HTML so that they do not.
package chart

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"trawl.example/trawl/templates"
)

// Every chart is drawn in a square of this size.
const side = 100.0

// Bar is one value of a bar chart.
type Bar struct {
	Value float64
	Tone  templates.Tone
	// Title is shown on hover.
	Title string
}

// Bars is a row of bars, the newest on the right.
type Bars struct {
	// Label says what the chart shows, to someone who cannot see it.
	Label string
	Bars  []Bar
	// Slots is the number of bars that there is room for.
	Slots int
	// Top is the value of a full bar, unless a bar is larger.
	Top float64
}

func (b Bars) top() float64 {
	top := b.Top
	for _, bar := range b.Bars {
		top = max(top, bar.Value)
	}
	return top
}

type box struct{ x, y, width, height string }

// box places the bar in a slot. A bar of nothing keeps a stub, so that its tone shows.
func (b Bars) box(slot int, share float64) box {
	width, height := side/float64(b.Slots), max(side*share, 6)
	return box{coordinate((float64(slot) + 0.12) * width), coordinate(side - height), coordinate(0.76 * width), coordinate(height)}
}

// Point is a value at a position along the bottom.
type Point struct{ X, Y float64 }

// Line is one series of a line chart. Its points rise in X.
type Line struct {
	Name   string
	Tone   templates.Tone
	Points []Point
}

// Lines is a line chart whose X runs from 0 to Right.
type Lines struct {
	Label string
	Lines []Line
	Right float64
	// From and To label the ends of the bottom edge.
	From, To string
}

func (l Lines) top() float64 {
	top := 0.0
	for _, line := range l.Lines {
		for _, point := range line.Points {
			top = max(top, point.Y)
		}
	}
	return roundUp(top)
}

// path starts at the left edge, level with the first point.
func (l Lines) path(line Line) string {
	var path strings.Builder
	top := l.top()
	for i, point := range line.Points {
		y := coordinate(side - side*point.Y/top)
		if i == 0 {
			path.WriteString("M0 " + y)
		}
		path.WriteString("L" + coordinate(side*point.X/l.Right) + " " + y)
	}
	return path.String()
}

// roundUp gives a round number at or above value, whose half is round too.
func roundUp(value float64) float64 {
	if value <= 2 {
		return 2
	}
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	if value > 2*unit || unit == 1 {
		unit *= 2
	} else {
		unit *= 0.4
	}
	return math.Ceil(value/unit) * unit
}

func coordinate(value float64) string { return fmt.Sprintf("%.1f", value) }

func tick(value float64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(value, 1, ""), " ", "")
}
