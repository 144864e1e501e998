package differential

import (
	"net"
	"syscall"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk"
)

func TestNeitherClientAsksRetryIfAboutARefusedDial(t *testing.T) {
	var dials, questions int
	refuse := func(string) (net.Conn, error) { dials++; return nil, syscall.ECONNREFUSED }
	ours := &brisk.Client{Dial: refuse, RetryIf: func(*brisk.Request) bool { questions++; return true }}
	peer := &fasthttp.Client{Dial: refuse, RetryIf: func(*fasthttp.Request) bool { questions++; return true }}
	for name, get := range map[string]func([]byte, string) (int, []byte, error){"brisk": ours.Get, "fasthttp": peer.Get} {
		dials, questions = 0, 0
		if _, _, err := get(nil, "http://a.test/"); err == nil || dials != 1 || questions != 0 {
			t.Errorf("%s: %v after %d dials and %d questions", name, err, dials, questions)
		}
	}
}
