package test

import (
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk"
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
			inBubbles(t, portableHTTP2, func(t *testing.T, tr transport) {
				server := &brisk.Server{Handler: sayOK}
				f := tr.framesInBubble(t, server)
				f.request(1, true, "GET", "/")
				f.expectData(1, "ok")
				time.Sleep(test.idle)

				result := make(chan error, 1)
				go func() { result <- server.Shutdown() }()
				f.WritePing(true, next[*http2.PingFrame](f).Data)
				next[*http2.GoAwayFrame](f)
				for range test.grants {
					time.Sleep(2 * time.Second)
					must(t, f.WriteWindowUpdate(0, 1))
				}
				if test.closes {
					f.conn.Close()
				}
				lastAct := time.Now()
				must(t, <-result)
				equal(t, "the wait for the peer", time.Since(lastAct).Round(100*time.Millisecond), test.release)
			})
		})
	}
}
