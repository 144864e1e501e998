package main

import (
	"bytes"
	"log/slog"
	"mime/multipart"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/contrib/metrics"
)

// A visitor calls the API and keeps its cookie.
type visitor struct {
	*testing.T
	server   *brisk.Server
	registry *prometheus.Registry
	dir      string
	cookie   string
}

func start(t *testing.T) visitor {
	v := visitor{T: t, registry: prometheus.NewRegistry(), dir: t.TempDir()}
	var err error
	if v.server, err = newServer(v.dir, v.registry, slog.New(slog.NewTextHandler(t.Output(), nil))); err != nil {
		t.Fatal(err)
	}
	return v
}

// call sends JSON unless fields, which are names and values, say otherwise. It checks the status and a part of the body.
func (v *visitor) call(request, body string, status int, part string, fields ...string) *brisk.Response {
	v.Helper()
	var req brisk.Request
	method, target, _ := strings.Cut(request, " ")
	req.Header.SetMethod(method)
	req.SetRequestURI(target)
	req.SetBodyString(body)
	fields = append([]string{"Content-Type", "application/json", "Cookie", v.cookie}, fields...)
	for i := 0; i < len(fields); i += 2 {
		req.Header.Set(fields[i], fields[i+1])
	}
	resp := brisktest.Do(v.T, v.server, &req)
	if resp.StatusCode() != status || !strings.Contains(string(resp.Body()), part) {
		v.Fatalf("%s: got %.500s\nwant %d and %.100s", request, resp, status, part)
	}
	if cookie, _, _ := strings.Cut(string(resp.Header.Peek("Set-Cookie")), ";"); cookie != "" {
		v.cookie = cookie
	}
	return resp
}

func login(name string) string { return `{"name": "` + name + `", "password": "correct horse"}` }

func (v visitor) member(name string) visitor {
	v.call("POST /api/accounts", login(name), 201, name)
	v.call("POST /api/session", login(name), 204, "")
	return v
}

func (v *visitor) upload(name, content string, status int) (location string) {
	v.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", name)
	part.Write([]byte(content))
	form.Close()
	return string(v.call("POST /api/files", body.String(), status, "", "Content-Type", form.FormDataContentType()).Header.Peek("Location"))
}

func TestFilesBelongToWhoeverUploadedThem(t *testing.T) {
	stranger := start(t)
	ada, bob := stranger.member("ada"), stranger.member("bob")
	location := ada.upload(`../a"b.html`, "<script>", 201)
	ada.call("GET /api/files", "", 200, `"size":8`)
	if got := ada.call("GET "+location, "", 200, "<script>").Header.Peek("Content-Disposition"); string(got) != `attachment; filename="a\"b.html"` {
		t.Errorf("Content-Disposition is %s", got)
	}
	ada.call("PUT "+location+"?dry-run=true", `{"name": "b"}`, 200, `"name":"b"`)
	ada.call("GET /api/files", "", 200, "b.html")
	ada.call("PUT "+location, `{"name": "c"}`, 200, `"name":"c"`)
	ada.call("GET /api/files", "", 200, `"name":"c"`)
	ada.call("PUT "+location, `{"name": "`+strings.Repeat("c", maxJSONBytes)+`"}`, 413, `"status":413`)
	bob.call("PUT "+location, `{"name": "d"}`, 404, "not found")
	stranger.call("GET "+location, "", 401, "log in first")
	bob.call("GET /api/files", "", 200, "[]")
	bob.call("GET "+location, "", 404, "not found")
	bob.call("DELETE "+location, "", 404, "not found")
	ada.call("DELETE "+location, "", 403, "", "Sec-Fetch-Site", "cross-site")
	ada.call("DELETE "+location, "", 204, "")
	ada.call("GET "+location, "", 404, "not found")

	ada.upload("large", strings.Repeat("a", maxUploadBytes), 413)
	ada.call("POST /api/files", "{}", 422, "multipart")
	for range maxFilesEach {
		ada.upload("small", "a", 201)
	}
	ada.upload("one too many", "a", 409)
	if stored, _ := os.ReadDir(ada.dir); len(stored) != maxFilesEach {
		t.Errorf("%d files are on disk", len(stored))
	}
}

func TestLoginRenewsTheSessionAndLogoutEndsIt(t *testing.T) {
	ada := start(t).member("ada")
	earlier := ada
	ada.call("POST /api/session", login("ada"), 204, "")
	earlier.call("GET /api/files", "", 401, "")
	thief := ada
	thief.call("GET /api/files", "", 200, "")
	ada.call("DELETE /api/session", "", 204, "")
	thief.call("GET /api/files", "", 401, "")
}

func TestBadRequestsAreExplainedAndGuessesLimited(t *testing.T) {
	v := start(t)
	v.call("POST /api/accounts", login("ada"), 201, "")
	v.call("POST /api/accounts", login("ada"), 409, `"location":"body.name"`)
	v.call("POST /api/session", `{"name": "ada", "password": "wrong horse"}`, 401, "is wrong")
	v.call("POST /api/session", login("nobody"), 401, "is wrong")
	for range *attempts - 4 {
		v.call("POST /api/session", `{"name": "ada", "password": 1}`, 422, `"location":"body.password"`)
	}
	v.call("POST /api/session", login("ada"), 429, `"status":429`)
	v.call("PUT /api/files", "", 405, `{"title":"Method Not Allowed","status":405}`)
	v.call("GET /readyz", "", 200, "")

	const want = `brisk_request_duration_seconds_count{code="429",method="POST",route="POST /api/session"}`
	if page := brisktest.Get(t, metrics.Handler(v.registry), "/metrics").Body(); !strings.Contains(string(page), want) {
		t.Errorf("the metrics lack %s", want)
	}
}
