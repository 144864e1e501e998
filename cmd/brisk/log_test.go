package main

import (
	"net/http"
	"regexp"
	"testing"
)

func TestTheProxysLogHasTheBackendTheCacheAndTheClient(t *testing.T) {
	t.Parallel()
	s := backend(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Cache-Control", "max-age=60") })
	p := startServer(t, "", "proxy", "-to", s.URL, "-log", "-request-id", "-cache", "16MB", "-trust", "127.0.0.1,::/0")
	id := get(t, p.url+"/a", "X-Forwarded-For", "192.0.2.1", "User-Agent", "agent", "Referer", "from").Header.Get("X-Request-Id")
	p.out.await(t, `remote=192.0.2.1:0 request_id=`+id+` host=\S+ backend=\S*`+regexp.QuoteMeta(s.Listener.Addr().String())+
		` backend_duration=\S+s cache=miss referer=from user_agent=agent\n`)
	get(t, p.url+"/a")
	p.out.await(t, `host=\S+ cache=hit`)
}

func TestTheCombinedLog(t *testing.T) {
	t.Parallel()
	p := startServer(t, folder(t, "a", "12345"), "serve", "-log-combined")
	get(t, p.url+"/a?b", "User-Agent", `say "a"`)
	p.out.await(t, `^127.0.0.1 - - \[.+\] "GET /a\?b HTTP/1.1" 200 5 "-" "say \\x22a\\x22"\n`)
}
