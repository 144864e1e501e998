package nethttp_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
)

// A script is a generated request, and the steps that its handler takes.
type script struct {
	method, target string
	http10         bool
	lines          []string // of the header
	body           string
	chunked        bool
	steps          []step
}

// A step is one thing that a handler does. It returns what the handler saw.
type step struct {
	name string
	take func(http.ResponseWriter, *http.Request) string
}

func (s *script) String() string {
	var names []string
	for _, step := range s.steps {
		names = append(names, step.name)
	}
	return fmt.Sprintf("%s %s, HTTP/1.0 %v, %q, %d bytes, chunked %v\n%s", s.method, s.target, s.http10, s.lines, len(s.body), s.chunked, strings.Join(names, "; "))
}

// A generator makes scripts. It leaves out what depends on timing under net/http, and what docs/nethttp.md lists as different.
type generator struct {
	*rand.Rand
	http2   bool
	adaptor bool // only what the adaptor promises

	script
	begun bool // the response may have reached the client
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(oneIn int) bool { return g.IntN(oneIn) == 0 }

var filler = strings.Repeat("0123456789abcdefghijklmnopqrstuvwxyz\n", 10_000)

func digest(b []byte) string { return fmt.Sprintf("%d bytes %08x", len(b), crc32.ChecksumIEEE(b)) }

func generate(seed uint64, http2, adaptor bool) *script {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 17)), http2: http2, adaptor: adaptor}
	g.request()
	if g.chance(4) {
		g.sizedResponse()
	} else {
		for range g.IntN(9) {
			pick(g, g.changeHeader, g.changeHeader, g.changeHeader, g.writeHeader, g.write, g.write, g.flush, g.read, g.read)()
		}
		untilClose := g.http10 || strings.Contains(g.String(), "identity") // brisk resets the connection if that is cut short
		if g.chance(10) && len(g.body) < 1000 && !untilClose && (!adaptor || g.bodyShowsAbort()) {
			value := pick[any](g, http.ErrAbortHandler, "oops")
			if adaptor { // there another panic gets a 500
				value = http.ErrAbortHandler
			}
			g.add(fmt.Sprint("panic ", value), func(http.ResponseWriter, *http.Request) string { panic(value) })
		}
	}
	return &g.script
}

// bodyShowsAbort is false if the header may be the whole response. The adaptor holds that back for longer.
func (g *generator) bodyShowsAbort() bool {
	return g.method != "HEAD" && !strings.Contains(g.String(), "WriteHeader 204") && !strings.Contains(g.String(), "WriteHeader 304")
}

func (g *generator) add(name string, take func(http.ResponseWriter, *http.Request) string) {
	g.steps = append(g.steps, step{name, take})
}

func (g *generator) request() {
	g.method = pick(g, "GET", "GET", "HEAD", "POST", "POST", "PUT", "PROPFIND")
	g.target = pick(g, "/", "/a/b", "/a%2Fb?x=1&y=%20", "/q?", "/caf%C3%A9/(1)", "//a/../b?a?b", "/a:b@c;d=e?x=/")
	lines := []string{
		"Accept: */*", "x-lower: a", "X-Twice: 1", "X-Twice: 2", "X-Empty: ", "User-Agent: test", "Content-Type: text/x", "X_Under: 1",
		`Cookie: j={"a":1}; py="a\054b"; q="x y"; ok=1`,
	}
	if !g.adaptor {
		lines = append(lines, "Pragma: no-cache", "Cookie: second=2")
	}
	for _, line := range lines {
		if g.chance(2) {
			g.lines = append(g.lines, line)
		}
	}
	if !g.http2 && !g.adaptor {
		if g.http10 = g.chance(8); g.chance(5) {
			g.lines = append(g.lines, "Connection: "+pick(g, "close", "keep-alive", "keep-alive"))
		}
	}
	if g.method != "POST" && g.method != "PUT" {
		return
	}
	g.body, g.chunked = filler[:pick(g, 1, 1, 10, 10, 700, 700, 9000, 9000, 300_000)], g.chance(3) && !g.http10
	if g.http10 || strings.Contains(g.String(), "close") { // net/http would close with input unread, which can destroy the response
		g.body = g.body[:min(len(g.body), 700)]
	}
	if g.chance(4) && !g.adaptor && (g.http2 || !g.chunked) { // whether the end of the chunks has been seen depends on timing
		g.lines = append(g.lines, "Expect: 100-continue")
	}
	if g.chance(5) {
		g.add("EnableFullDuplex", func(w http.ResponseWriter, _ *http.Request) string {
			return fmt.Sprint(http.NewResponseController(w).EnableFullDuplex())
		})
		g.body = g.body[:min(len(g.body), 700)]
	}
}

func (g *generator) set(name string, values ...string) {
	g.add(fmt.Sprintf("%s=%q", name, values), func(w http.ResponseWriter, _ *http.Request) string {
		w.Header()[name] = values
		return ""
	})
}

func (g *generator) changeHeader() {
	choices := [][]string{
		{"X-A", "1"}, {"X-A", "2", "3"}, {"X-A"}, {"Set-Cookie", "a=1", "b=2"}, {"Content-Type", "text/x"}, {"Content-Type"},
		{"Content-Encoding", "br"}, {"Server", "mine"}, {"Date", "Mon, 02 Jan 2006 15:04:05 GMT"}, {"Link", "</a>"},
	}
	if !g.adaptor {
		choices = append(choices, [][]string{
			{"x-lower", "a"}, {"X-Empty", ""}, {"X-Break", "a\r\nX-Injected: 1"}, {"Bad Name", "a"}, {"", "a"},
			{"Content-Type", ""}, {"Content-Type", "a/b", "c/d"}, {"Date"}, {"Content-Length"}, {"Cache-Control", "no-store"},
			{"Trailer", "x-sum, X-Other"}, {"Trailer", "X-Sum"}, {"X-Sum", "7"}, {"X-Sum", "8", "9"}, {http.TrailerPrefix + "X-Late", "1"},
		}...)
	}
	if !g.adaptor && !g.http2 {
		choices = append(choices, [][]string{
			{"Connection", "close"}, {"Connection", "keep-alive"}, {"Transfer-Encoding", "chunked"}, {"Transfer-Encoding", "identity"},
			{"Content-Length", "0"}, {"Content-Length", "5"}, {"Content-Length", "3000"}, {"X-Padded", " a "},
		}...)
	}
	choice := pick(g, choices...)
	if g.chance(8) {
		g.add("delete "+choice[0], func(w http.ResponseWriter, _ *http.Request) string {
			delete(w.Header(), choice[0])
			return ""
		})
	} else {
		g.set(choice[0], choice[1:]...)
	}
}

func (g *generator) writeHeader() {
	status := pick(g, 200, 201, 204, 304, 404, 413, 422, 500, 599, 102, 103)
	if status < 200 && (g.http10 || g.adaptor) {
		return
	}
	g.add(fmt.Sprint("WriteHeader ", status), func(w http.ResponseWriter, _ *http.Request) string {
		w.WriteHeader(status)
		return ""
	})
}

func (g *generator) write() {
	size := pick(g, 0, 1, 5, 5, 100, 600, 2043, 2048, 2049, 3000, 4096, 4097, 20_000, 150_000)
	how := g.IntN(3)
	if strings.Contains(g.String(), "Content-Length") { // net/http lets a copy run past the length
		how = 0
	}
	g.writeText(pick(g, "<html>"+filler, filler, "\x89PNG\r\n\x1a\n"+filler)[:size], how)
}

func (g *generator) writeText(text string, how int) {
	g.begun = true
	g.add(fmt.Sprintf("%s %d %.4q", [...]string{"Write", "WriteString", "Copy"}[how], len(text), text), func(w http.ResponseWriter, r *http.Request) string {
		var err error
		switch how {
		case 0:
			_, err = w.Write([]byte(text))
		case 1:
			_, err = io.WriteString(w, text)
		default:
			_, err = io.Copy(w, struct{ io.Reader }{strings.NewReader(text)})
		}
		if r.Method == "HEAD" && (g.http2 || g.adaptor) || err == nil || len(text) == 0 {
			return "" // the client may have gone by now
		}
		return fmt.Sprint(errors.Is(err, http.ErrBodyNotAllowed), errors.Is(err, http.ErrContentLength))
	})
}

func (g *generator) flush() {
	g.begun = true
	g.add("Flush", func(w http.ResponseWriter, _ *http.Request) string {
		w.(http.Flusher).Flush()
		return ""
	})
}

func (g *generator) read() {
	if g.begun && (g.http2 || g.adaptor) { // the client may have stopped sending
		return
	}
	size := pick(g, 1, 10, 5000, 1<<20, 1<<20)
	if g.chance(6) && !g.http2 && !g.adaptor && !g.http10 && !strings.Contains(g.String(), "close") && !strings.Contains(g.String(), "Expect") {
		g.add("Close", func(_ http.ResponseWriter, r *http.Request) string { return fmt.Sprint(r.Body.Close()) })
		return
	}
	g.add(fmt.Sprint("read ", size), func(_ http.ResponseWriter, r *http.Request) string {
		body, err := io.ReadAll(io.LimitReader(r.Body, int64(size)))
		if len(body) == size {
			return digest(body)
		}
		return fmt.Sprint(digest(body), err, r.Trailer)
	})
}

// sizedResponse states its length, and sends that much or less, in parts.
func (g *generator) sizedResponse() {
	size := pick(g, 5, 3000, 50_000)
	g.read()
	g.set("Content-Length", strconv.Itoa(size))
	if !g.adaptor && g.chance(4) {
		g.set(http.TrailerPrefix+"X-Late", "1")
	}
	cut := g.IntN(size)
	if g.writeText(filler[:cut], g.IntN(2)); g.chance(2) {
		g.flush()
	}
	if !g.chance(5) {
		g.writeText(filler[cut:size], g.IntN(2))
	}
}

// play takes the steps, and notes what the handler saw.
func (s *script) play(w http.ResponseWriter, r *http.Request, saw *[]string) {
	*saw = append(*saw, fmt.Sprintf("%s %q %#v %s %d.%d %q %d %q %v %v %v", r.Method, r.RequestURI, *r.URL, r.Proto, r.ProtoMajor, r.ProtoMinor,
		r.Host, r.ContentLength, r.TransferEncoding, r.Close, r.Header, r.Trailer))
	for _, step := range s.steps {
		if result := step.take(w, r); result != "" {
			*saw = append(*saw, step.name+": "+result)
		}
	}
}
