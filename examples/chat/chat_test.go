package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/websocket"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a room's address, and a context that limits the test's waits.
func start(t *testing.T) (string, context.Context) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := &brisk.Server{Handler: newHandler()}
	go server.Serve(ln)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(func() { cancel(); server.Shutdown() })
	return "http://" + ln.Addr().String(), ctx
}

func enter(ctx context.Context, t *testing.T, url, name string) *websocket.Conn {
	c, err := websocket.Dial(ctx, url+"/socket?name="+name, nil)
	must(t, err)
	t.Cleanup(func() { c.CloseNow() })
	return c
}

func hear(ctx context.Context, t *testing.T, c *websocket.Conn, want string) {
	t.Helper()
	if _, got, err := c.Read(ctx); string(got) != want {
		t.Fatalf("heard %q (%v), want %q", got, err, want)
	}
}

func TestEveryoneHearsAMessageAndLatecomersToo(t *testing.T) {
	url, ctx := start(t)
	ada, bob := enter(ctx, t, url, "Ada"), enter(ctx, t, url, "Bob")
	must(t, ada.Write(ctx, websocket.MessageText, []byte(`say "hi"`)))
	const want = `{"from":"Ada","text":"say \"hi\""}`
	hear(ctx, t, ada, want)
	hear(ctx, t, bob, want)
	hear(ctx, t, enter(ctx, t, url, "Cy"), want)

	must(t, bob.Write(ctx, websocket.MessageText, make([]byte, maxMessageBytes+1)))
	if _, _, err := bob.Read(ctx); websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
		t.Errorf("after a long message: %v", err)
	}
}

func TestNoticesResumeAndANameCannotForgeOne(t *testing.T) {
	url, ctx := start(t)
	must(t, enter(ctx, t, url, "A%0A%0Aid:9").Close(ctx, websocket.StatusNormalClosure, ""))
	lastID := ""
	for _, want := range []string{"joined", "left"} {
		req, err := http.NewRequestWithContext(ctx, "GET", url+"/notices", nil)
		must(t, err)
		req.Header.Set("Last-Event-ID", lastID)
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		defer resp.Body.Close()
		in := bufio.NewReader(resp.Body)
		_, err = fmt.Fscanf(in, "id: %s\n", &lastID)
		must(t, err)
		want = "data: A\ndata: \ndata: id:9 " + want + "\n\n"
		if got, _ := io.ReadAll(io.LimitReader(in, int64(len(want)))); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPageIsServedAndBadJoinsAreRefused(t *testing.T) {
	handshake := []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==", "Origin: http://other.test"}
	for target, want := range map[string]int{
		"/": 200, "/chat.js": 200, "/socket?name=Ada": 403,
		"/socket?name=+": 400, "/socket?name=%FF": 400, "/socket?name=" + strings.Repeat("a", maxNameLength+1): 400,
	} {
		if got := brisktest.Get(t, newHandler(), target, handshake...).StatusCode(); got != want {
			t.Errorf("%s: status %d, want %d", target, got, want)
		}
	}
}
