package websocket

import (
	"context"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// overflow is more than a pipe holds.
var overflow = make([]byte, 5<<20)

func takes(t *testing.T, least, most time.Duration, f func()) {
	t.Helper()
	start := time.Now()
	f()
	if took := time.Since(start); took < least || took > most {
		t.Fatalf("took %v, want %v to %v", took, least, most)
	}
}

func TestCloseHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pair(t, settings{})
		must(t, client.Write(background, MessageText, []byte("unread")))
		client.CloseRead(background)
		is(t, server.Close(background, StatusAbnormalClosure, ""), errCloseCode)
		is(t, server.Close(background, 4000, strings.Repeat("a", 124)), errCloseReason)
		takes(t, 0, 0, func() { must(t, server.Close(background, 4000, "bye")) })
		<-client.Context().Done()
		is(t, context.Cause(client.Context()), CloseError{"bye", 4000})
		equal(t, "status", CloseStatus(readError(background, server)), 4000)
		must(t, server.Close(background, 4000, "again"))
	})
}

func TestCloseGivesUpOnASilentPeer(t *testing.T) {
	withPeer(t, settings{}, func(t *testing.T, c *Conn, p *rawPeer) {
		result := make(chan error)
		go func() { result <- c.Close(background, StatusNormalClosure, "") }()
		p.expectClose(StatusNormalClosure)
		is(t, c.Write(background, MessageText, nil), net.ErrClosed)
		takes(t, closeTimeout, closeTimeout, func() { must(t, <-result) })
		is(t, readError(background, c), context.DeadlineExceeded)
	})
}

func TestCloseReadRefusesMessagesAndOutlastsReadTimeout(t *testing.T) {
	withPeer(t, settings{readTimeout: time.Second}, func(t *testing.T, c *Conn, p *rawPeer) {
		c.CloseRead(background)
		is(t, readError(background, c), errReadClosed)
		time.Sleep(2 * time.Second)
		p.send(masked(0x89, "hello") + masked(0x81, "a"))
		equal(t, "pong", string(p.expect(opPong)), "hello")
		p.expectClose(StatusPolicyViolation)
	})
}

func TestPingWaitsForItsOwnPong(t *testing.T) {
	withPeer(t, settings{readTimeout: -1}, func(t *testing.T, c *Conn, p *rawPeer) {
		c.CloseRead(background)
		takes(t, stallLimit, stallLimit, func() { is(t, c.Ping(background), os.ErrDeadlineExceeded) })
		go func() {
			p.send(masked(0x8a, string(p.expect(opPing))))
			second := p.expect(opPing)
			time.Sleep(time.Second)
			p.send(masked(0x8a, string(second)))
		}()
		takes(t, time.Second, time.Second, func() { must(t, c.Ping(background)) })
	})
}

func TestTimeouts(t *testing.T) {
	read := func(c *Conn) error { return readError(background, c) }
	write := func(c *Conn) error { return c.Write(background, MessageBinary, overflow) }
	for name, test := range map[string]struct {
		settings    settings
		sent        string
		call        func(*Conn) error
		limit, late time.Duration
	}{
		"silence":       {settings{}, "", read, silenceLimit, watchPeriod},
		"half a header": {settings{}, "\x81", read, stallLimit, watchPeriod},
		"half a frame":  {settings{}, masked(0x81, "abc")[:7], read, stallLimit, watchPeriod},
		"stalled write": {settings{}, "", write, stallLimit, watchPeriod},
		"ReadTimeout":   {settings{readTimeout: time.Hour}, "", read, time.Hour, 0},
		"WriteTimeout":  {settings{writeTimeout: time.Hour}, "", write, time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			withPeer(t, test.settings, func(t *testing.T, c *Conn, p *rawPeer) {
				p.send(test.sent)
				takes(t, test.limit, test.limit+test.late, func() { is(t, test.call(c), os.ErrDeadlineExceeded) })
				is(t, context.Cause(c.Context()), os.ErrDeadlineExceeded)
			})
		})
	}
}

func TestWhatIsNeverTimedOut(t *testing.T) {
	staysOpen := func(t *testing.T, c *Conn) {
		time.Sleep(time.Hour)
		must(t, c.Context().Err())
	}
	t.Run("a quiet peer that answers pings", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			server, client := pair(t, settings{})
			server.CloseRead(background)
			client.CloseRead(background)
			staysOpen(t, server)
		})
	})
	t.Run("negative timeouts", func(t *testing.T) {
		withPeer(t, settings{readTimeout: -1, writeTimeout: -1}, func(t *testing.T, c *Conn, _ *rawPeer) {
			c.CloseRead(background)
			go c.Write(background, MessageBinary, overflow)
			staysOpen(t, c)
		})
	})
	t.Run("the time between calls", func(t *testing.T) {
		withPeer(t, settings{readTimeout: time.Second}, func(t *testing.T, c *Conn, p *rawPeer) {
			p.send(masked(0x81, "a"))
			expectMessage(t, c, "a")
			must(t, c.Write(background, MessageText, nil))
			staysOpen(t, c)
		})
	})
	t.Run("a slow reader", func(t *testing.T) {
		withPeer(t, settings{}, func(t *testing.T, c *Conn, p *rawPeer) {
			go func() {
				for err := error(nil); err == nil; _, err = io.CopyN(io.Discard, p, maxPiece) {
					time.Sleep(stallLimit / 2)
				}
			}()
			must(t, c.Write(background, MessageBinary, overflow))
			c.CloseNow()
			time.Sleep(time.Hour)
		})
	})
}

func TestCancellingClosesOnlyDuringACall(t *testing.T) {
	withPeer(t, settings{}, func(t *testing.T, c *Conn, p *rawPeer) {
		before, cancel := context.WithCancel(background)
		for range 3 {
			must(t, c.Write(before, MessageText, nil))
		}
		cancel()
		is(t, c.Write(before, MessageText, nil), context.Canceled)
		synctest.Wait()
		must(t, c.Context().Err())

		during, cancel := context.WithTimeout(background, time.Second)
		defer cancel()
		p.send(strings.Repeat(masked(0x81, ""), 3))
		for range 3 {
			must(t, readError(during, c))
		}
		is(t, readError(during, c), context.DeadlineExceeded)
		is(t, c.Write(background, MessageText, nil), context.DeadlineExceeded)
	})
}

func TestAnAbandonedMessageClosesOnlyIfPartOfItLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := pair(t, settings{compression: takeover, writeTimeout: time.Second})
		abandon := func(message string) {
			ctx, cancel := context.WithCancel(background)
			w, err := server.Writer(ctx, MessageText)
			must(t, err)
			io.WriteString(w, message)
			is(t, server.Write(background, MessageText, nil), os.ErrDeadlineExceeded)
			cancel()
			is(t, w.Close(), context.Canceled)
		}
		message := strings.Repeat("never sent, ", 20)
		abandon(message)
		must(t, server.Write(background, MessageText, []byte(message)))
		expectMessage(t, client, message)

		server.deflate = false
		abandon(strings.Repeat("a", fragmentSize+1))
		is(t, context.Cause(server.Context()), context.Canceled)
	})
}
