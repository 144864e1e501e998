package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var script = strings.Repeat("console.log('hello');\n", 500)

func TestServeCompressesWithoutWritingToTheFolder(t *testing.T) {
	t.Parallel()
	dir := folder(t, "app.js", script)
	p := startServer(t, dir, "serve")
	for _, coding := range []string{"br", "zstd", "gzip"} {
		a := get(t, p.url+"/app.js", "Accept-Encoding", coding)
		equal(t, "coding", a.Header.Get("Content-Encoding"), coding)
	}
	a := get(t, p.url+"/app.js")
	a.is(t, 200, script)
	equal(t, "Cache-Control", a.Header.Get("Cache-Control"), "no-cache")
	get(t, p.url+"/app.js", "If-None-Match", a.Header.Get("ETag")).is(t, 304, "")
	get(t, p.url+"/app.js", "Range", "bytes=0-6").is(t, 206, "console")
	ask(t, plainClient, "DELETE", p.url+"/app.js").is(t, 405, "")
	entries, err := os.ReadDir(dir)
	must(t, err)
	equal(t, "files in the folder", len(entries), 1)
}

func TestServeHidesDotFilesButNotWellKnown(t *testing.T) {
	t.Parallel()
	dir := folder(t, ".env", "s", ".git/config", "s", "a/.env", "s", "a/b.txt", "b", ".well-known/x", "known", ".well-known/.env", "s")
	_ = os.Symlink(folder(t, "f", "s"), filepath.Join(dir, "outside")) // not every system allows links
	_ = os.Symlink(".git", filepath.Join(dir, "repo"))
	p := startServer(t, "", "serve", dir)
	for _, path := range []string{"/repo/config", "/.env", "/%2eenv", "/.git", "/.git/", "/.git/config", "/a/.env", "/a/../.env", "/.well-known/.env", "/outside/f", "/a/b.txt/c"} {
		get(t, p.url+path).is(t, 404, "Not Found")
	}
	get(t, p.url+"/.well-known/x").is(t, 200, "known")
	for path, listed := range map[string]string{"/": ".well-known", "/a": "b.txt", "/.well-known/": "/x"} {
		a := get(t, p.url+path)
		a.is(t, 200, listed)
		for _, hidden := range []string{".env", ".git", "outside"} {
			equal(t, path+" lists "+hidden, strings.Contains(a.body, hidden), false)
		}
	}
}

func TestServeCanLeaveOutListingsAndCompression(t *testing.T) {
	t.Parallel()
	p := startServer(t, folder(t, "app.js", script), "serve", "-no-list", "-no-compress")
	get(t, p.url).is(t, 403, "")
	get(t, p.url+"/app.js", "Accept-Encoding", "gzip, br").is(t, 200, script)
}

func TestSinglePageFallbackAnswersRoutesButNotMissingAssets(t *testing.T) {
	t.Parallel()
	p := startServer(t, folder(t, "dist/index.html", "the app", "dist/app.js", script, "dist/assets/a.css", "style", "dist/help/index.html", "help"), "serve", "dist/", "-spa")
	for _, route := range []string{"/", "/assets", "/assets/"} {
		get(t, p.url+route).is(t, 200, "the app")
	}
	get(t, p.url+"/assets/a.css").is(t, 200, "style")
	get(t, p.url+"/help/").is(t, 200, "help")
	get(t, p.url+"/users/7").is(t, 200, "the app")
	get(t, p.url+"/users/7/").is(t, 200, "the app")
	get(t, p.url+"/users/j.doe", "Accept", "text/html,*/*").is(t, 200, "the app")
	get(t, p.url+"/app.js").is(t, 200, script)
	get(t, p.url+"/gone.js").is(t, 404, "")
}

func TestServeFollowsAFolderThatABuildReplaces(t *testing.T) {
	t.Parallel()
	dir := folder(t, "dist/old", "", "next/new", "built")
	p := startServer(t, dir, "serve", "dist")
	must(t, os.RemoveAll(filepath.Join(dir, "dist")))
	must(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "dist")))
	get(t, p.url+"/new").is(t, 200, "built")
}

func trusting(t *testing.T, cert, name string) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(cert))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: name}, ForceAttemptHTTP2: true}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func TestTLSBringsHTTP2AndKeepsTheKeyPrivate(t *testing.T) {
	// Not parallel: another test could be given the port that the prefork master has chosen.
	cert, key := certificate(t, "localhost")
	for _, line := range []string{"-cert cert.pem -key key.pem", "-cert both.pem", "-cert both.pem -key key.pem", "-cert both.pem -workers 2"} {
		args := strings.Fields("serve " + line)
		p := startServer(t, folder(t, "cert.pem", cert, "key.pem", key, "both.pem", key+cert), args...)
		client, secret := trusting(t, cert, "localhost"), "both.pem"
		if !strings.Contains(line, "both") {
			secret = "key.pem"
		}
		listing := ask(t, client, "GET", p.url)
		listing.is(t, 200, "cert.pem")
		equal(t, "protocol", listing.Proto, "HTTP/2.0")
		equal(t, "the key is listed", strings.Contains(listing.body, secret), false)
		ask(t, client, "GET", p.url+"/"+secret).is(t, 404, "")
		client.CloseIdleConnections()
		p.interrupt(t)
		equal(t, "banners", strings.Count(p.exits(t, 0).err.String(), "Serving"), 1)
	}
}

func TestACMEServesFromItsCacheAndLogsARefusal(t *testing.T) {
	t.Parallel()
	authority := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"detail":"closed today"}`, http.StatusForbidden)
	}))
	defer authority.Close()
	cert, key := certificate(t, "known.test")
	dir := folder(t, "index.html", "secure", "keys/127.0.0.1/known.test", key+cert)
	p := startServer(t, dir, "serve", "-acme", "known.test,new.test", "-acme-cache", "keys", "-acme-server", authority.URL)
	url := strings.Replace(p.url, "known.test", "127.0.0.1", 1)

	client := trusting(t, cert, "known.test")
	a := ask(t, client, "GET", url)
	a.is(t, 200, "secure")
	equal(t, "protocol", a.Proto, "HTTP/2.0")
	ask(t, client, "GET", url+"/keys/127.0.0.1/known.test").is(t, 404, "")

	if _, err := trusting(t, cert, "new.test").Get(url); err == nil {
		t.Error("a name without a certificate was served")
	}
	p.err.await(t, "no certificate for new.test.*closed today")
}

func TestServingTheHomeFolderHidesTheDefaultACMECache(t *testing.T) {
	home := folder(t, "notes.txt", "public")
	for name, value := range map[string]string{"HOME": home, "XDG_CACHE_HOME": filepath.Join(home, "cache"), "LocalAppData": home} {
		t.Setenv(name, value)
	}
	base, err := os.UserCacheDir()
	must(t, err)
	cert, key := certificate(t, "known.test")
	store := filepath.Join(base, "brisk", "acme", "127.0.0.1")
	must(t, os.MkdirAll(store, 0o700))
	must(t, os.WriteFile(filepath.Join(store, "known.test"), []byte(key+cert), 0o600))
	_ = os.Symlink(filepath.Join("cache", "brisk", "acme"), filepath.Join(home, "alias")) // not every system may
	authority := httptest.NewServer(http.NotFoundHandler())
	defer authority.Close()

	p := startServer(t, home, "serve", "-acme", "known.test", "-acme-server", authority.URL)
	url, client := strings.Replace(p.url, "known.test", "127.0.0.1", 1), trusting(t, cert, "known.test")
	parent := filepath.ToSlash(strings.TrimPrefix(base, home)) + "/brisk/"
	ask(t, client, "GET", url+"/notes.txt").is(t, 200, "public")
	for _, hidden := range []string{parent + "acme/", parent + "acme/127.0.0.1/known.test", "/alias/127.0.0.1/known.test"} {
		ask(t, client, "GET", url+hidden).is(t, 404, "")
	}
	listing := ask(t, client, "GET", url+parent)
	listing.is(t, 200, "")
	equal(t, "the cache is listed", strings.Contains(listing.body, "acme"), false)
}

func TestAccessLog(t *testing.T) {
	t.Parallel()
	p := startServer(t, folder(t, "a", "12345"), "serve", "-log")
	get(t, p.url+"/a%0Ab")
	p.out.await(t, `method=GET path=/a%0Ab .*status=404`)

	dir := folder(t, "a", "12345", "access.log", "earlier\n", "access.log.2.gz", "old", "access.logo", "public")
	p = startServer(t, dir, "serve", "-log-json", "-log-file", "access.log")
	get(t, p.url+"/a")
	get(t, p.url+"/access.log").is(t, 404, "")
	get(t, p.url+"/access.log.2.gz").is(t, 404, "")
	get(t, p.url+"/access.logo").is(t, 200, "public")
	p.interrupt(t)
	p.exits(t, 0)
	text, err := os.ReadFile(filepath.Join(dir, "access.log"))
	must(t, err)
	lines := strings.Split(string(text), "\n")
	equal(t, "first line", lines[0], "earlier")
	var record struct{ Status, Bytes int }
	must(t, json.Unmarshal([]byte(lines[1]), &record))
	equal(t, "record", record, struct{ Status, Bytes int }{200, 5})
}

func TestInterruptLetsADownloadFinish(t *testing.T) {
	t.Parallel()
	const size = 64 << 20 // more than sockets hold
	dir := folder(t, "big", "")
	must(t, os.Truncate(filepath.Join(dir, "big"), size))
	download := func(flags ...string) (*process, io.Reader) {
		p := startServer(t, dir, append([]string{"serve"}, flags...)...)
		resp, err := plainClient.Get(p.url + "/big")
		must(t, err)
		t.Cleanup(func() { resp.Body.Close() })
		p.interrupt(t)
		p.err.await(t, "Waiting up to")
		return p, resp.Body
	}
	p, body := download()
	n, err := io.Copy(io.Discard, body)
	must(t, err)
	equal(t, "bytes", n, size)
	contains(t, p.exits(t, 0).err, "Stopped.")

	p, _ = download("-drain", "10ms")
	contains(t, p.exits(t, exitFailure).err, "raise -drain")

	p, _ = download()
	p.interrupt(t)
	p.exits(t, exitInterrupted)
}

func TestServeUsesASitesOwnPagesAndCopies(t *testing.T) {
	t.Parallel()
	dir := folder(t, "404.html", "our own page", "about.html", "about us", "app.js", script, "app.js.br", "as built", ".draft.html", "secret")
	p := startServer(t, dir, "serve")
	get(t, p.url+"/about").is(t, 200, "about us")
	get(t, p.url+"/missing").is(t, 404, "our own page")
	get(t, p.url+"/.draft").is(t, 404, "our own page")
	a := get(t, p.url+"/app.js", "Accept-Encoding", "gzip, br")
	a.is(t, 200, "as built")
	equal(t, "coding", a.Header.Get("Content-Encoding"), "br")

	p = startServer(t, dir, "serve", "-no-compress")
	get(t, p.url+"/app.js", "Accept-Encoding", "gzip, br").is(t, 200, script)
}
