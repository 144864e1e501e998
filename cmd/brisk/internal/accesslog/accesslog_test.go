package accesslog

import (
	"bytes"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func open(t *testing.T, file, formatName string) *Output {
	format, err := ParseFormat(formatName)
	if err != nil {
		t.Fatal(err)
	}
	o, err := Open(file, format, nil, log.New(t.Output(), "", 0))
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func count(file, part string) int {
	text, _ := os.ReadFile(file)
	return bytes.Count(text, []byte(part))
}

func TestChangingTheOutputLosesNoLine(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "1"), filepath.Join(t.TempDir(), "2")
	var (
		l       Log
		writers sync.WaitGroup
		written atomic.Int64
		stopped atomic.Bool
	)
	l.Use(open(t, first, "text"))
	for range 4 {
		writers.Go(func() {
			for n := 0; n < 2000 && !stopped.Load(); n++ {
				l.write(&brisk.Outcome{RemoteAddr: new(net.TCPAddr)})
				written.Add(1)
			}
		})
	}
	for range 10 {
		l.Use(open(t, first, "JSON"))
		l.Use(open(t, second, "combined"))
	}
	stopped.Store(true)
	writers.Wait()
	l.Close()
	if got := count(first, "\n") + count(second, "\n"); int64(got) != written.Load() {
		t.Errorf("%d lines of %d", got, written.Load())
	}
}

func TestARequestThatOutlastsItsOutputGoesToTheNext(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "1"), filepath.Join(t.TempDir(), "2")
	var l Log
	l.Use(open(t, first, "json"))
	next := open(t, second, "combined")
	s := &brisk.Server{Handler: func(*brisk.RequestCtx) { l.Use(next) }}
	l.Watch(s)
	brisktest.Get(t, s.Handler, "/slow?q")
	l.Close()
	if count(first, "\n") != 0 || count(second, `"GET /slow?q HTTP/1.1" 200`) != 1 {
		t.Error("the line is not in the second file alone")
	}
}
