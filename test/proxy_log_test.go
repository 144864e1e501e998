package test

import (
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/proxy"
)

func TestProxyLogs499ForAPeerThatHangsUp(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		url, arrived, _ := stallingBackend(t)
		access := new(logBook)
		logged := middleware.AccessLog(middleware.AccessLogConfig{Logger: slog.New(slog.NewTextHandler(access, nil))})
		s := tr.gateway(t, &brisk.Server{Handler: logged(func(*brisk.RequestCtx) {})}, proxy.Config{Backends: []string{url}})
		p := s.dial().send(get("/"))
		receive(t, arrived)
		p.vanish()
		access.await(t, "status=499")
		equal(t, "an error in "+access.String(), strings.Contains(access.String(), "error="), false)
		equal(t, "log", s.log.String(), "")
	})
}

func TestProxySuggestsH2C(t *testing.T) {
	t.Parallel()
	const settingsFrame = "\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x05\x00\x00\x40\x00"
	for _, c := range []struct {
		answer, contentType string
		hint                bool
	}{
		{settingsFrame, "application/grpc", true},
		{"", "application/grpc+proto", true},
		{settingsFrame + "\r\n\r\n", "text/plain", true},
		{"", "application/grpc-web", false},
		{"nonsense\r\n\r\n", "text/plain", false},
	} {
		backend := cannedBackend(t, c.answer)
		s := engineTCP.proxyTo(t, backend)
		s.ask(post("/", "", "Content-Type: "+c.contentType)).is(502, "Bad Gateway")
		equal(t, "a hint in "+s.log.String(), strings.Contains(s.log.String(), "h2c://"+backend), c.hint)
	}
}

func TestProxyLogsUpAtABackendsFirstAnswer(t *testing.T) {
	t.Parallel()
	for _, healthPath := range []string{"", "/healthz"} {
		var started atomic.Bool
		backend := stdBackend(t, stdEcho)
		s := engineTCP.proxyWith(t, proxy.Config{
			Backends: []string{backend}, HealthPath: healthPath, HealthInterval: time.Hour,
			Dial: func(addr string) (net.Conn, error) {
				if !started.Load() {
					addr = "down:"
				}
				return dialUnlessDown(addr)
			},
		})
		if healthPath == "" {
			s.ask(get("/")).is(502, "Bad Gateway")
		}
		s.log.await(t, backend+" is down")
		started.Store(true)
		s.ask(get("/")).is(200, "")
		s.ask(get("/")).is(200, "")
		equal(t, "ups in "+s.log.String(), strings.Count(s.log.String(), backend+" is up"), 1)
	}
}
