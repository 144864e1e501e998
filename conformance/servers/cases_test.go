package servers

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

const cookieCount = 200

var (
	cookieValue = strings.Repeat("v", 200)
	fileText    = strings.Repeat("a line of text\n", 20000)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A visit is one case's client, and its messages.
type visit struct {
	*testing.T
	client brisk.HostClient
	req    brisk.Request
	resp   brisk.Response
}

func (v *visit) expect(method, path string, status int, body string) {
	v.Helper()
	v.req.Header.SetMethod(method)
	v.req.SetRequestURI("http://a.test" + path)
	if v.client.IsTLS {
		v.req.URI().SetScheme("https")
	}
	v.req.SetTimeout(time.Minute)
	check(v.T, v.client.DoRedirects(&v.req, &v.resp, 3))
	if got := string(v.resp.Body()); v.resp.StatusCode() != status || status < 400 && got != body {
		v.Errorf("%s %s: %d %.50q, want %d %.50q", method, path, v.resp.StatusCode(), got, status, body)
	}
}

var cases = map[string]func(*visit){
	"HEAD, 204 and 304": func(v *visit) {
		v.expect("HEAD", "/file", 200, "")
		if length := v.resp.Header.ContentLength(); length != len(fileText) {
			v.Errorf("HEAD gave the length %d", length)
		}
		v.req.Header.SetBytesV("If-None-Match", v.resp.Header.Peek("Etag"))
		v.expect("GET", "/file", 304, "")
		v.req.Reset()
		v.expect("GET", "/empty", 204, "")
		v.expect("GET", "/file", 200, fileText)
	},
	"compressed, in chunks and ended by close": func(v *visit) {
		v.client.Decompress = true
		v.expect("GET", "/file", 200, fileText)
		if v.expect("GET", "/unsized", 200, fileText); !v.resp.ConnectionClose() {
			v.Error("the body was not ended by a close")
		}
	},
	"HTTP/1.0": func(v *visit) {
		v.req.Header.SetProtocol("HTTP/1.0")
		v.expect("POST", "/hello", 200, "hello")
		v.expect("POST", "/hello", 200, "hello")
	},
	"many cookies in a large header": func(v *visit) {
		v.expect("GET", "/cookies", 200, "hello")
		if last := v.resp.Header.PeekCookie(fmt.Sprint("c", cookieCount-1)); !strings.HasSuffix(string(last), cookieValue) {
			v.Errorf("the last cookie is %q", last)
		}
	},
	"GET with a body": func(v *visit) {
		v.req.SetBodyString("body")
		v.expect("GET", "/hello", 200, "hello")
		v.expect("GET", "/hello", 200, "hello")
	},
	"an answer during the upload": func(v *visit) {
		v.req.SetBodyRaw(make([]byte, 64<<20))
		v.expect("POST", "/hello", 413, "")
		v.req.Header.Set("Expect", "100-continue")
		v.expect("POST", "/hello", 413, "")
	},
	"closed while pooled": func(v *visit) {
		v.client.MaxIdemponentCallAttempts = 1
		v.expect("POST", "/brief", 200, "hello")
		// Nothing but the server's close makes this socket readable, and the client is not told of it.
		cc, err := v.client.AcquireConn(0, false)
		check(v.T, err)
		_, _ = cc.Conn().Read(make([]byte, 1))
		v.client.ReleaseConn(cc)
		v.expect("POST", "/hello", 200, "hello")
	},
	"relative redirects and loops": func(v *visit) {
		v.expect("GET", "/d/move", 200, "hello")
		if _, _, err := v.client.Get(nil, "http://a.test/loop"); err != brisk.ErrTooManyRedirects {
			v.Errorf("a loop gave %v", err)
		}
	},
}

// getAlong runs every case against the server at addr, with responses buffered and streamed.
func getAlong(t *testing.T, addr string) {
	for name, run := range cases {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", streamed ", streamed), func(t *testing.T) {
				v := &visit{T: t, client: brisk.HostClient{Addr: addr, StreamResponseBody: streamed}}
				defer v.client.CloseIdleConnections()
				run(v)
			})
		}
	}
}
