package proxydial

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brisk/brisk/client"
	"github.com/brisk/brisk/message"
)

// strictProxy describes the requests that it is asked to forward. It opens tunnels only to port 443, and joins them to origin.
func strictProxy(t *testing.T, origin string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case r.Method != http.MethodConnect:
			fmt.Fprintf(w, "%s %s [%s] %s", r.Method, r.RequestURI, strings.Join(r.Header["Proxy-Authorization"], "|"), body)
		case r.URL.Port() != "443":
			w.WriteHeader(http.StatusForbidden)
		default:
			near, _, _ := http.NewResponseController(w).Hijack()
			defer near.Close()
			if far, err := net.Dial("tcp", origin); err == nil {
				io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
				go func() { io.Copy(far, near); far.Close() }()
				io.Copy(near, far)
			}
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}

func fetch(t *testing.T, c *client.Client, req *message.Request, url string) string {
	t.Cleanup(c.CloseIdleConnections)
	var resp message.Response
	req.SetRequestURI(url)
	if err := c.Do(req, &resp); err != nil {
		return err.Error()
	}
	return string(resp.Body())
}

func TestHTTPIsForwardedAndHTTPSIsTunnelled(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "origin %s [%s]", r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
	t.Cleanup(origin.Close)
	c := &client.Client{
		ConfigureClient: Via("u:p@" + strictProxy(t, origin.Listener.Addr().String())),
		TLSConfig:       &tls.Config{RootCAs: origin.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs, ServerName: "example.com"},
	}
	req := new(message.Request)
	for range 2 {
		check(t, fetch(t, c, req, "http://a.test/x?y"), "GET http://a.test/x?y [Basic dTpw]")
	}
	check(t, fmt.Sprint("dials: ", c.PoolStats().Dials, "."), "dials: 1.")
	check(t, fetch(t, c, req, "http://[::1]:81"), "GET http://[::1]:81/ [Basic dTpw]")
	check(t, fetch(t, c, req, "https://a.test/x"), "origin /x []")
	check(t, fetch(t, c, req, "https://a.test:8443/"), "403 Forbidden")

	req.Header.SetMethod("POST")
	req.Header.Set("Proxy-Authorization", "own")
	req.SetBodyStream(strings.NewReader("body"), -1)
	check(t, fetch(t, c, req, "http://a.test/"), "POST http://a.test/ [own] body")
}

func TestAClientTakesItsProxyFromTheEnvironment(t *testing.T) {
	direct := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, "direct "+r.RequestURI) }))
	t.Cleanup(direct.Close)
	for name, value := range map[string]string{"HTTP_PROXY": strictProxy(t, ""), "HTTPS_PROXY": "", "NO_PROXY": "", "REQUEST_METHOD": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	c, req := &client.Client{ConfigureClient: FromEnvironment}, new(message.Request)
	check(t, fetch(t, c, req, "http://a.test:443/"), "GET http://a.test:443/ []")
	check(t, fetch(t, c, req, direct.URL), "direct /")
}

func TestWhatCannotBeForwardedGetsATunnel(t *testing.T) {
	for want, c := range map[string]struct {
		proxy string
		h2c   bool
	}{"u:p a.test:80": {"socks5://u:p@" + socksProxy(t), false}, "web CONNECT a.test:80": {httpProxy(t, "web"), true}} {
		hc := &client.HostClient{Addr: "a.test", H2C: c.h2c}
		if err := Via(c.proxy)(hc); err != nil {
			t.Fatal(err)
		}
		check(t, heard(hc.Dial, hc.Addr), want)
	}
}

func TestAClientNeverGoesRoundAProxyThatCannotBeUsed(t *testing.T) {
	req := new(message.Request)
	check(t, fetch(t, &client.Client{ConfigureClient: Via("ftp://proxy.test")}, req, "http://127.0.0.1:1/"), "unknown proxy scheme")
	check(t, fetch(t, &client.Client{ConfigureClient: Via("127.0.0.1:1"), DialTimeout: client.DialTimeout}, req, "http://127.0.0.1:1/"), "cannot be given a proxy")
}
