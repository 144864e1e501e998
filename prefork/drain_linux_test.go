package prefork

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/brisk/brisk/websocket"
)

func (s *service) dialSocket() (context.Context, *websocket.Conn) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	c := must(websocket.Dial(ctx, "ws://"+s.addr+"/socket", nil))
	s.t.Cleanup(func() { cancel(); c.CloseNow() })
	return ctx, c
}

func TestAWebSocketOutlivesAReloadButNotTheService(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := start(t, program{Workers: 1, ReloadGrace: time.Hour})
			old := must(s.dial())
			defer old.Close()
			must(old.get("/"))
			ctx, c := s.dialSocket()
			s.reload()
			s.until("the old worker to drain", func() bool { must(old.get("/")); return old.closed })
			s.reload()
			_ = c.Write(ctx, websocket.MessageText, []byte("still here")) // the read tells of a failure
			if _, got, err := c.Read(ctx); string(got) != "still here" {
				t.Fatalf("after the reloads it gave %q, %v", got, err)
			}
			s.signal(signal)
			if _, _, err := c.Read(ctx); websocket.CloseStatus(err) != websocket.StatusGoingAway {
				t.Errorf("it ended with %v", err)
			}
			c.CloseNow()
			s.awaitEnd()
		})
	}
}

func TestAWebSocketIsToldWhenReloadGracePeriodEnds(t *testing.T) {
	t.Parallel()
	s := start(t, program{Workers: 1, ReloadGrace: 100 * time.Millisecond})
	ctx, c := s.dialSocket()
	began := time.Now()
	s.signal(syscall.SIGHUP)
	if _, _, err := c.Read(ctx); websocket.CloseStatus(err) != websocket.StatusGoingAway || time.Since(began) < s.ReloadGrace {
		t.Errorf("it ended after %v with %v", time.Since(began), err)
	}
	c.CloseNow()
	s.await("worker returned <nil>", 1)
}
