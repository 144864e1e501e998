package load

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brisk/brisk"
)

const barWidth = 40

// WriteText writes the report for a person to read.
func (r *Report) WriteText(w io.Writer) error {
	b := new(strings.Builder)
	fmt.Fprintf(b, "%s: %s in %.2f s, %s/s of bodies\n",
		perSecond(r.Rate), counted(r.Responses, "response"), r.Seconds, byteSize(float64(r.BodyBytes)/r.Seconds))
	if r.Interrupted {
		b.WriteString("Stopped early by a signal.\n")
	}
	if r.Unsent > 0 {
		fmt.Fprintf(b, "Fell behind the rate, with %s never sent: lower -rate, or raise -c.\n", counted(r.Unsent, "request"))
	}
	if r.Responses > 0 {
		r.writeLatency(b)
		b.WriteString("\nStatus\n")
		for _, status := range slices.Sorted(maps.Keys(r.Statuses)) {
			fmt.Fprintf(b, "  %16s  %d %s\n", grouped(r.Statuses[status]), status, brisk.StatusMessage(status))
		}
	}
	if r.Failures > 0 {
		b.WriteString("\nErrors\n")
		commonestFirst := func(x, y string) int { return cmp.Or(cmp.Compare(r.Errors[y], r.Errors[x]), cmp.Compare(x, y)) }
		for _, cause := range slices.SortedFunc(maps.Keys(r.Errors), commonestFirst) {
			fmt.Fprintf(b, "  %16s  %s\n", grouped(r.Errors[cause]), cause)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Report) writeLatency(b *strings.Builder) {
	b.WriteString("\nLatency")
	if r.TargetRate > 0 {
		b.WriteString(" from when a request was due")
	}
	fmt.Fprintf(b, " (mean %s)\n", latencyText(r.Latency["mean"]))
	names := []string{"min"}
	for _, p := range percentiles {
		if math.Round(100/(100-p)) <= float64(r.Responses) { // with fewer it only repeats the maximum
			names = append(names, percentileName(p))
		}
	}
	for _, name := range append(names, "max") {
		ms := r.Latency[name]
		fmt.Fprintf(b, "  %-6s %9s  %s\n", name, latencyText(ms), bar(ms/cmp.Or(r.Latency["max"], 1)))
	}
}

// bar draws a share of the full width, in eighths of a character.
func bar(share float64) string {
	eighths := max(int(math.Round(share*barWidth*8)), 1)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func latencyText(ms float64) string {
	switch {
	case ms < 1:
		return fmt.Sprintf("%.0f µs", ms*1000)
	case ms < 1000:
		return fmt.Sprintf("%.2f ms", ms)
	}
	return fmt.Sprintf("%.2f s", ms/1000)
}

func byteSize(n float64) string {
	units := []string{"B", "kB", "MB", "GB"}
	for n >= 1000 && len(units) > 1 {
		n, units = n/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", n, units[0])
}

func perSecond(rate float64) string {
	if rate < 100 {
		return fmt.Sprintf("%.3g req/s", rate)
	}
	return grouped(int64(math.Round(rate))) + " req/s"
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// grouped writes a count with commas between its thousands.
func grouped(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}
