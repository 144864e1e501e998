//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/brisk/brisk/websocket"
)

// A trial reloads one service.
type trial struct {
	name string
	cmd  *exec.Cmd

	addrs    chan string // from the service's log
	reloaded chan struct{}
}

// An ending is when and how a peer's stream ended.
type ending struct {
	at  time.Time
	err error
}

func (t *trial) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, drainLimit+2*endWait)
	defer cancel()
	stderr, err := t.cmd.StderrPipe()
	if err == nil {
		err = t.cmd.Start()
	}
	if err != nil {
		return err
	}
	defer func() { _ = t.cmd.Process.Signal(syscall.SIGTERM); _ = t.cmd.Wait() }()
	t.addrs, t.reloaded = make(chan string, 1), make(chan struct{}, reloads)
	go t.readLog(stderr)
	addr, err := receive(ctx, t.addrs)
	if err != nil {
		return err
	}

	sockets, events := open(ctx, addr, streams, useSocket), open(ctx, addr, streams, fetch("/events", -1))
	download := open(ctx, addr, 1, fetch("/download", int64(pieces*len(piece))))
	began := time.Now() // the first workers begin to drain no earlier
	for n := range reloads {
		if err := t.cmd.Process.Signal(syscall.SIGHUP); err != nil {
			return err
		}
		if _, err := receive(ctx, t.reloaded); err != nil {
			return fmt.Errorf("%s: reload %d: %w", t.name, n+1, err)
		}
		time.Sleep(reloadPause)
	}
	fmt.Printf("%s: %d reloads in %v\n", t.name, reloads, time.Since(began).Round(time.Second))

	end := <-download
	if end.err != nil {
		return fmt.Errorf("%s: the download ended after %v: %w", t.name, end.at.Sub(began), end.err)
	}
	fmt.Printf("%s: the download was complete after %v\n", t.name, end.at.Sub(began).Round(time.Second))
	return errors.Join(
		t.judge("WebSockets", sockets, began, "with 1001", true, func(err error) bool { return websocket.CloseStatus(err) == websocket.StatusGoingAway }),
		t.judge("event streams", events, began, "cleanly", false, func(err error) bool { return err == nil }))
}

func (t *trial) readLog(stderr io.Reader) {
	for lines, found := bufio.NewScanner(stderr), false; lines.Scan(); {
		if _, rest, ok := strings.Cut(lines.Text(), "    http://"); ok && !found {
			t.addrs <- strings.TrimSuffix(rest, "/")
			found = true
		} else if strings.Contains(lines.Text(), "prefork: reloaded") {
			t.reloaded <- struct{}{}
		}
	}
}

func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return value, err
}

// open returns when n peers have their streams, or have failed.
func open(ctx context.Context, addr string, n int, p peer) <-chan ending {
	endings := make(chan ending, n)
	var opening sync.WaitGroup
	for range n {
		opening.Add(1)
		opened := sync.OnceFunc(opening.Done)
		go func() {
			defer opened()
			err := p(ctx, addr, opened)
			endings <- ending{time.Now(), err}
		}()
	}
	opening.Wait()
	return endings
}

// judge waits for the streams of one kind, which must all end at the limit, and if required in the way that ended tests for.
func (t *trial) judge(kind string, endings <-chan ending, began time.Time, way string, required bool, ended func(error) bool) error {
	var lives []time.Duration
	inThatWay := 0
	for range streams {
		end := <-endings
		if lives = append(lives, end.at.Sub(began)); ended(end.err) {
			inThatWay++
		}
	}
	first, last := slices.Min(lives), slices.Max(lives)
	result := fmt.Sprintf("%s: %d %s ended from %.1f to %.1f s after the first SIGHUP, %d of them %s", t.name, streams, kind, first.Seconds(), last.Seconds(), inThatWay, way)
	if first < drainLimit || last > drainLimit+endWait || required && inThatWay < streams {
		return errors.New(result)
	}
	fmt.Println(result)
	return nil
}
