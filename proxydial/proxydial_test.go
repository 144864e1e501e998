package proxydial

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/brisk/brisk/client"
)

// listen runs script on each connection to the address that it returns.
func listen(t *testing.T, script func(net.Conn)) string {
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ln.Close() })
	go func() {
		for conn, err := ln.Accept(); err == nil; conn, err = ln.Accept() {
			go func() {
				defer conn.Close()
				script(conn)
			}()
		}
	}()
	return ln.Addr().String()
}

// httpProxy says, as the first bytes of each tunnel, what it was asked.
func httpProxy(t *testing.T, name string) string {
	return listen(t, func(conn net.Conn) {
		if r, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 100 Wait\r\n\r\nHTTP/1.0 200 OK\r\n\r\n%s %s %s %s", name, r.Method, r.RequestURI, r.Header.Get("Proxy-Authorization"))
		}
	})
}

// socksProxy is httpProxy for SOCKS5 with a password and a host name (RFC 1928, RFC 1929).
func socksProxy(t *testing.T) string {
	return listen(t, func(conn net.Conn) {
		take := func(n int) []byte {
			b := make([]byte, n)
			_, _ = io.ReadFull(conn, b)
			return b
		}
		counted := func(skip int) []byte { return take(int(take(skip + 1)[skip])) }
		counted(1)
		conn.Write([]byte{5, 2})
		user, password := counted(1), counted(0)
		conn.Write([]byte{1, 0})
		host, port := counted(4), take(2)
		fmt.Fprintf(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00%s:%s %s:%d", user, password, host, int(port[0])<<8|int(port[1]))
	})
}

func heard(dial client.DialFunc, addr string) string {
	conn, err := dial(addr)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return strings.TrimSpace(string(text))
}

func check(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTunnelsCarryTargetAndCredentials(t *testing.T) {
	web, socks := httpProxy(t, "web"), socksProxy(t)
	for _, dial := range []client.DialFunc{
		FasthttpHTTPDialer("u:p%40@" + web), FasthttpHTTPDialerDualStack("http://u:p%40@" + web),
		FasthttpHTTPDialerTimeout("u:p%40@"+web, time.Minute), FasthttpHTTPDialerDualStackTimeout("u:p%40@"+web, time.Minute),
	} {
		check(t, heard(dial, "a.test:81"), "web CONNECT a.test:81 Basic dTpwQA==")
		check(t, heard(dial, "127.0.0.1:1"), "web CONNECT 127.0.0.1:1")
	}
	check(t, heard(FasthttpSocksDialer("socks5://u:p@"+socks), "a.test:443"), "u:p a.test:443")
	check(t, heard(FasthttpSocksDialerDualStack("socks5h://u:p@"+socks), "a.test"), "u:p a.test:80")
}

type noDNS struct{}

func (noDNS) LookupIPAddr(_ context.Context, host string) ([]net.IPAddr, error) {
	return nil, errors.New("direct to " + host)
}

func TestEnvironmentChoosesTheProxy(t *testing.T) {
	plain, secure := httpProxy(t, "plain"), httpProxy(t, "secure")
	for name, value := range map[string]string{"HTTP_PROXY": plain, "HTTPS_PROXY": secure, "NO_PROXY": ".inside.test", "REQUEST_METHOD": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	check(t, heard(FasthttpProxyHTTPDialer(), "a.test:8443"), "plain CONNECT")
	check(t, heard(FasthttpProxyHTTPDialerTimeout(time.Minute), "a.test:443"), "secure CONNECT")

	d := &Dialer{TCPDialer: client.TCPDialer{Resolver: noDNS{}}}
	dial := orFailing(d.GetDialFuncForTLS(true, true))
	check(t, heard(dial, "a.test:8443"), "secure CONNECT")
	check(t, heard(dial, "db.inside.test:443"), "direct to db.inside.test")
	check(t, heard(orFailing(d.GetDialFunc(false)), "a.test:80"), "direct to a.test")
}

func TestFailuresAreClearAndNeverGoRoundTheProxy(t *testing.T) {
	saying := func(text string) client.DialFunc {
		return FasthttpHTTPDialer("u:secret@" + listen(t, func(conn net.Conn) {
			io.WriteString(conn, text)
			io.Copy(io.Discard, conn)
		}))
	}
	for want, got := range map[string]string{
		"407 Proxy Authentication Required": heard(saying("HTTP/1.1 407 No\r\n\r\n"), "a.test:80"),
		"size limit":                        heard(saying(strings.Repeat("HTTP/1.1 100 Wait\r\n\r\n", 1000)), "a.test:80"),
		"invalid HTTP version":              heard(saying("SSH-2.0\r\n"), "a.test:80"),
		"invalid address":                   heard(saying(""), "a.test:80\r\nX: y"),
		"unknown proxy scheme":              heard(FasthttpHTTPDialer("ftp://u:secret@127.0.0.1:1"), "127.0.0.1:1"),
		"invalid proxy":                     heard(FasthttpHTTPDialer("u:secret %@127.0.0.1:1"), "127.0.0.1:1"),
	} {
		if check(t, got, want); strings.Contains(got, "secret") {
			t.Errorf("%q shows the password", got)
		}
	}

	silent := listen(t, func(conn net.Conn) { io.Copy(io.Discard, conn) })
	for _, proxy := range []string{silent, "socks5://" + silent, "https://" + silent} {
		d := &Dialer{Config: httpproxy.Config{HTTPProxy: proxy}, ConnectTimeout: time.Millisecond}
		if _, err := orFailing(d.GetDialFunc(false))("a.test:80"); err != client.ErrDialTimeout {
			t.Errorf("%s: %v", proxy, err)
		}
	}
}

func TestClientSpeaksTLSToTheTargetThroughATunnel(t *testing.T) {
	target := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Host) }))
	defer target.Close()
	proxy := listen(t, func(conn net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		far, err := net.Dial("tcp", target.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(conn, far)
		io.Copy(far, conn)
	})
	c := &client.Client{Dial: FasthttpHTTPDialer(proxy), TLSConfig: target.Client().Transport.(*http.Transport).TLSClientConfig}
	defer c.CloseIdleConnections()
	_, body, err := c.Get(nil, "https://example.com/")
	check(t, fmt.Sprint(string(body), err), "example.com<nil>")
}
