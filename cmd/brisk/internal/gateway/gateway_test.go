package gateway

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
)

// A rig is a Gateway in a folder of its own. Each port of its file stands for a free one.
type rig struct {
	*testing.T
	*Gateway
	dir     string
	ports   map[string]string // the real address, by the file's port
	backend *httptest.Server  // APP in the file
	calls   atomic.Int32      // of the backend
	stdout  bytes.Buffer
	stopped bool
}

var rigsMade atomic.Int32

// newRig takes the names and contents of files in turn.
func newRig(t *testing.T, files ...string) *rig {
	r := &rig{T: t, dir: t.TempDir(), ports: map[string]string{}}
	r.Gateway = New(log.New(t.Output(), "", 0), &r.stdout)
	r.backend = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		n, _ := io.Copy(io.Discard, req.Body)
		w.Header().Set("Cache-Control", "public, max-age=600")
		w.Header().Set("X-Powered-By", "app")
		fmt.Fprintf(w, "%s call=%d host=%s body=%d %v%s", req.RequestURI, r.calls.Add(1), req.Host, n, req.Header, strings.Repeat(" ", 300))
	}))
	t.Cleanup(func() { r.stop(); r.backend.Close() })
	hash, _ := bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)
	files = append(files, "users", "ann:"+string(hash))
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(r.dir, files[i])
		r.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(files[i+1]), 0o644)))
	}
	return r
}

func (r *rig) stop() {
	if !r.stopped {
		r.stopped = true
		r.must(r.Shutdown(context.Background()))
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) load(text string) *config.Config {
	r.Helper()
	file := filepath.Join(r.dir, "brisk.toml")
	r.must(os.WriteFile(file, []byte(strings.ReplaceAll(text, "APP", `"`+r.backend.URL+`"`)), 0o644))
	c, err := config.Load(file)
	r.must(err)
	return c
}

func (r *rig) apply(text string) *rig {
	r.Helper()
	r.must(r.Apply(r.load(text), func(l config.Listener) (net.Listener, error) {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			r.ports[l.Address.Port] = ln.Addr().String()
		}
		return ln, err
	}))
	return r
}

type reply struct {
	*http.Response
	t             *testing.T
	request, body string
}

// send writes a request such as "GET /" as it stands to a port of the file. A line with no colon starts the body.
func (r *rig) send(port, request string, lines ...string) reply {
	r.Helper()
	conn, err := net.Dial("tcp", r.ports[port])
	r.must(err)
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(time.Minute))
	head, body := request+" HTTP/1.1\r\n", ""
	for _, line := range lines {
		if strings.Contains(line, ": ") {
			head += line + "\r\n"
		} else {
			body += line
		}
	}
	if !strings.Contains(head, "\nHost: ") {
		head += "Host: example.test\r\n"
	}
	if body != "" && !strings.Contains(head, "chunked") {
		head += fmt.Sprintf("Content-Length: %d\r\n", len(body))
	}
	fmt.Fprint(conn, head+"\r\n"+body)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	r.must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	r.must(err)
	return reply{resp, r.T, request, string(text)}
}

func (r *rig) get(target string, lines ...string) reply {
	r.Helper()
	return r.send("1", "GET "+target, lines...)
}

func (r reply) is(status int, parts ...string) reply {
	r.t.Helper()
	for _, part := range append(parts, "") {
		if r.StatusCode != status || !strings.Contains(r.body, part) {
			r.t.Errorf("%s: got %d %.300q, want %d with %q", r.request, r.StatusCode, r.body, status, parts)
			break
		}
	}
	return r
}

func (r reply) has(name, value string) reply {
	r.t.Helper()
	if got := r.Header.Get(name); got != value {
		r.t.Errorf("%s: %s is %q, want %q", r.request, name, got, value)
	}
	return r
}

var asAnn = "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("ann:right"))

// site returns one on port 1 with a route for each inline table's contents.
func site(routes ...string) string {
	return "[[site]]\nlisten = 1\nroute = [{" + strings.Join(routes, "}, {") + "}]\n"
}

func TestTheLongestPathOfTheHostsSiteAnswers(t *testing.T) {
	r := newRig(t, "public/index.html", "home", "public/apiary", "bees", "assets/index.html", "asset").apply(
		site(`path="/", files="public"`, `path="/api/", proxy=APP`, `path="/api/v1", proxy=APP, strip_prefix=true`,
			`path="/static/", files="assets", strip_prefix=true`, `path="/old/", redirect="/new{uri}", strip_prefix=true`) +
			"hosts = 'example.test'\n" + site(`path="/only", redirect="https://{host}/", status=302`) + "hosts = '*.example.test'")
	r.get("/", "Host: EXAMPLE.test.:1").is(200, "home")
	r.get("/apiary").is(200, "bees")
	r.get("/api").is(200, "/api call")
	r.get("/api/a%2Fb?c=%20").is(200, "/api/a%2Fb?c=%20 call")
	r.get("/api/v1/a%2Fb?c").is(200, "/a%2Fb?c call", "host=example.test")
	r.get("/static/").is(200, "asset")
	r.get("/static?a").is(302).has("Location", "/static/?a")
	r.get("/old/a?b").is(308).has("Location", "/new/a?b")
	r.get("/only", "Host: a.example.test").is(302).has("Location", "https://a.example.test/")
	r.get("/", "Host: a.example.test").is(404)
	r.get("/", "Host: other.test").is(421)
	r.get("http://other.test/").is(421)
}

func TestNoSpellingOfAPathGetsPastAGuard(t *testing.T) {
	r := newRig(t).apply(site(`path="/", proxy=APP`, `path="/admin/", proxy=APP, passwords="users"`, `path="/admin/open/", proxy=APP`))
	for _, target := range []string{
		"/admin", "/admin/x", "//admin", "/./admin", "/public/../admin", "/public/%2e%2e/admin", "/%61dmin", "/admin/open/../x",
		"http://example.test//admin", "admin", "/admin/open%2Fx", "/admin#/../x",
	} {
		if got := r.get(target); got.StatusCode != 401 && got.StatusCode != 400 {
			got.is(401)
		}
	}
	for _, target := range []string{
		"/ADMIN", "/admin%2Fx", "/admin;a/x", `/admin\x`, "/public/..%2Fadmin", "/public/..;/admin", "/admin/open/..%5Cx", "/admin%2FOPEN", "/%2Fadmin",
	} {
		r.get(target).is(400)
	}
	if n := r.calls.Load(); n != 0 {
		t.Errorf("the backend got %d requests", n)
	}
	r.get("/admin/../public").is(200, "/public call")
	r.get("/public#/../admin").is(200, "/public call")
	r.get("/administrator;a").is(200, "/administrator;a call")
	r.get("/admin/open/x").is(200)
	r.get("//admin/x", asAnn).is(200, "/admin/x call")
}

func TestTheCacheIsInsideTheGuardsAndCanBePurged(t *testing.T) {
	r := newRig(t).apply("admin = 2\ntrusted_proxies = '127.0.0.1'\n" +
		site(`path="/", proxy=APP, cache="1MB", passwords="users", allow="10.0.0.0/8", rate_limit="8/h"`))
	inside := fmt.Sprint("X-Forwarded-For: 10.1.0.", rigsMade.Add(1)) // the counts last as long as the process
	r.get("/a", inside, asAnn).is(200, "call=1")
	r.get("/a", inside, asAnn).is(200, "call=1")
	r.get("/a", inside).is(401)
	r.get("/a", asAnn).is(403)
	r.get("/b", inside, asAnn).is(200, "call=2")
	r.send("2", "POST /purge", "http://example.test/a\n").is(200)
	r.get("/a", inside, asAnn).is(200, "call=3")
	r.get("/b", inside, asAnn).is(200, "call=2")
	r.send("2", "POST /purge", "http://example.test/*").is(200)
	r.get("/b", inside, asAnn).is(200, "call=4")
	r.send("2", "POST /purge", "*").is(200)
	r.get("/b", inside, asAnn).is(200, "call=5")
	r.get("/b", inside, asAnn).is(429)
	r.send("2", "POST /purge", "/a").is(400)
	r.send("2", "POST /purge", "Origin: http://a.test", "*").is(403)
	r.send("2", "GET /metrics").is(200, `route="*/"`)
	r.send("2", "GET /readyz").is(200)
}

func TestACookieOrAHeaderKeepsAClientOnOneBackend(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for balance, line := range map[string]string{"cookie:id": "Cookie: id=", "header:X-Id": "X-Id: "} {
		r, seen := newRig(t).apply(site(fmt.Sprintf(`path="/", proxy=[APP, %q], balance=%q`, other.URL, balance))), map[int]bool{}
		for id := range 30 {
			first := r.get("/", fmt.Sprint(line, id)).StatusCode
			seen[r.get("/", fmt.Sprint(line, id)).is(first).StatusCode] = true
		}
		if len(seen) != 2 {
			t.Errorf("%s: only one backend was used", balance)
		}
	}
}

func TestAnUntrustedPeerCannotChooseItsAddress(t *testing.T) {
	newRig(t).apply(site(`path="/", proxy=APP, allow="10.0.0.1"`)).get("/", "X-Forwarded-For: 10.0.0.1").is(403)
}

func TestHeaderRulesCompressionAndTheBodyLimit(t *testing.T) {
	r := newRig(t).apply(site(`path="/", proxy=APP, compress=true, max_body="1KB", headers={X-Powered-By="", X-A="b"}, ` +
		`request_headers={Host="", X-Forwarded-Prefix="/p", X-Env="live", Cookie=""}`))
	got := r.get("/", "Connection: X-Env", "Cookie: a=b", "X-Env: test").has("X-Powered-By", "").has("X-A", "b")
	if got.is(200, "host="+r.backend.Listener.Addr().String(), "X-Env:[live]", "X-Forwarded-Prefix:[/p]"); strings.Contains(got.body, "Cookie") {
		t.Errorf("the backend got the cookie: %s", got.body)
	}
	r.get("/", "Accept-Encoding: gzip").is(200).has("Content-Encoding", "gzip")
	chunks := func(n int) string { return strings.Repeat("100\r\n"+strings.Repeat("x", 256)+"\r\n", n) + "0\r\n\r\n" }
	r.send("1", "POST /", strings.Repeat("x", 1024)).is(200, "body=1024")
	r.send("1", "POST /", strings.Repeat("x", 1025)).is(413).has("X-A", "b")
	r.send("1", "POST /", "Transfer-Encoding: chunked", chunks(4)).is(200, "body=1024")
	r.send("1", "POST /", "Transfer-Encoding: chunked", chunks(5)).is(413)
	r.send("1", "POST /", "Transfer-Encoding: chunked", chunks(400)).is(413)
}

func keyPair(t *testing.T, host string) string {
	cert, key, err := brisk.GenerateTestCertificate(host)
	if err != nil {
		t.Fatal(err)
	}
	return string(cert) + string(key)
}

func TestItsOwnFilesAreNeverServed(t *testing.T) {
	r := newRig(t, "page", "text", "tls.pem", keyPair(t, "example.test"), "access.log.1", "old", "docs/a", "").apply("access_log = 'access.log'\n" +
		site(`path="/", files="."`, `path="/docs/a", files=".", passwords="users"`) + "[[site]]\nlisten = 2\ncert = 'tls.pem'\nroute = [{path='/', proxy=APP}]")
	r.get("/page").is(200, "text")
	for _, name := range []string{"/brisk.toml", "/users", "/tls.pem", "/access.log", "/access.log.1"} {
		r.get(name).is(404)
	}
	if listing := r.get("/docs/"); listing.StatusCode == 200 {
		t.Errorf("a folder is listed: %s", listing.body)
	}
}

func TestEachNameGetsItsSitesCertificate(t *testing.T) {
	secure := func(hosts, cert string) string {
		return site(`path="/", proxy=APP`) + fmt.Sprintf("hosts = %q\ncert = %q\nredirect_from = 2\n", hosts, cert)
	}
	r := newRig(t, "wide", keyPair(t, "*.a.test"), "own", keyPair(t, "b.a.test"), "new", keyPair(t, "c.test"))
	expect := func(name, want string) {
		t.Helper()
		conn, err := tls.Dial("tcp", r.ports["1"], &tls.Config{ServerName: name, InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		r.must(err)
		defer conn.Close()
		if state := conn.ConnectionState(); state.PeerCertificates[0].DNSNames[0] != want || state.NegotiatedProtocol != "h2" {
			t.Errorf("%q got %q over %s, want %s", name, state.PeerCertificates[0].DNSNames, state.NegotiatedProtocol, want)
		}
	}
	r.apply(secure("*.a.test", "wide") + secure("b.a.test", "own"))
	expect("B.a.test", "b.a.test")
	expect("c.a.test", "*.a.test")
	expect("", "*.a.test")
	r.send("2", "GET /a?b", "Host: b.a.test").is(301).has("Location", "https://b.a.test:1/a?b")
	r.apply(secure("*.a.test", "wide") + secure("c.test", "new"))
	expect("c.test", "c.test")
	expect("b.a.test", "*.a.test")
}

func TestAReloadKeepsThePartsWhoseSettingsStay(t *testing.T) {
	cached := `path="/", proxy=APP, cache="1MB"`
	r := newRig(t).apply(site(cached))
	r.get("/").is(200, "call=1")
	r.apply(site(cached+`, timeout=5, headers={A="b"}`, `path="/new", proxy=APP`)).get("/").is(200, "call=1").has("A", "b")
	r.apply(site(cached+`, request_headers={A="b"}`)).get("/").is(200, "call=2")
	if len(r.parts) != 2 {
		t.Errorf("it holds more than a proxy and a cache: %v", r.parts)
	}

	failed := r.Apply(r.load("admin = 2\n"+site(`path="/", proxy=9, cache="1MB", request_headers={A="b"}`)), func(config.Listener) (net.Listener, error) {
		return nil, errors.New("no port")
	})
	if failed == nil {
		t.Fatal("Apply did without its port")
	}
	r.get("/").is(200, "call=2")
	r.get("/miss").is(200, "call=3")
}

func TestAStreamOutlivesItsRouteAndItsListener(t *testing.T) {
	reloaded := make(chan struct{})
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=60")
		fmt.Fprint(w, "before ")
		w.(http.Flusher).Flush()
		<-reloaded
		fmt.Fprint(w, "after")
	}))
	defer backend.Close()
	r := newRig(t).apply(site(`path="/", cache="1MB", proxy="` + backend.URL + `"`))
	resp, err := backend.Client().Get("http://" + r.ports["1"])
	r.must(err)
	defer resp.Body.Close()
	r.apply("[[site]]\nlisten = 2\nroute = [{path='/', proxy=APP}]")
	close(reloaded)
	if body, err := io.ReadAll(resp.Body); err != nil || string(body) != "before after" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestAReloadClosesTheConnectionsOfARemovedProxy(t *testing.T) {
	closed := make(chan struct{})
	backend := httptest.NewUnstartedServer(http.NotFoundHandler())
	backend.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	backend.Start()
	defer backend.Close()
	r := newRig(t).apply(site(`path="/", proxy="` + backend.URL + `"`))
	r.get("/").is(404)
	r.apply(site(`path="/", proxy=APP`))
	<-closed
}

func TestTheLogHasTheRequestAsItCameAndAReloadCanTurnItOn(t *testing.T) {
	routes := site(`path="/api", proxy=APP, strip_prefix=true, cache="1MB"`)
	r := newRig(t).apply(routes).apply("access_log = '-'\ntrusted_proxies = '127.0.0.1'\n" + routes)
	id := r.get("/api/a", "X-Forwarded-For: 192.0.2.7").is(200).Header.Get("X-Request-Id")
	r.stop()
	for _, part := range []string{`"/api/a"`, "192.0.2.7", `"example.test"`, `"request_id":"` + id, r.backend.Listener.Addr().String(), `"cache"`} {
		if !strings.Contains(r.stdout.String(), part) {
			t.Errorf("no %s in %s", part, &r.stdout)
		}
	}
}

// matcher returns the handler of a listener with a few sites and guarded routes, whose own handlers do nothing, and a request for it.
func matcher() (brisk.RequestHandler, *brisk.RequestCtx) {
	table, guarded := &routeTable{}, map[string]string{"/admin": "/admin"}
	for _, prefix := range []string{"/admin/users", "/admin", "/static", "/api", ""} {
		table.routes = append(table.routes, route{prefix, guarded[prefix], func(ctx *brisk.RequestCtx) { ctx.SetStatusCode(len(prefix)) }})
	}
	b := &builder{config: &config.Config{Sites: make([]config.Site, 1)}}
	l := config.Listener{Hosts: map[string]config.Binding{"example.test": {}, "*.example.test": {}, "other.test": {}}}
	ctx := new(brisk.RequestCtx)
	ctx.Request.Header.SetHost("example.test:8080")
	ctx.Request.SetRequestURI("/api/items/17?full=1")
	return b.dispatch(l, []brisk.RequestHandler{table.handler()}), ctx
}

func TestMatchingAllocatesNothing(t *testing.T) {
	handler, ctx := matcher()
	if n := testing.AllocsPerRun(100, func() { handler(ctx) }); n != 0 || ctx.Response.StatusCode() != len("/api") {
		t.Errorf("%v allocations on the way to route %d", n, ctx.Response.StatusCode())
	}
}

func BenchmarkMatching(b *testing.B) {
	handler, ctx := matcher()
	for b.Loop() {
		handler(ctx)
	}
}
