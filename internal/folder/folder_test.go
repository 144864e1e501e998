package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree makes a folder from pairs of a name and its text.
func tree(t testing.TB, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(files[i+1]), 0o644))
	}
	return dir
}

func start(t testing.TB, c Config) brisk.RequestHandler {
	f, err := New(c)
	must(t, err)
	t.Cleanup(f.Close)
	return f.Handle
}

func want(t *testing.T, resp *brisk.Response, status int, parts ...string) {
	t.Helper()
	if resp.StatusCode() != status {
		t.Errorf("status %d, want %d", resp.StatusCode(), status)
	}
	for _, part := range parts {
		if !strings.Contains(resp.String(), part) {
			t.Errorf("no %q in\n%s", part, resp)
		}
	}
}

func TestNewRefusesWhatItCannotServe(t *testing.T) {
	dir := tree(t, "file", "")
	for _, name := range []string{"", filepath.Join(dir, "missing"), filepath.Join(dir, "file")} {
		if _, err := New(Config{Dir: name}); !errors.As(err, new(*fs.PathError)) {
			t.Errorf("%q: %v", name, err)
		}
	}
	if _, err := New(Config{Dir: dir, SPA: true}); !errors.Is(err, ErrNoApp) {
		t.Errorf("an app without a page: %v", err)
	}
}

func TestLinksHoldBehindAStrippedPrefix(t *testing.T) {
	files := start(t, Config{Dir: tree(t, "a/b c:d/x:y.txt", "x", "a/b c:d/sub/z", ""), List: true})
	stripped := func(ctx *brisk.RequestCtx) {
		ctx.URI().SetPath(strings.TrimPrefix(string(ctx.Path()), "/static"))
		files(ctx)
	}
	want(t, brisktest.Get(t, stripped, "/static/a/b%20c:d?q=1"), 302, "Location: ./b%20c:d/?q=1\r\n")
	want(t, brisktest.Get(t, stripped, "/static/a/b%20c:d/"), 200, `href="../"`, `href="./x:y.txt"`, `href="./sub/"`)
}

func TestSecretsAreNeitherServedNorListed(t *testing.T) {
	dir := tree(t, "key.pem", "s", "logs/access.log.1", "s", "logs/access.logo", "", "acme/a/b", "s", "acme-2.html", "",
		"both.pem", "-----BEGIN PRIVATE KEY-----", "cert.pem", "", ".env", "s")
	secret := []string{"key.pem", "logs/access.log.1", "acme", "acme/a/b", "both.pem", ".env"}
	in := func(name string) string { return filepath.Join(dir, name) }
	if os.Symlink("key.pem", in("soft")) == nil && os.Link(in("key.pem"), in("hard")) == nil && os.Symlink(".env", in("settings")) == nil {
		secret = append(secret, "soft", "hard", "settings")
	}
	h := start(t, Config{
		Dir: dir, List: true,
		Hidden: []string{"", in("key.pem"), in("logs/access.log"), in("acme")}, Certs: []string{"", in("both.pem"), in("cert.pem")},
	})
	listed := string(brisktest.Get(t, h, "/").Body()) + string(brisktest.Get(t, h, "/logs/").Body())
	for _, name := range secret {
		want(t, brisktest.Get(t, h, "/"+name), 404)
		if strings.Contains(listed, ">"+filepath.Base(name)+"<") {
			t.Errorf("%s is listed", name)
		}
	}
	for _, name := range []string{"logs/access.logo", "acme-2.html", "cert.pem"} {
		want(t, brisktest.Get(t, h, "/"+name), 200)
		if !strings.Contains(listed, ">"+filepath.Base(name)+"<") {
			t.Errorf("%s is not listed", name)
		}
	}
}

func TestAnAppAnswersMissingPagesInPlaceOfThe404Page(t *testing.T) {
	h := start(t, Config{Dir: tree(t, "index.html", "the app", "404.html", "gone", "about.html", "about us"), SPA: true})
	want(t, brisktest.Get(t, h, "/users/7"), 200, "the app")
	want(t, brisktest.Get(t, h, "/about"), 200, "about us")
	want(t, brisktest.Get(t, h, "/gone.js"), 404, "Not Found")
}

func TestASecretIsNotServedAsAPageOrACopy(t *testing.T) {
	dir := tree(t, "app.js", "public", "app.js.gz", "s", "404.html", "s", "about.html", "s")
	h := start(t, Config{Dir: dir, Compress: true, Hidden: []string{
		filepath.Join(dir, "app.js.gz"), filepath.Join(dir, "404.html"), filepath.Join(dir, "about.html"),
	}})
	want(t, brisktest.Get(t, h, "/app.js", "Accept-Encoding: gzip"), 200, "public")
	want(t, brisktest.Get(t, h, "/about"), 404, "404 Not Found\n")
}

func TestCloseFreesTheCachedDescriptors(t *testing.T) {
	descriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Skip("descriptors cannot be counted here")
		}
		return len(open)
	}
	synctest.Test(t, func(t *testing.T) {
		f, err := New(Config{Dir: tree(t, IndexName, strings.Repeat("large ", 20_000)), SPA: true})
		must(t, err)
		before := descriptors()
		for _, path := range []string{"/", "/route"} {
			var ctx brisk.RequestCtx
			ctx.Request.SetRequestURI(path)
			f.Handle(&ctx)
			ctx.Response.Reset()
		}
		cached := descriptors() - before
		f.Close()
		time.Sleep(time.Second)
		if synctest.Wait(); cached != 2 || descriptors() != before {
			t.Errorf("%d were cached, and %d are left", cached, descriptors()-before)
		}
	})
}
