package middleware

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type logDestination func(p []byte) (int, error)

func (d logDestination) Write(p []byte) (int, error) { return d(p) }

var kilobyteLine = strings.Repeat("x", 1023) + "\n"

func TestLogWriterLosesNothingToADestinationThatKeepsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got, want strings.Builder
		w := NewLogWriter(logDestination(func(p []byte) (int, error) {
			if lines := countLines(p); p[len(p)-1] != '\n' || lines > 1 && len(p) > atomicWrite {
				t.Errorf("a write has %d bytes in %d lines", len(p), lines)
			}
			time.Sleep(10 * time.Microsecond) // so the queue fills, since the test's writes take no time
			return got.Write(p)
		}), func(lines int, cause error) { t.Errorf("lost %d lines: %v", lines, cause) })
		for i := 0; want.Len() < 3*maxLogQueue; i++ {
			fmt.Fprintln(io.MultiWriter(w, &want), i, strings.Repeat("x", i*37%6000))
		}
		w.Close()
		if got.String() != want.String() {
			t.Errorf("%d bytes were written for %d", got.Len(), want.Len())
		}
		if _, err := w.Write([]byte("late\n")); !errors.Is(err, os.ErrClosed) {
			t.Errorf("a write after Close gave %v", err)
		}
	})
}

func TestLogWriterOutlastsAStallAndCountsEveryLine(t *testing.T) {
	for _, recovers := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			var written, lost atomic.Int64
			resume := make(chan struct{})
			w := NewLogWriter(logDestination(func(p []byte) (int, error) {
				<-resume
				written.Add(int64(countLines(p)))
				return len(p), nil
			}), func(lines int, _ error) { lost.Add(int64(lines)) })
			const lines = 3 * maxLogQueue / 1024
			began := time.Now()
			for range lines {
				io.WriteString(w, kilobyteLine)
			}
			if synctest.Wait(); time.Since(began) > logQueueWait || lost.Load() == 0 {
				t.Errorf("the writes took %v, and %d were reported", time.Since(began), lost.Load())
			}
			if recovers {
				close(resume)
			} else {
				defer close(resume)
			}
			w.Close()
			if written.Load()+lost.Load() != lines || recovers != (written.Load() > 0) {
				t.Errorf("%d written and %d lost of %d", written.Load(), lost.Load(), lines)
			}
		})
	}
}

func TestLogWriterReportsAFullDiskSparinglyAndEndsATornLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var disk strings.Builder
		var size atomic.Int64
		size.Store(6)
		reports := make(chan string, 100)
		w := NewLogWriter(logDestination(func(p []byte) (int, error) {
			n, _ := disk.Write(p[:min(len(p), int(size.Load())-disk.Len())])
			if n < len(p) {
				return n, errors.New("full")
			}
			return n, nil
		}), func(lines int, cause error) { reports <- fmt.Sprint(lines, " ", cause) })
		for _, line := range strings.Fields("one two three four five") {
			fmt.Fprintln(w, line)
			time.Sleep(time.Second)
		}
		time.Sleep(logLossInterval)
		size.Store(100)
		fmt.Fprintln(w, "six")
		w.Close()
		if got := fmt.Sprintf("%q, %s, %s, %d more", &disk, <-reports, <-reports, len(reports)); got != `"one\ntw\nsix\n", 1 full, 3 full, 0 more` {
			t.Error(got)
		}
	})
}
