// Package brisktest calls a handler from a test, in one line and without a socket.
//
// The request goes through a real Server in memory, so the test sees what a client would:
// streams are run to their end, and a panic is a 500. It imports brisk and memconn.
package brisktest

import (
	"bufio"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/memconn"
)

// patience is how long a handler has to finish its response.
const patience = time.Minute

// Get returns handler's response to a GET of target, which is a path or a full URL.
// Each of fields is a header line, such as "Accept: text/html".
func Get(t testing.TB, handler brisk.RequestHandler, target string, fields ...string) *brisk.Response {
	t.Helper()
	return Call(t, handler, brisk.MethodGet, target, "", fields...)
}

// Call is [Get] with any method, and a body.
func Call(t testing.TB, handler brisk.RequestHandler, method, target, body string, fields ...string) *brisk.Response {
	t.Helper()
	var req brisk.Request
	req.Header.SetMethod(method)
	req.SetRequestURI(target)
	req.SetBodyString(body)
	for _, field := range fields {
		name, value, ok := strings.Cut(field, ":")
		if !ok {
			t.Fatalf("brisktest: the header line %q has no colon", field)
		}
		req.Header.Add(name, strings.TrimSpace(value))
	}
	return Do(t, &brisk.Server{Handler: handler, Logger: testLogger{t}}, &req)
}

// Do returns server's response to req. A request that names no host is for example.test.
// The test fails if no whole response comes within a minute.
func Do(t testing.TB, server *brisk.Server, req *brisk.Request) *brisk.Response {
	t.Helper()
	if len(req.Host()) == 0 {
		req.SetHost("example.test")
	}
	pipe := memconn.NewPipeConns()
	conn, served, sent := pipe.Conn1(), make(chan struct{}), make(chan struct{})
	conn.SetDeadline(time.Now().Add(patience))
	resp := &brisk.Response{SkipBody: req.Header.IsHead()}
	go func() {
		defer close(served)
		_ = server.ServeConn(pipe.Conn2()) // the response says what went wrong
	}()
	go func() {
		defer close(sent)
		_, _ = req.WriteTo(conn) // the server may answer without reading it all
	}()

	err := resp.Read(bufio.NewReaderSize(conn, 64<<10))
	conn.Close()
	<-sent
	if err != nil {
		t.Fatalf("brisktest: no whole response to %s %s: %v", req.Header.Method(), req.RequestURI(), err)
	}
	<-served
	return resp
}

type testLogger struct{ testing.TB }

func (l testLogger) Printf(format string, args ...any) { l.Logf(format, args...) }
