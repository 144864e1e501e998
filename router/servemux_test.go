package router

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/brisk/brisk"
)

// A pair is a Router and a ServeMux with the same routes. Each handler writes its pattern and values.
type pair struct {
	ours     *Router
	theirs   *http.ServeMux
	patterns []string
}

func newPair() *pair { return &pair{ours: New(), theirs: http.NewServeMux()} }

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// handle registers text with both, and reports whether they took it.
func (p *pair) handle(t *testing.T, text string) bool {
	t.Helper()
	var names []string
	if parsed, err := parsePattern(text); err == nil {
		names = parsed.Names
	}
	describe := func(pattern string, value func(string) string) string {
		for _, name := range names {
			pattern += fmt.Sprintf(" %s=%q", name, value(name))
		}
		return pattern
	}
	ours := panicOf(func() {
		p.ours.Handle(text, func(ctx *brisk.RequestCtx) {
			ctx.SetBodyString(describe(Pattern(ctx), func(name string) string { return Param(ctx, name) }))
		})
	})
	theirs := panicOf(func() {
		p.theirs.HandleFunc(text, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, describe(r.Pattern, r.PathValue)) })
	})
	if (ours == nil) != (theirs == nil) {
		t.Fatalf("adding %q to %q:\nrouter:   %v\nServeMux: %v", text, p.patterns, ours, theirs)
	}
	if ours == nil {
		p.patterns = append(p.patterns, text)
	}
	return ours == nil
}

func serve(r *Router, method, host, target string, fields ...string) *brisk.RequestCtx {
	ctx := new(brisk.RequestCtx)
	ctx.Request.Header.SetMethod(method)
	ctx.Request.Header.SetHost(host)
	ctx.Request.SetRequestURI(target)
	for i := 0; i < len(fields); i += 2 {
		ctx.Request.Header.Set(fields[i], fields[i+1])
	}
	r.Serve(ctx)
	return ctx
}

// compare asks both, and returns the router's status.
func (p *pair) compare(t *testing.T, method, host string, u *url.URL) int {
	t.Helper()
	want := httptest.NewRecorder()
	p.theirs.ServeHTTP(want, &http.Request{Method: method, Host: host, URL: u})
	got := &serve(p.ours, method, host, u.RequestURI()).Response

	ourText, theirText := "", ""
	switch want.Code {
	case http.StatusOK:
		ourText, theirText = string(got.Body()), want.Body.String()
	case http.StatusTemporaryRedirect:
		// ServeMux decodes a path, encodes it twice, or encodes what needs no encoding, on its way to Location.
		if !strings.Contains(u.EscapedPath(), "%") && u.RawPath == "" {
			ourText, theirText = string(got.Header.Peek("Location")), want.Header().Get("Location")
			if strings.Contains(theirText, "%") { // its hexadecimal digits are in lower case
				ourText, theirText = strings.ToLower(ourText), strings.ToLower(theirText)
			}
		}
	case http.StatusMethodNotAllowed:
		// The router answers OPTIONS itself.
		allowed := append(strings.Split(want.Header().Get("Allow"), ", "), "OPTIONS")
		slices.Sort(allowed)
		ourText, theirText = string(got.Header.Peek("Allow")), strings.Join(slices.Compact(allowed), ", ")
		if method == "OPTIONS" {
			want.Code = http.StatusNoContent
		}
	}
	if got.StatusCode() != want.Code || ourText != theirText {
		t.Fatalf("%s %s%s with %q:\nrouter:   %d %s\nServeMux: %d %s", method, host, u.RequestURI(), p.patterns, got.StatusCode(), ourText, want.Code, theirText)
	}
	return got.StatusCode()
}

func pick(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

func randomPattern(rng *rand.Rand) string {
	text := pick(rng, "", "", "GET ", "GET ", "HEAD ", "POST\t ", "OPTIONS ", "PURGE ") + pick(rng, "", "", "", "", "a.test", "b.test")
	for i := range rng.IntN(4) {
		name := fmt.Sprintf("{v%d}", i)
		text += "/" + pick(rng, "a", "a", "b", "ab", "%61", "a%2fb", "100%25", "100%", "é", name, name, name, name, "{v0}")
	}
	return text + pick(rng, "", "", "", "", "/", "/", "/{$}", "/{rest...}", "/{", "/x{y}", "/{1}", "/{...}", "/{$}/a", "/{r...}/a")
}

func randomTarget(rng *rand.Rand) string {
	var text string
	for range rng.IntN(5) {
		text += "/" + pick(rng, "a", "a", "a", "a", "b", "b", "ab", "c", "%61", "a%2Fb", "a%252Fb", "100%25", "%C3%A9", ".a", "a+b", "", ".", "..")
	}
	if text == "" || rng.IntN(4) == 0 {
		text += "/"
	}
	return text + pick(rng, "", "", "?q=%2F/..")
}

func TestAgreesWithServeMuxOnRandomRoutes(t *testing.T) {
	statuses, refused := map[int]int{}, 0
	for seed := range uint64(600) {
		rng, p := rand.New(rand.NewPCG(seed, 1)), newPair()
		if seed%8 == 0 { // enough siblings that a map takes over, before or among the others
			for i := range fewLiterals + 1 - rng.IntN(3) {
				p.handle(t, fmt.Sprint("GET /filler", i))
				p.handle(t, fmt.Sprint("/a/filler", i))
			}
		}
		for range 1 + rng.IntN(40) {
			if !p.handle(t, randomPattern(rng)) {
				refused++
			}
		}
		for range 100 {
			u, err := url.ParseRequestURI(randomTarget(rng))
			if err != nil {
				t.Fatal(err)
			}
			method := pick(rng, "GET", "GET", "HEAD", "POST", "OPTIONS", "PURGE", "PUT")
			statuses[p.compare(t, method, pick(rng, "a.test", "a.test:8080", "b.test", "c.test"), u)]++
		}
	}
	for _, status := range []int{200, 204, 307, 404, 405} {
		if statuses[status] < 500 || refused < 500 {
			t.Errorf("too few cases of one kind: statuses %v, %d patterns refused", statuses, refused)
		}
	}
}

// comparablePattern leaves out what the router refuses because no request could match it, hosts in upper
// case, which it folds, and a segment that is just %2F, which ServeMux takes for a final slash.
func comparablePattern(text string) bool {
	head, path, _ := strings.Cut(text, "/")
	head = head[strings.IndexAny(head, " \t")+1:]
	return cleanPath("/"+path) == "/"+path && !strings.Contains(head, ":") && head == strings.ToLower(head) && !hasLoneSlash(path)
}

func hasLoneSlash(path string) bool {
	return slices.Contains(strings.Split(strings.ToUpper(path), "/"), "%2F")
}

func FuzzAgreesWithServeMux(f *testing.F) {
	f.Add("GET /users/{id}\n/users/\nPOST a.test/{x...}", "GET", "/users/a%2Fb?x")
	f.Add("/a/{$}\nHEAD /{x}/\n/100%", "HEAD", "/a")
	f.Add("/\nPUT /%61/{b}/c", "OPTIONS", "/a/../%2e/\\x")
	f.Add("0", "0", "//!")
	f.Add("0", "0", "//?\xdc")
	f.Fuzz(func(t *testing.T, patterns, method, target string) {
		p := newPair()
		for text := range strings.SplitSeq(patterns, "\n") {
			if comparablePattern(text) {
				p.handle(t, text)
			}
		}
		ctx := serve(p.ours, method, "a.test", target)
		if to := string(ctx.Response.Header.Peek("Location")); to != "" {
			if to[0] != '/' || strings.HasPrefix(to, "//") || strings.HasPrefix(to, `/\`) {
				t.Fatalf("%q is sent away to %q", target, to)
			}
			if again := serve(p.ours, method, "a.test", to).Response.StatusCode(); again == 307 || again == 400 {
				t.Fatalf("%q is sent to %q, which gets %d", target, to, again)
			}
		}
		u, err := url.ParseRequestURI(target)
		if err != nil || target[0] != '/' || strings.ContainsAny(target, `#\`) || hasLoneSlash(u.EscapedPath()) ||
			method == "" || method == "CONNECT" || method != string(ctx.Method()) {
			return
		}
		if decoded := strings.Split(u.Path, "/"); strings.Contains(target, "%") && (slices.Contains(decoded, ".") || slices.Contains(decoded, "..")) {
			return
		}
		p.compare(t, method, "a.test", u)
	})
}
