//go:build linux

package http3

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

// size is larger than any window that the server grants at once.
const size = 3_000_000

var contentPath = fmt.Sprint("/content?size=", size)

func TestAioquic(t *testing.T) {
	s := start(t, nil)
	got := run(t, aioquicPython(os.Getenv(toolsVariable)), filepath.Join("testdata", "client.py"), fmt.Sprint(s.addr.Port), s.certFile, contentPath)
	expectText(t, got, "fetch: 200 GET /hello?a over HTTP/3.0, length 0", "download: "+digest(content(size)), "upload: 200 "+digest(content(size)),
		"cancel: 200 the handler saw it")
}

// ngtcp2's client prints its frames and the fields of responses, and saves their bodies.
func TestNgtcp2(t *testing.T) {
	s, dir := start(t, nil), t.TempDir()
	args := func(url string, flags ...string) []string {
		return append(flags, "--exit-on-all-streams-close", "--no-quic-dump", "--no-http-dump", "--download="+dir, "127.0.0.1", fmt.Sprint(s.addr.Port), url)
	}
	saved := func(name string) string {
		found, _ := filepath.Glob(filepath.Join(dir, name+"*"))
		text, err := os.ReadFile(strings.Join(found, ""))
		must(t, err)
		return string(text)
	}
	if got := strings.Count(run(t, "gtlsclient", args(s.url("/hello"), "--nstreams=300")...), "[:status: 200]"); got != 300 {
		t.Errorf("got %d responses, want 300", got)
	}
	expectText(t, saved("hello"), "GET /hello over HTTP/3.0, length 0")
	expectText(t, run(t, "gtlsclient", args(s.url("/parts"))...), "[:status: 103]", "[x-sum: 42]")

	run(t, "gtlsclient", args(s.url(contentPath), "--quiet")...)
	expectText(t, digest(strings.NewReader(saved("content"))), digest(content(size)))
	upload := filepath.Join(dir, "upload")
	must(t, os.WriteFile(upload, []byte(saved("content")), 0o644))
	run(t, "gtlsclient", args(s.url("/digest"), "--quiet", "--http-method=POST", "--data="+upload)...)
	expectText(t, saved("digest"), digest(content(size)))

	// It cannot cancel one stream. On an interrupt it closes the connection.
	cmd := exec.CommandContext(t.Context(), "gtlsclient", args(s.url("/endless"))...)
	frames, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(frames); lines.Scan() && !strings.Contains(lines.Text(), "[:status: 200]"); {
	}
	must(t, cmd.Process.Signal(os.Interrupt))
	io.Copy(io.Discard, frames)
	must(t, cmd.Wait())
	select {
	case <-s.cancelled:
	case <-time.After(20 * time.Second): // sooner than QUIC's own timeout
		t.Error("the handler did not see its peer leave")
	}
}

// page shows what the browser made of its fetches.
const page = `<!doctype html><body><script>
const text = async (url, options) => (await fetch(url, options)).text();
async function all() {
	const many = await Promise.all(Array.from({length: 200}, (_, i) => text("/hello?" + i)));
	const body = await (await fetch(%q)).arrayBuffer(), aborter = new AbortController();
	await (await fetch("/endless", {signal: aborter.signal})).body.getReader().read();
	aborter.abort();
	return [performance.getEntriesByType("navigation")[0].nextHopProtocol, many.every((got, i) => got == "GET /hello?" + i + " over HTTP/3.0, length 0"),
		await text("/parts"), await text("/digest", {method: "POST", body}), await text("/cancelled")].join(", ");
}
all().catch(String).then(result => document.body.textContent = result).finally(() => fetch("/done"));
</script><img src="/hold">`

func TestChromium(t *testing.T) {
	done := make(chan struct{})
	s := start(t, func(ctx *brisk.RequestCtx) {
		switch string(ctx.Path()) {
		case "/":
			ctx.SuccessString("text/html", fmt.Sprintf(page, contentPath))
		case "/hold": // keeps the page loading, and so the browser from printing it
			select {
			case <-done:
			case <-ctx.Context().Done():
			}
		case "/done":
			close(done)
		}
	})
	profile, err := os.MkdirTemp("", "brisk-chromium") // its helpers may outlive it by a moment, which t.TempDir would not forgive
	must(t, err)
	defer os.RemoveAll(profile)
	key := sha256.Sum256(s.cert.Leaf.RawSubjectPublicKeyInfo)
	args := []string{"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--origin-to-force-quic-on=" + s.addr.String(),
		"--ignore-certificate-errors-spki-list=" + base64.StdEncoding.EncodeToString(key[:]), "--user-data-dir=" + profile, "--dump-dom", s.url("/")}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	expectText(t, run(t, "chromium", args...), "h3, true, parts, "+digest(content(size))+", the handler saw it")
}

func TestFiber(t *testing.T) {
	t.Parallel()
	expectText(t, run(t, filepath.Join(os.Getenv(toolsVariable), "fiber", "program")),
		"hello you from 127.0.0.1 over https HTTP/1.1", "hello you from 127.0.0.1 over https HTTP/3.0", "shut down: <nil> <nil>")
}
