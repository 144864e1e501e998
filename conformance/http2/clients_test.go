//go:build linux

package http2

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/brisk/brisk"
)

// upload is larger than any window that the server grants at once.
var upload = strings.Repeat("0123456789abcdef", 128<<10)

func TestCurl(t *testing.T) {
	eachSite(t, false, pages, func(t *testing.T, s site) {
		curl := func(stdin string, args ...string) string {
			version := map[bool]string{false: "--http2-prior-knowledge", true: "--http2"}[s.tls]
			return run(t, stdin, "curl", append(args, "--silent", "--show-error", "--insecure", "--noproxy", "*", "--include", version)...)
		}
		expectText(t, curl("", s.url("/a?b")), "HTTP/2 200", "GET /a?b over HTTP/2.0")
		expectText(t, curl("", "--head", s.url("/")), "content-length: 20")
		expectText(t, curl("", s.url("/stream")), "HTTP/2 103", "part0part1part2")
		expectText(t, curl(upload, "--data-binary", "@-", "--header", "Expect: 100-continue", "--expect100-timeout", "60", s.url("/echo")), "HTTP/2 100", upload)
	})
}

func TestCurlSeesTheRefusalOfAnUpload(t *testing.T) {
	refuse := func(ctx *brisk.RequestCtx) { ctx.Error("who are you?", brisk.StatusUnauthorized) }
	eachSite(t, true, refuse, func(t *testing.T, s site) {
		if s.tls {
			expectText(t, run(t, strings.Repeat("x", 2<<20), "curl", "--data-binary", "@-", "--silent", "--show-error",
				"--insecure", "--noproxy", "*", "--include", "--http2", s.url("/")), "HTTP/2 401")
		}
	})
}

func TestNghttp(t *testing.T) {
	eachSite(t, false, pages, func(t *testing.T, s site) {
		expectText(t, run(t, "", "nghttp", "--verbose", "--continuation", "--padding=100", s.url("/a"), s.url("/stream")),
			"GET /a over HTTP/2.0", ":status: 103", "x-sum: 42")
		expectText(t, run(t, upload, "nghttp", "--data=-", "--window-bits=12", "--header-table-size=0", "--trailer=x-sum: 1", s.url("/echo")), upload)
	})
}

func (s site) clientTLS() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.cert)
	return &tls.Config{RootCAs: roots}
}

func TestNetHTTPClient(t *testing.T) {
	eachSite(t, false, pages, func(t *testing.T, s site) {
		transport := &http.Transport{TLSClientConfig: s.clientTLS(), Protocols: new(http.Protocols)}
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
		defer transport.CloseIdleConnections()
		post := func(path, body string) string {
			resp, err := (&http.Client{Transport: transport, Timeout: patience}).Post(s.url(path), "text/plain", strings.NewReader(body))
			if err != nil {
				return err.Error()
			}
			defer resp.Body.Close()
			got, err := io.ReadAll(resp.Body)
			return fmt.Sprintf("%s %s %v %v", resp.Proto, got, resp.Trailer, err)
		}
		expectText(t, post("/stream", ""), "HTTP/2.0 part0part1part2 map[X-Sum:[42]] <nil>")
		expectText(t, post("/echo", upload+upload+upload), "Request body too large")
		var calls sync.WaitGroup
		for i := range 200 {
			body := fmt.Sprint(i, upload[:i*i*5])
			calls.Go(func() { expectText(t, post("/echo", body), "HTTP/2.0 "+body+" map[] <nil>") })
		}
		calls.Wait()
	})
}

// page fetches many things at once, and shows what the browser made of them.
const page = `<!doctype html><body><script>
const text = async (url, options) => (await fetch(url, options)).text(), large = "x".repeat(1 << 20);
Promise.all([text("/stream"), text("/echo", {method: "POST", body: large}), ...Array.from({length: 200}, (_, i) => text("/" + i))])
	.then(([stream, echo, ...rest]) => document.body.textContent = [performance.getEntriesByType("navigation")[0].nextHopProtocol,
		stream, echo == large, rest.every((got, i) => got == "GET /" + i + " over HTTP/2.0")].join(" "))
	.catch(error => document.body.textContent = error)
	.finally(() => fetch("/done"));
</script><img src="/hold">`

func TestChromium(t *testing.T) {
	t.Parallel()
	done := make(chan struct{})
	s := start(t, "engine-tls", &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		switch string(ctx.Path()) {
		case "/":
			ctx.SuccessString("text/html", page)
		case "/hold": // keeps the page loading, and so the browser from printing it
			select {
			case <-done:
			case <-ctx.Context().Done():
			}
		case "/done":
			close(done)
		default:
			pages(ctx)
		}
	}})
	expectText(t, browse(t, s), "h2 part0part1part2 true true")
}

// browse returns the site's first page as Chromium has it once it is loaded.
func browse(t *testing.T, s site) string {
	profile, err := os.MkdirTemp("", "brisk-chromium") // its helpers may outlive it by a moment, which t.TempDir would not forgive
	must(t, err)
	defer os.RemoveAll(profile)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--ignore-certificate-errors", "--user-data-dir=" + profile, "--dump-dom", s.url("/")}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	return run(t, "", "chromium", args...)
}
