package test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cache"
	"github.com/brisk/brisk/proxy"
)

func newCache(t *testing.T) *cache.Cache {
	c, err := cache.New(cache.Config{MaxBytes: 8 << 20})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// cachingProxy starts one for a backend whose responses are fresh for a minute and have the number of their call.
func (tr transport) cachingProxy(t *testing.T, backend http.HandlerFunc) *site {
	var calls atomic.Int32
	p, err := proxy.New(proxy.Config{Logger: new(logBook), Backends: []string{stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=60")
		w.Header().Set("Call", fmt.Sprint(calls.Add(1)))
		backend(w, r)
	})}})
	must(t, err)
	t.Cleanup(p.Close)
	return tr.start(t, &brisk.Server{Handler: newCache(t).Wrap(p.Handle), StreamRequestBody: true})
}

func readText(t *testing.T, from io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(from, got)
	must(t, err)
	equal(t, "the text", string(got), want)
}

func TestCacheServesWhatTheProxyFetched(t *testing.T) {
	text := strings.Repeat("0123456789", 10_000)
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.cachingProxy(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"v1"`)
			if r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(304)
				return
			}
			io.WriteString(w, text)
		})
		p := s.dial()
		p.send(get("/")).reply().is(200, text).has("Cache-Status", "brisk; fwd=miss; stored")
		p.send(get("/")).reply().is(200, text).has("Cache-Status", "brisk; hit").has("Call", "1")
		p.send(get("/", "Range: bytes=-3")).reply().is(206, "789")
		p.send(get("/", `If-None-Match: "v1"`)).reply().is(304, "").has("Call", "1")
		equal(t, "the length for HEAD", p.send(head("HEAD", "/")).header("HEAD").ContentLength, int64(len(text)))
		p.send(get("/", "Cache-Control: no-cache")).reply().is(200, text).has("Cache-Status", "brisk; fwd=stale; fwd-status=304")
		p.send(post("/", "change")).reply()
		p.send(get("/")).reply().is(200, text).has("Call", "4")
	})
}

func TestCacheStreamsAMissToOthersAfterTheFirstClientLeaves(t *testing.T) {
	half := strings.Repeat("x", 20_000)
	eachTransport(t, func(t *testing.T, tr transport) {
		rest := make(chan struct{})
		s := tr.cachingProxy(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(2*len(half)))
			io.WriteString(w, half)
			w.(http.Flusher).Flush()
			select {
			case <-rest:
				io.WriteString(w, half)
			case <-r.Context().Done():
			}
		})
		first := s.dial().send(get("/"))
		readText(t, first.header("GET").Body, half[:100])
		second := s.dial().send(get("/")).header("GET")
		readText(t, second.Body, half[:100])
		first.vanish()
		close(rest)
		readText(t, second.Body, half[100:]+half)
		s.ask(get("/")).is(200, half+half).has("Call", "1")
	})
}

func TestCachePassesOnWhatItDoesNotStore(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.cachingProxy(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/announced":
				w.Header().Set("Trailer", "Sum")
			case "/events":
				w.Header().Set("Content-Type", "text/event-stream")
			}
			io.WriteString(w, "part")
			w.(http.Flusher).Flush()
			switch r.URL.Path {
			case "/events":
				<-r.Context().Done()
			case "/cut":
				panic(http.ErrAbortHandler)
			}
			w.Header().Set(http.TrailerPrefix+"Sum", "4")
		})
		calls := 0
		for _, path := range []string{"/announced", "/unannounced", "/events", "/cut"} {
			for range 2 {
				calls++
				p := s.dial().send(get(path))
				if path == "/cut" { // a reset may overtake the header
					if resp, err := http.ReadResponse(p.in, nil); err == nil {
						if _, err = io.ReadAll(resp.Body); err == nil {
							t.Error("a response that was cut short looks whole")
						}
					}
					continue
				}
				resp := p.header("GET")
				equal(t, "the call for "+path, resp.Header.Get("Call"), strconv.Itoa(calls))
				if readText(t, resp.Body, "part"); path != "/events" {
					_, err := io.ReadAll(resp.Body)
					must(t, err)
					equal(t, "the trailer of "+path, resp.Trailer.Get("Sum"), "4")
				}
				defer p.vanish()
			}
		}
		s.ask(get("/")).has("Call", "9")
	})
}

func TestCachePassesAnUpgradeForAStoredURL(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		s := tr.cachingProxy(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Upgrade") != "" {
				conn, _, _ := w.(http.Hijacker).Hijack()
				defer conn.Close()
				io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
				io.CopyN(conn, conn, 4)
			}
		})
		s.ask(get("/")).is(200, "")
		p := s.dial().send(get("/", "Connection: Upgrade", "Upgrade: echo"))
		equal(t, "status", p.header("GET").StatusCode, 101)
		readText(t, p.send("ping").in, "ping")
	})
}

func TestCacheWorksWithCompressionOnEitherSide(t *testing.T) {
	text := strings.Repeat("compress me ", 100)
	eachTransport(t, func(t *testing.T, tr transport) {
		var calls atomic.Int32
		origin := func(ctx *brisk.RequestCtx) {
			calls.Add(1)
			ctx.Response.Header.Set("Cache-Control", "max-age=60")
			ctx.SetBodyStream(strings.NewReader(text), -1)
		}
		c := newCache(t)
		for want, handler := range map[int32]brisk.RequestHandler{1: brisk.CompressHandler(c.Wrap(origin)), 2: c.Wrap(brisk.CompressHandler(origin))} {
			s := tr.handle(t, handler)
			for range 2 {
				unpacked, err := gzip.NewReader(bytes.NewBufferString(s.ask(get("/", "Accept-Encoding: gzip")).has("Content-Encoding", "gzip").body))
				must(t, err)
				readText(t, unpacked, text)
				s.ask(get("/")).is(200, text).has("Content-Encoding", "").has("Vary", "Accept-Encoding")
			}
			equal(t, "calls", calls.Swap(0), want)
		}
	})
}

func TestCacheRefreshesWithTheSchemeAndAddressOfTheRequest(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		asked := make(chan string, 2)
		s := tr.cachingProxy(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=0, stale-while-revalidate=600")
			asked <- fmt.Sprint(r.Host, r.RequestURI, r.Header)
		})
		s.ask(get("/a?b")).has("Call", "1")
		s.ask(get("/a?b")).has("Call", "1").has("Cache-Status", "brisk; hit; detail=stale")
		equal(t, "the background request", receive(t, asked), receive(t, asked))
	})
}

func TestCacheSendsAThousandConcurrentMissesToTheBackendOnce(t *testing.T) {
	const clients = 1000
	var arrived, calls atomic.Int32
	all := make(chan struct{})
	p, err := proxy.New(proxy.Config{Backends: []string{stdBackend(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		select {
		case <-all:
		case <-r.Context().Done():
		}
		w.Header().Set("Cache-Control", "max-age=600")
		io.WriteString(w, "once")
	})}})
	must(t, err)
	t.Cleanup(p.Close)
	c, err := cache.New(cache.Config{MaxBytes: 1 << 20, MaxWait: patience})
	must(t, err)
	cached := c.Wrap(p.Handle)
	s := engineTCP.handle(t, func(ctx *brisk.RequestCtx) {
		if arrived.Add(1) == clients {
			close(all)
		}
		cached(ctx)
	})
	var peers []*peer
	for range clients {
		peers = append(peers, s.dial().send(get("/")))
	}
	for _, p := range peers {
		p.reply().is(200, "once")
	}
	equal(t, "calls", calls.Load(), 1)
}

func TestCacheTellsObserversWhatItDid(t *testing.T) {
	results := make(chan string, 1)
	cached := newCache(t).Wrap(func(ctx *brisk.RequestCtx) { ctx.Response.Header.Set("Cache-Control", "max-age=600") })
	s := engineTCP.handle(t, func(ctx *brisk.RequestCtx) {
		ctx.OnEnd(func(o *brisk.Outcome) { results <- o.Cache })
		cached(ctx)
	})
	for _, step := range [][2]string{{get("/"), "miss"}, {get("/"), "hit"}, {post("/", "a"), "bypass"}} {
		s.ask(step[0])
		equal(t, "the result", receive(t, results), step[1])
	}
}

func TestCacheStreamsAMissToAClientThatHasHalfClosed(t *testing.T) {
	each(t, []transport{engineTCP, portableTCP}, func(t *testing.T, tr transport) {
		s := tr.handle(t, newCache(t).Wrap(func(ctx *brisk.RequestCtx) {
			left := ctx.Context().Done()
			ctx.Response.Header.Set("Cache-Control", "max-age=60")
			ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
				w.WriteString("before")
				w.Flush()
				<-left
				w.WriteString(" and after")
			})
		}))
		for range 2 {
			p := s.dial().send(get("/"))
			resp := p.header("GET")
			equal(t, "status", resp.Header.Get("Cache-Status"), "brisk; fwd=miss; stored") // a handler that was cancelled may have stopped early
			readText(t, resp.Body, "before")
			p.closeWrite()
			rest, err := io.ReadAll(resp.Body)
			must(t, err)
			equal(t, "the rest", string(rest), " and after")
		}
	})
}
