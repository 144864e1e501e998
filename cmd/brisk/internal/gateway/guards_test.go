package gateway

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// start writes text as it stands to port 1, and reads the head of the answer.
func (r *rig) start(text string) (*http.Response, *bufio.Reader) {
	r.Helper()
	conn, err := net.Dial("tcp", r.ports["1"])
	r.must(err)
	r.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	io.WriteString(conn, text)
	in := bufio.NewReader(conn)
	resp, err := http.ReadResponse(in, nil)
	r.must(err)
	return resp, in
}

func TestTheBackendGetsThePathThatWasRouted(t *testing.T) {
	for _, rule := range []string{"", `, request_headers={Host="app.test"}`, `, request_headers={Host=""}`} {
		r := newRig(t).apply(site(`path="/admin/", proxy=APP, passwords="users"`, `path="/", proxy=APP`+rule))
		for head, want := range map[string]string{
			"GET //admin/secret HTTP/1.0":          "Unauthorized",
			"GET //admin/secret HTTP/1.1\r\nHost:": "Unauthorized",
			"GET http://a//admin/secret HTTP/1.0":  "Unauthorized",
			"GET //open/a HTTP/1.0":                "/open/a ",
			"GET http://a/open HTTP/1.0":           "/open ",
			"GET http://a?/admin/secret HTTP/1.0":  "/?/admin/secret ",
			"GET http://a#/admin/secret HTTP/1.0":  "/ ",
			"GET /x#/../admin/secret HTTP/1.0":     "/x ",
		} {
			resp, _ := r.start(head + "\r\n\r\n")
			if body, _ := io.ReadAll(resp.Body); !strings.HasPrefix(string(body), want) {
				t.Errorf("%q%s: got %.40q, want %q", head, rule, body, want)
			}
			resp.Body.Close()
		}
	}
}

func TestARequestHeaderRuleCoversUnderscores(t *testing.T) {
	r := newRig(t).apply(site(`path="/", proxy=APP, request_headers={X-Remote-User="", X_Role="guest"}`))
	if got := r.get("/", "X_Remote_User: root", "x-remote_user: root", "X-Role: root").is(200, "guest"); strings.Contains(got.body, "root") {
		t.Errorf("the backend got %s", got.body)
	}
}

func TestGuardedAndSecretFilesHaveNoOtherName(t *testing.T) {
	var files []string
	for _, name := range strings.Fields("report.html report.html.gz report.html.br docs/index.html b/index.html a.log.gz a.log.1.gz a-20250131.log.gz a-1.html") {
		files = append(files, "public/"+name, "text")
	}
	const guarded = `files="public", passwords="users", path=`
	r := newRig(t, files...).apply("access_log = 'public/a.log'\n" +
		site(guarded+`"/report.html"`, guarded+`"/docs/index.html"`, guarded+`"/b/index"`, `path="/", files="public"`))
	for _, path := range strings.Fields("/report /report.html.gz /report.html.br /docs/ /docs/index /b/") {
		r.get(path).is(400)
	}
	for _, path := range strings.Fields("/a.log.gz /a.log.1.gz /a-20250131.log.gz") {
		r.get(path).is(404)
	}
	r.get("/a-1.html").is(200, "text")
	r.get("/docs/index.html", asAnn).is(200, "text")
}

func TestConcurrentPurgesAreCountedOnce(t *testing.T) {
	l, err := openPurgeLog()
	if err != nil {
		t.Fatal(err)
	}
	before := l.count.Load()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 100 {
				if err := l.add("http://other.test/"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if got := l.count.Load() - before; got != 800 {
		t.Errorf("800 purges raised the count by %d", got)
	}
}

func TestAPurgeOfWhatNoSiteServesIsRefused(t *testing.T) {
	r := newRig(t).apply("admin = 2\n" + site(`path="/", proxy=APP, cache="1MB"`) + "hosts = 'example.test'")
	r.send("2", "POST /purge", "http://other.test/*").is(400, `no site has the host "other.test"`)
	r.send("2", "POST /purge", "https://example.test/a").is(400, "only by http on port 1")
	r.send("2", "POST /purge", "http://example.test:2/a").is(400, "only by http on port 1")
	r.send("2", "POST /purge", "HTTP://Example.test:1*").is(200)
}

func TestAReloadThatDropsAGuardEmptiesTheCache(t *testing.T) {
	const route = `path="/", proxy=APP, cache="1MB"`
	for _, guard := range []string{`, allow="127.0.0.1"`, `, passwords="users"`} {
		r := newRig(t).apply(site(route + guard))
		r.get("/a", asAnn).is(200, "call=1")
		r.apply(site(route+guard)).get("/a", asAnn).is(200, "call=1")
		r.apply(site(route)).get("/a").is(200, "call=2")
	}
}

func TestHeaderRulesReplaceTheServersDefaults(t *testing.T) {
	const date = "Mon, 01 Jan 2024 00:00:00 GMT"
	r := newRig(t).apply(site(`path="/", proxy=APP, cache="1MB", headers={Server="", Date="", Content-Type=""}`,
		`path="/set", redirect="/", headers={Server="edge", Date="`+date+`"}`))
	for range 2 {
		r.get("/").is(200, "call=1").has("Server", "").has("Date", "").has("Content-Type", "")
	}
	r.get("/set").has("Server", "edge").has("Date", date)
}

func TestAnErrorGetsNoCacheLifetime(t *testing.T) {
	r := newRig(t, "public/a.js", "plain", "public/a.js.gz", "packed").apply(site(
		`path="/", files="public", headers={Cache-Control="max-age=31536000", Expires="Fri, 01 Jan 2100 00:00:00 GMT", X-A="b"}`,
		`path="/never", files="public", strip_prefix=true, headers={Cache-Control="no-store"}`))
	r.get("/a.js").is(200, "plain").has("Cache-Control", "max-age=31536000")
	r.get("/b.js").is(404).has("Cache-Control", "no-cache").has("Expires", "").has("X-A", "b")
	r.get("/never/b.js").is(404).has("Cache-Control", "no-store")
}

func TestPrecompressedCopiesNeedNoSetting(t *testing.T) {
	r := newRig(t, "public/a.js", "plain", "public/a.js.gz", "packed").apply(site(`path="/", files="public"`))
	r.get("/a.js", "Accept-Encoding: gzip").is(200, "packed").has("Content-Encoding", "gzip")
}

func TestTheStallLimitIsOnUnlessTurnedOff(t *testing.T) {
	for keys, want := range map[string]time.Duration{"": time.Minute, `, timeout="5m"`: 5 * time.Minute, `, stall_timeout="off"`: 0} {
		c := newRig(t).load(site(`path="/", proxy=APP` + keys))
		if got := c.Sites[0].Routes[0].Proxy.StallTimeout; got != want {
			t.Errorf("%q: got %v, want %v", keys, got, want)
		}
	}
}

func TestAStopEndsStreamsWhoseBackendCarriesOn(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if protocol := req.Header.Get("Upgrade"); protocol != "" {
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", protocol)
		} else {
			w.Header().Set("Content-Type", "text/event-stream")
			io.WriteString(w, "data: a\n\n")
			w.(http.Flusher).Flush()
		}
		<-release
	}))
	defer app.Close()
	defer close(release)
	to := fmt.Sprintf("proxy=%q", app.URL)
	r := newRig(t).apply(site(`path="/", `+to, `path="/cached", cache="1MB", compress=true, `+to))
	const upgrade = "GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: "
	switched, socket := r.start(upgrade + "websocket\r\n\r\n")
	defer switched.Body.Close()
	for _, protocol := range []string{"websocket", "other"} {
		left, err := net.Dial("tcp", r.ports["1"])
		r.must(err)
		io.WriteString(left, upgrade+protocol+"\r\n\r\n")
		_, err = left.Read(make([]byte, 1024))
		r.must(err)
		left.Close()
	}
	var streams []io.Reader
	for _, path := range []string{"/", "/cached"} {
		resp, _ := r.start("GET " + path + " HTTP/1.1\r\nHost: a\r\nAccept-Encoding: gzip\r\n\r\n")
		defer resp.Body.Close()
		streams = append(streams, resp.Body)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	r.stopped = true
	r.must(r.Shutdown(ctx))
	if got, err := io.ReadAll(socket); string(got) != "\x88\x02\x03\xe9" || err != nil {
		t.Errorf("the WebSocket got %q, %v, want close code 1001", got, err)
	}
	for _, stream := range streams {
		if _, err := io.ReadAll(stream); err == nil {
			t.Error("an event stream that was broken off looks complete")
		}
	}
}
