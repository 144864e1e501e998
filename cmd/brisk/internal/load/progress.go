package load

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	redrawInterval = 250 * time.Millisecond
	gaugeWidth     = 16
)

// Progress is one line of a terminal, on which a run shows how far it is.
type Progress struct {
	Terminal io.Writer
	Width    func() int // in characters; asked before each drawing
}

// show redraws the line until stop is called, which wipes it.
func (p *Progress) show(r *run) (stop func()) {
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(redrawInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				p.draw(progressLine(r.Plan, r.sum(), time.Since(r.start)))
			case <-done:
				p.draw("")
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// draw fills the line but for its last column, since one that wraps cannot be drawn over.
func (p *Progress) draw(line string) {
	width := max(p.Width()-1, 0)
	fmt.Fprintf(p.Terminal, "\r%-*.*s\r", width, width, line)
}

func progressLine(p *Plan, t *tally, elapsed time.Duration) string {
	var share float64
	if p.Duration > 0 {
		share = float64(elapsed) / float64(p.Duration)
	}
	if p.Requests > 0 {
		share = max(share, float64(t.latency.count+t.failures)/float64(p.Requests))
	}
	filled := int(min(share, 1) * gaugeWidth)
	line := fmt.Sprintf("%s%s %4.1f s  %s", strings.Repeat("█", filled), strings.Repeat("░", gaugeWidth-filled),
		elapsed.Seconds(), perSecond(float64(t.latency.count)/elapsed.Seconds()))
	if t.latency.count > 0 {
		line += "  p99 " + latencyText(inMilliseconds(t.latency.percentile(99)))
	}
	return line + "  " + counted(t.failures, "error")
}
