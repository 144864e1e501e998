package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

const firstGateway = `[[site]]
listen = "127.0.0.1:8080"
hosts = ["example.test"]

[[site.route]]
path = "/api/"
proxy = ["127.0.0.1:3001", "127.0.0.1:3002"]

[[site.route]]
path = "/"
files = "public"
`

func TestRunServesAPoolAndAFolderBesideTheFile(t *testing.T) {
	t.Parallel()
	text := strings.Replace(firstGateway, ":8080", ":0", 1)
	for _, port := range []string{"3001", "3002"} {
		backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, port, r.URL) }))
		defer backend.Close()
		text = strings.Replace(text, `"127.0.0.1:`+port+`"`, `"`+backend.Listener.Addr().String()+`"`, 1)
	}
	p := start(t, t.TempDir(), "run", filepath.Join(folder(t, "brisk.toml", text, "public/index.html", "home"), "brisk.toml")).awaitBanner(t)
	client := &http.Client{Transport: &http.Transport{Dial: func(network, _ string) (net.Conn, error) {
		return net.Dial(network, strings.TrimPrefix(p.url, "http://"))
	}}}
	ask(t, client, "GET", "http://example.test/").is(t, 200, "home")
	contains(t, ask(t, client, "GET", "http://example.test/api/a").body+ask(t, client, "GET", "http://example.test/api/a").body, "3001/api/a", "3002/api/a")
	p.interrupt(t)
	contains(t, p.exits(t, 0).err, "Stopped.")
}

func TestCheckAndRunReportTheSameMistakes(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	dir := folder(t, "good", firstGateway, "public/a", "", "bad", strings.NewReplacer("hosts", "host", "public", "pub").Replace(firstGateway),
		"taken", strings.Replace(firstGateway, "127.0.0.1:8080", taken.Addr().String(), 1))
	contains(t, start(t, dir, "check", "good").exits(t, 0).out, "/api/ to http://127.0.0.1:3001", "No mistakes.")
	for _, command := range []string{"check", "run"} {
		contains(t, start(t, dir, command, "bad").exits(t, exitFailure).err, "2 mistakes", "bad:3: unknown key \"host\": did you mean hosts?", "bad:11: there is no folder")
		contains(t, start(t, dir, command, "gone").exits(t, exitFailure).err, "cannot read the config file gone")
		contains(t, start(t, dir, command).exits(t, exitUsage).err, "takes one file")
	}
	contains(t, start(t, dir, "run", "taken").exits(t, exitFailure).err, "taken:2: port", "is in use")
}
