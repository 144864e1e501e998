package test

import (
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

// A peer grants windows as it reads. At a closed socket that draws a reset, which destroys the rest of the response.
func TestHTTP2ConnectionOutlastsThePeersReading(t *testing.T) {
	for name, test := range map[string]struct {
		idle    time.Duration // from the response to the shutdown
		grants  int           // two seconds apart
		closes  bool
		release time.Duration // from the peer's last act
	}{
		"a slow reader":      {grants: 5, closes: true},
		"one that goes mute": {grants: 1, release: 3 * time.Second},
		"one that drags on":  {grants: 14, release: 2 * time.Second},
		"one that was idle":  {idle: time.Minute, release: 500 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ln := memconn.NewInmemoryListener()
				server := &brisk.Server{Handler: sayOK, H2C: true}
				go server.Serve(ln)
				conn, err := ln.Dial()
				must(t, err)
				defer conn.Close()
				f := newFramer(t, conn)
				f.request(1, true, "GET", "/")
				f.expectData(1, "ok")
				time.Sleep(test.idle)
				conn.SetDeadline(time.Time{})

				result := make(chan error, 1)
				go func() { result <- server.Shutdown() }()
				f.WritePing(true, next[*http2.PingFrame](f).Data)
				next[*http2.GoAwayFrame](f)
				for range test.grants {
					time.Sleep(2 * time.Second)
					must(t, f.WriteWindowUpdate(0, 1))
				}
				if test.closes {
					conn.Close()
				}
				lastAct := time.Now()
				must(t, <-result)
				equal(t, "the wait for the peer", time.Since(lastAct).Round(100*time.Millisecond), test.release)
			})
		})
	}
}
