//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// The chart's layout, in pixels. It has two columns.
const (
	chartWidth  = 880
	margin      = 20
	columnWidth = (chartWidth - 2*margin) / 2
	lineHeight  = 17
)

// The chart paints its own background, because a page's theme need not be the one that the browser prefers.
const chartStyle = `text{font:12px system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1f2328}
.heading{font-size:15px;font-weight:600}.strong{font-weight:600}.note{fill:#59636e}.end{text-anchor:end}
.page{fill:#fff;stroke:#d1d9e0}.axis{fill:#59636e}.own{fill:#0969da}.other{fill:#9aa4af}.loss{fill:#d1570a}
@media (prefers-color-scheme:dark){text{fill:#e6edf3}.note,.axis{fill:#9198a1}
.page{fill:#0d1117;stroke:#3d444d}.own{fill:#4493f8}.other{fill:#656c76}.loss{fill:#f0883e}}`

// panelRows are drawn with a bar for every server.
var panelRows = []string{"keepalive", "pipeline16", "h2", "h2-file"}

// drawChart returns an SVG image: a few rows in full, and then brisk beside the best peer in every headline row.
func drawChart(results []result) []byte {
	var c canvas
	y := c.panels(results, margin)
	y = c.leads(results, y)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Requests per CPU-second of brisk and its peers</title>
<style>%s</style>
<rect class="page" x=".5" y=".5" width="%d" height="%d" rx="6"/>
%s</svg>
`, chartWidth, y+margin, chartStyle, chartWidth-1, y+margin-1, c.Bytes())
}

// A canvas collects shapes. Its methods take the top of a line, and those that draw several return the next free one.
type canvas struct{ bytes.Buffer }

func (c *canvas) text(class string, x float64, y int, text string) {
	fmt.Fprintf(c, "<text class=%q x=\"%.1f\" y=\"%d\">%s</text>\n", class, x, y+12, html.EscapeString(text))
}

func (c *canvas) rect(class string, x float64, y int, width float64, height int) {
	fmt.Fprintf(c, "<rect class=%q x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>\n", class, x, y, width, height)
}

func (c *canvas) bar(class string, from, to float64, y int) {
	c.rect(class, min(from, to), y+2, max(math.Abs(to-from), 1), lineHeight-5)
}

func (c *canvas) heading(y int, title, note string) int {
	c.text("heading", margin, y, title)
	c.text("note", margin, y+lineHeight+2, note)
	return y + 2*lineHeight + 12
}

func (c *canvas) panels(results []result, y int) int {
	results = slices.DeleteFunc(slices.Clone(results), func(r result) bool { return !slices.Contains(panelRows, r.row.name) })
	y = c.heading(y, "Requests per CPU-second", "Longer is better. Peers are drawn by their median ratio to brisk. The floor sends canned bytes, and shows what the kernel leaves to gain.")
	for pair := range slices.Chunk(results, 2) {
		top := y
		for column, r := range pair {
			y = max(y, c.panel(r, float64(margin+column*columnWidth), top)+12)
		}
	}
	return y + 6
}

// panel draws a row's servers on a scale of its own, from zero. The others are placed by their ratio to brisk
// within a round: their own medians may come from rounds in which the machine was slower.
func (c *canvas) panel(r result, x float64, y int) int {
	const labelWidth, longestBar = 92, 245
	c.text("strong", x, y, headlineOf(r.row))
	y += lineHeight + 2
	speeds, fastest := map[string]float64{}, 0.0
	for _, server := range r.row.servers {
		if leads := r.ratios(brisk, server, perCPUSecond); leads != nil {
			speeds[server] = quantile(r.series(brisk, perCPUSecond), 0.5) / quantile(leads, 0.5)
			fastest = max(fastest, speeds[server])
		}
	}
	for _, server := range r.row.servers {
		speed, ok := speeds[server]
		if !ok {
			continue
		}
		class, end := "other", x+labelWidth+longestBar*speed/fastest
		if server == brisk {
			class = "own"
		}
		c.text("end", x+labelWidth-6, y, serverTitle(server))
		c.bar(class, x+labelWidth, end, y)
		c.text("note", end+6, y, number(speed))
		y += lineHeight
	}
	return y
}

// A lead is how many times better brisk is than the best peer of a row. Under 1 it is a loss.
type lead struct {
	label, rival string
	ratio        float64
}

func (c *canvas) leads(results []result, y int) int {
	const labelWidth, barsWidth = 160, 140
	var leads []lead
	low, high := -0.25, 1.0 // powers of two
	for _, h := range headlines {
		i := slices.IndexFunc(results, func(r result) bool { return r.row.name == h.row })
		if i < 0 {
			continue
		}
		if peer, ratio := results[i].best(results[i].row.servers, results[i].mainMetric()); peer != "" {
			leads = append(leads, lead{h.label, peer, ratio})
			low, high = min(low, math.Log2(ratio)), max(high, math.Log2(ratio))
		}
	}
	y = c.heading(y, "brisk against the best peer", "How many times better, on a log scale. The line is 1×: an orange bar to its left is a loss.")
	lines := max(1, (len(leads)+1)/2)
	for column, part := range slices.Collect(slices.Chunk(leads, lines)) {
		left := float64(margin + column*columnWidth + labelWidth)
		at := func(ratio float64) float64 { return left + barsWidth*(math.Log2(ratio)-low)/(high-low) }
		for i, l := range part {
			class, top := "own", y+i*lineHeight
			if l.ratio < 1 {
				class = "loss"
			}
			c.text("end", left-6, top, l.label)
			c.bar(class, at(1), at(l.ratio), top)
			c.text("note", at(max(l.ratio, 1))+6, top, number(l.ratio)+"× "+serverTitle(l.rival))
		}
		c.rect("axis", at(1)-0.5, y, 1, len(part)*lineHeight)
	}
	return y + lines*lineHeight
}
