package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

const (
	site  = "[[site]]\nlisten = \"127.0.0.1:8080\"\n"
	route = "[[site.route]]\npath = \"/\"\n"
	files = route + "files = \"public\"\n"
	// toApp has five lines, so that a key which is added to it stands on line 6.
	toApp = site + route + "proxy = 3000\n"

	hash = "$2y$04$gXnzD4KjQ1m1bWmZbqZC7uJ0Yk0r3z6h1G1o9uYkq0eQ3u0bQm3eK"

	everyKey = `workers = 2
trusted_proxies = ["10.0.0.0/8", "::1"]
admin = 9090
access_log = "access.log"
log_format = "combined"
acme_email = "ops@example.test"
acme_server = "https://ca.test/dir"
acme_ca = "cert.pem"
acme_dir = "keys/acme"

[[site]] # café
listen = [":8443", "127.0.0.1:9443"]
hosts = ["Example.test.", "*.example.test", "bücher.test"]
cert = "cert.pem"
key = "key.pem"
redirect_from = ":8080"

[[site.route]]
path = "/api/"
proxy = [
  "https://10.0.0.1",
  "unix:app.sock",
]
weights = [2, 1]
balance = "cookie:session"
health = "/healthz"
timeout = "30s"
stall_timeout = 90
ca = "cert.pem"
request_headers = { Host = "", X-Env = "live" }
cache = "1MB"
strip_prefix = true
compress = true
allow = "192.0.2.0/24"
rate_limit = "500/5m"
passwords = "users"
max_body = "10 MB"

[site.route.headers]
X-Frame-Options = "DENY"

[[site.route]]
path = "/old"
redirect = "https://{host}/new{uri}"
status = 301

[[site]]
hosts = "shop.example.com"
acme = true
route = [{ path = "/", files = "public", spa = true }]
`
)

// newFolder returns the name of a config file, beside all that everyKey names.
func newFolder(t testing.TB) string {
	dir := t.TempDir()
	cert, key, err := brisk.GenerateTestCertificate("example.test")
	err = errors.Join(err, os.MkdirAll(filepath.Join(dir, "public", "docs"), 0o755))
	for name, text := range map[string]string{
		"cert.pem": string(cert), "key.pem": string(key), "users": "ann:" + hash + "\n", "md5": "\nbob:$apr1$x$y\n", "public/index.html": "",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "brisk.toml")
}

func mustRead(t *testing.T, file, text string) *Config {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func TestEveryKeyIsRead(t *testing.T) {
	file := newFolder(t)
	c, in := mustRead(t, file, everyKey), func(name string) string { return filepath.Join(filepath.Dir(file), name) }
	r := c.Sites[0].Routes[0]
	p := r.Proxy
	for _, pair := range [][2]any{
		{fmt.Sprint(c.Workers, c.Trusted, c.Log.File), fmt.Sprint(2, " [10.0.0.0/8 ::1/128]", in("access.log"))},
		{[]string{c.ACME.Server, c.ACME.Email, c.ACME.Dir}, []string{"https://ca.test/dir", "ops@example.test", in("keys/acme")}},
		{c.Sites[0].Hosts, []string{"example.test", "*.example.test", "xn--bcher-kva.test"}},
		{p.Backends, []string{"https://10.0.0.1", "unix:" + in("app.sock")}},
		{[]any{p.Weights, p.Balance, p.HashCookie, p.HealthPath, p.Timeout, p.StallTimeout}, []any{[]int{2, 1}, proxy.Hash, "session", "/healthz", 30 * time.Second, 90 * time.Second}},
		{[]any{r.Prefix, r.CacheBytes, r.MaxBody, r.RateLimit, r.RateWindow, r.Allow}, []any{"/api", 1 << 20, 10 << 20, 500, 5 * time.Minute, []string{"192.0.2.0/24"}}},
		{[]map[string]string{r.Headers, r.RequestHeaders, r.Passwords}, []map[string]string{{"X-Frame-Options": "DENY"}, {"Host": "", "X-Env": "live"}, {"ann": hash}}},
		{c.Sites[0].Routes[1].Redirect, Redirect{"https://{host}/new{uri}", 301}},
		{c.Sites[1].Routes[0].Files, Files{Dir: in("public"), SPA: true}},
		{c.Secrets, []string{file, in("access.log"), in("key.pem"), in("users"), in("keys/acme")}},
	} {
		if got, want := asJSON(pair[0]), asJSON(pair[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	var listeners []string
	for _, l := range c.Listeners {
		listeners = append(listeners, fmt.Sprint(l.Address, " ", l.TLS, l.Admin, len(l.Hosts), l.Hosts["shop.example.com"].Redirect))
	}
	want := []string{":8443 true false 3 false", "127.0.0.1:9443 true false 3 false", ":443 true false 1 false",
		":8080 false false 3 false", ":80 false false 1 true", "127.0.0.1:9090 false true 0 false"}
	if !slices.Equal(listeners, want) {
		t.Errorf("got %q, want %q", listeners, want)
	}
	if entries, _ := os.ReadDir(filepath.Dir(file)); len(entries) != 6 {
		t.Errorf("Load wrote to the folder: %v", entries)
	}
}

func TestAMistakeGetsOneMessageWithItsLineAndCure(t *testing.T) {
	file := newFolder(t)
	const secure = "[[site]]\ncert = \"cert.pem\"\nkey = \"key.pem\"\n"
	for _, c := range []struct{ text, want string }{
		{"", "1: there is no site"},
		{site + route + "proxi = 3000", `5: unknown key "proxi": did you mean proxy?`},
		{site + route + "root = 'public'", "5: .*did you mean files?"},
		{"[[site]]\nListen = 1\n" + files, "2: .*did you mean listen?"},
		{"[[sites]]\nlisten = 1\nroute = [{path = '/', proxy = 2}]", "1: .*did you mean site?"},
		{toApp + "workers = 2", "6: workers has no effect here: it belongs at the top"},
		{toApp + "server_name = 'a'", "6: .*did you mean hosts\\? It belongs under \\[\\[site"},
		{toApp + "[[route]]", "6: .*write \\[\\[site.route"},
		{toApp + "zzz = 1", "6: .*the keys here are path, proxy"},
		{toApp + "spa = true", "6: spa has no effect with proxy"},
		{site + files + "cache = '1MB'", "6: cache has no effect with files"},
		{toApp + "files = 'public'", "6: .*both proxy and files"},
		{site + route, "3: the route does nothing"},
		{site, "1: the site has no route"},
		{"[[site]]\n" + files, "1: the site needs an address"},
		{site + "[[site.route]]\nproxy = 1", "3: the route needs a path"},
		{site + route + "files = 'pubilc'", "5: there is no folder .*: did you mean public?"},
		{site + route + "files = 'users'", "5: .*is a file"},
		{site + route + "files = 'public/docs'\nspa = true", "6: .*build the app"},
		{site + "[[site.route]]\npath = '/static/'\nfiles = 'public'", "5: .*add strip_prefix = true"},
		{site + "[[site.route]]\npath = '/a/*'\nproxy = 1", "4: .*no pattern"},
		{site + "[[site.route]]\npath = 'a'\nproxy = 1", "4: .*start it with a slash"},
		{site + "[[site.route]]\npath = '/a'\nproxy = 1\n[[site.route]]\npath = '/A/'\nproxy = 1", "7: line 4 has a route"},
		{toApp + "strip_prefix = true", `6: .*where the path is "/"`},
		{toApp + "compress = 'on'", "6: .*true or false"},
		{toApp + "max_body = 0", "6: .*leave the key out"},
		{toApp + "stall_timeout = 0", `6: .*"off" for no limit`},
		{toApp + "cache = '1MB'\nheaders = { Cache-Control = 'Private' }", "7: .*would share the pages"},
		{toApp + "cache = '1MB'\nheaders = { cache-control = 'no-store' }", "7: .*would share the pages"},
		{toApp + "cache = '1MB'\nheaders = { Vary = 'Cookie' }", "7: .*would share the pages"},
		{"access_log = '-'\n" + toApp + "headers = { X-Request-Id = '' }", "7: .*while there is an access_log"},
		{toApp + "max_body = 1000", "6: .*such as 256MB"},
		{toApp + "cache = true", "6: .*such as 256MB"},
		{toApp + "cache = '1KB'", "6: .*at least 64KB"},
		{toApp + "rate_limit = 10", `6: .*"10/s"`},
		{toApp + "timeout = '1d'", "6: .*d is not a unit"},
		{toApp + "allow = []", "6: allow is empty"},
		{toApp + "allow = [\n'10.0.0.1',\n'office']", "8: .*10.0.0.0/8"},
		{toApp + "weights = [1, 2]", "6: .*2 numbers for 1 backends"},
		{toApp + "balance = 'least_conn'", "6: .*did you mean least_conns?"},
		{toApp + "health = 'grpc'", "6: .*h2c://"},
		{toApp + "ca = 'cert.pem'", "6: ca has no effect without TLS"},
		{toApp + "passwords = 'gone'", "6: cannot read the password file"},
		{toApp + "passwords = 'md5'", "6: .*md5:2: .*htpasswd -B"},
		{toApp + "passwords = 'ann:secret'", "6: passwords takes the name of a file"},
		{toApp + "headers = { Content-Length = '1' }", "6: .*the gateway's to set"},
		{toApp + "headers = { A = \"b\\nc\" }", "6: .*one line"},
		{toApp + "request_headers = { X-Real-IP = '$remote_addr' }", "6: .*no variables"},
		{toApp + "[site.route.headers]\nA = 'b'\npasswords = 'users'", "8: passwords would be sent as a header"},
		{site + route + "proxy = '3001, 3002'", "5: .*quotes of its own"},
		{site + route + "proxy = 'http://ann:secret@a/x'", `5: proxy "a/x": .*strip_prefix`},
		{site + route + "proxy = 'localhost:8080'", "5: .*where this site itself listens"},
		{site + route + "redirect = 'https://$host$request_uri'", "5: .*{host}"},
		{site + route + "redirect = 'http://a/'\nstatus = 304", "6: .*is no redirect"},
		{site + route + "redirect = '/a{uri}'", "5: .*leads back"},
		{site + "hosts = 'a.test:80'\n" + files, "3: .*no scheme, port or path"},
		{toApp + toApp, "7: the site on line 1 takes every host"},
		{toApp + "[[site]]\nlisten = ':8080'\n" + files, "7: :8080 overlaps 127.0.0.1:8080 on line 2"},
		{toApp + secure + "listen = 8080\n" + files, "9: .*both HTTP and HTTPS"},
		{secure + "listen = [':80', ':443']\n" + files, "4: .*redirect_from"},
		{"[[site]]\nlisten = ':443'\n" + files, "2: .*give the site cert"},
		{secure + "hosts = 'other.test'\n" + files, "2: .*none of the site's hosts"},
		{"[[site]]\ncert = 'cert.pem'\n" + files, "2: .*holds no private key"},
		{site + "redirect_from = 80\n" + files, "3: redirect_from has no effect without HTTPS"},
		{"acme_dir = 'k'\n[[site]]\nacme = true\n" + files, "3: acme needs the names"},
		{"acme_dir = 'users'\n[[site]]\nacme = true\nhosts = 'a.test'\n" + files, "1: cannot keep certificates"},
		{"acme_email = 'a@b.test'\n" + toApp, "1: .*unless a site has acme"},
		{"admin = 8080\n" + toApp, "1: admin needs a port of its own"},
		{"access_log = 'logs/a'\n" + toApp, "1: .*make its folder"},
		{"log_format = 'json'\n" + toApp, "1: .*add access_log"},
		{"trusted_proxies = '0.0.0.0/0'\n" + toApp, "1: .*list your proxies"},
		{"workers = 'auto'\n" + toApp, "1: .*whole number"},
		{toApp + "timeout = 30s", "6: put text in quotes"},
		{toApp + "timeout = “30s”", "6: write straight quotes"},
		{toApp + "timeout = '30s';", "6: leave out the semicolon"},
		{toApp + `passwords = "C:\www"`, "6: .*single quotes"},
		{toApp + "# caf\xe9", "6: save the file as UTF-8"},
		{toApp + "path = '/b'", "6: give each key once"},
		{files + site, "4: write each site as"},
	} {
		_, err := read(file, []byte(c.text))
		mistakes, _ := errors.AsType[Mistakes](err)
		if len(mistakes) != 1 || !regexp.MustCompile(`brisk\.toml:`+c.want).MatchString(err.Error()) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s\ngot %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestWhatOnlyLooksLikeALoopIsAccepted(t *testing.T) {
	file := newFolder(t)
	mustRead(t, file, site+route+"redirect = '/app{uri}'\n[[site.route]]\npath = '/app/'\nproxy = 1")
	mustRead(t, file, "[[site]]\ncert = 'cert.pem'\nkey = 'key.pem'\n"+route+"proxy = 'http://localhost'")
}

func TestAllMistakesAreToldAtOnce(t *testing.T) {
	_, err := read(newFolder(t), []byte("worker = 0\n[[site]]\nlisten = 99999\n"+route+"files = 'gone'\n"+route+"proxy = ''\n"))
	mistakes, _ := errors.AsType[Mistakes](err)
	var lines []int
	for _, m := range mistakes {
		lines = append(lines, m.Line)
	}
	if !slices.Equal(lines, []int{1, 1, 3, 6, 8, 9}) {
		t.Error(err)
	}
}

func TestAFileIsReadAlikeHoweverItIsSaved(t *testing.T) {
	file := newFolder(t)
	want, wide := asJSON(mustRead(t, file, everyKey)), []byte("\xff\xfe")
	for _, unit := range utf16.Encode([]rune(everyKey)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n"), "UTF-16": string(wide),
		"indented": strings.ReplaceAll(everyKey, "\n", " \n\t"), "no last line end": strings.TrimSpace(everyKey),
	} {
		if got := asJSON(mustRead(t, file, text)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestWhatNeedsARestartIsRefused(t *testing.T) {
	file := newFolder(t)
	old := mustRead(t, file, toApp)
	for text, want := range map[string]string{
		"workers = 2\n" + toApp:                             ":1: workers cannot change",
		"[[site]]\nlisten = ':8080'\n" + files:              ":2: :8080 cannot be opened while 127.0.0.1:8080",
		site + "cert = 'cert.pem'\nkey='key.pem'\n" + files: ":2: 127.0.0.1:8080 cannot change between HTTP, HTTPS",
		"[[site]]\nlisten = [8080, 8081]\n" + files:         "<nil>",
	} {
		if got := fmt.Sprint(mustRead(t, file, text).CanReplace(old)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// checkRead holds that any text gives either a Config that survives JSON, or mistakes on lines that it has.
func checkRead(t *testing.T, file, text string) {
	c, err := read(file, []byte(text))
	if err == nil {
		var again Config
		if err := json.Unmarshal([]byte(asJSON(c)), &again); err != nil || asJSON(again) != asJSON(c) || c.CanReplace(&again) != nil {
			t.Fatalf("%q changes on its way to a worker: %v", text, err)
		}
		return
	}
	mistakes, _ := errors.AsType[Mistakes](err)
	if len(mistakes) == 0 || slices.ContainsFunc(mistakes, func(m Mistake) bool {
		return m.Line < 1 || m.Line > 1+strings.Count(text, "\n") || strings.Contains(m.Text, "%!") && !strings.Contains(text, "%")
	}) {
		t.Fatalf("%q: %v", text, err)
	}
}

func TestRandomEditsGiveAConfigOrMistakes(t *testing.T) {
	file, random := newFolder(t), rand.New(rand.NewPCG(2, 1))
	values := []string{`""`, "[]", "0", "true", "{}", "[[1]]", `"/"`, "1979-05-27", `["a", 1]`, `{ a = { b = 1 } }`}
	for range 300 {
		lines := strings.Split(everyKey, "\n")
		for range 1 + random.IntN(3) {
			i, j := random.IntN(len(lines)), random.IntN(len(lines))
			switch key, _, isPair := strings.Cut(lines[i], "="); {
			case isPair && random.IntN(2) == 0:
				lines[i] = key + "= " + values[random.IntN(len(values))]
			case random.IntN(2) == 0:
				lines[i] = ""
			default:
				lines[i], lines[j] = lines[j], lines[i]
			}
		}
		checkRead(t, file, strings.Join(lines, "\n"))
	}
}

func TestAnUnknownKeyIsFoundOnItsLineWhereverItStands(t *testing.T) {
	file, lines := newFolder(t), strings.Split(everyKey, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, "  ") && line != "]" {
			_, err := read(file, []byte(strings.Join(slices.Insert(slices.Clone(lines), i, "zzz = 1"), "\n")))
			if mistakes, _ := errors.AsType[Mistakes](err); len(mistakes) != 1 || mistakes[0].Line != i+1 {
				t.Errorf("on line %d: %v", i+1, err)
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	file := newFolder(f)
	f.Add(everyKey)
	f.Add(toApp)
	f.Fuzz(func(t *testing.T, text string) {
		if !regexp.MustCompile(`["']\s*/(dev|proc|sys)|\.\.|\\`).MatchString(text) { // it would open what the text names
			checkRead(t, file, text)
		}
	})
}

func TestTheManualsExamplesHaveNoMistake(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/gateway.md")
	blocks := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(blocks) == 0 {
		t.Fatal("no example: ", err)
	}
	file := newFolder(t)
	for _, block := range blocks {
		mustRead(t, file, string(block[1]))
	}
	for _, key := range slices.Concat(topSection.keys, siteSection.keys, routeSection.keys) {
		if key != "site" && key != "route" && !strings.Contains(string(page), "`"+key+"`") {
			t.Errorf("docs/gateway.md lacks the key %s", key)
		}
	}
}
