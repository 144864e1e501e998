package test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/jsonbody"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/proxy"
	"github.com/brisk/brisk/router"
	"github.com/brisk/brisk/websocket"
)

const appOrigin = "Origin: https://app.test"

// refusingRoutes has a route for each way in which a request that reaches the handler can be refused.
func refusingRoutes(t *testing.T) *router.Router {
	r := router.New()
	r.Use(middleware.RequestID(middleware.RequestIDConfig{}), middleware.CORS(middleware.CORSConfig{Origins: []string{"https://app.test"}}))
	r.Handle("POST /post", sayOK)
	r.Handle("/panic", func(*brisk.RequestCtx) { explode() })
	r.Handle("/huge", func(ctx *brisk.RequestCtx) { ctx.SetBody(make([]byte, 1<<20)) })
	r.Handle("/files/", (&brisk.FS{Root: t.TempDir(), SkipCache: true}).NewRequestHandler())
	r.HandleErr("/secret", func(ctx *brisk.RequestCtx) error {
		ctx.Response.Header.Set("Content-Encoding", "br")
		return errors.New("the password is wrong")
	})
	r.HandleErr("/gone", func(*brisk.RequestCtx) error { return fmt.Errorf("password: %w", brisk.NewError(410, "it has left")) })
	r.Handle("/bind", func(ctx *brisk.RequestCtx) { jsonbody.Fail(ctx, jsonbody.Bind(ctx, new(int))) })
	r.Group("", middleware.BearerAuth(middleware.BearerAuthConfig{Tokens: map[string]string{"ada": "0123456789abcdef"}})).Handle("/auth", sayOK)
	r.Group("", middleware.RateLimit(middleware.RateLimitConfig{Limit: 1, Window: time.Hour})).Handle("/rate", sayOK)
	r.Group("", middleware.CrossOriginProtection(middleware.CrossOriginConfig{})).Handle("/forged", sayOK)
	r.Group("", middleware.Timeout(time.Nanosecond)).Handle("/stuck", func(ctx *brisk.RequestCtx) {
		ctx.Request.Header.Set("Origin", "changed")
		<-t.Context().Done()
	})
	r.WithBodyLimit(4).Handle("/small", sayOK)
	return r
}

func TestErrorWriterWritesEveryRefusal(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{
			Handler: refusingRoutes(t).Serve, MaxRequestBodySize: 100, MaxHeaderBytes: 1 << 10,
			ErrorWriter: func(ctx *brisk.RequestCtx, err *brisk.StatusError) {
				brisk.WriteProblem(ctx, err)
				ctx.Response.Header.Set("Seen", string(ctx.Request.Header.Peek("Origin"))+" "+middleware.RequestIDOf(ctx))
			},
		})
		s.ask(get("/rate")).is(200, "ok")
		for _, c := range []struct {
			request string
			status  int
			field   string // that must be there too
			early   bool   // no middleware has run
		}{
			{get("/missing", appOrigin), 404, "", false},
			{get("/post", appOrigin), 405, "Allow", false},
			{get("/panic", appOrigin), 500, "", false},
			{get("/files/none", appOrigin), 404, "", false},
			{get("/secret", appOrigin), 500, "", false},
			{get("/gone", appOrigin), 410, "", false},
			{get("/bind", appOrigin), 415, "", false},
			{get("/auth", appOrigin), 401, "WWW-Authenticate", false},
			{get("/rate", appOrigin), 429, "Retry-After", false},
			{get("/stuck", appOrigin), 503, "", false},
			{post("/forged", "", appOrigin), 403, "", false},
			{post("/small", "12345", appOrigin), 413, "", false},
			{post("/post", strings.Repeat("x", 101)), 413, "", true},
			{get("/", "Big: "+strings.Repeat("x", 1100)), 431, "", true},
		} {
			got, name := s.ask(c.request), strings.Fields(c.request)[1]
			equal(t, name+" status", got.StatusCode, c.status)
			equal(t, name+" type", got.Header.Get("Content-Type"), "application/problem+json")
			equal(t, name+" coding", got.Header.Get("Content-Encoding"), "")
			if !strings.Contains(got.body, fmt.Sprintf(`"status":%d`, c.status)) || strings.Contains(got.body, "password") || strings.Contains(got.body, "boom") {
				t.Errorf("%s: the body is %s", name, got.body)
			}
			if c.field != "" && got.Header.Get(c.field) == "" {
				t.Errorf("%s: there is no %s", name, c.field)
			}
			if !c.early {
				id := got.Header.Get("X-Request-Id")
				equal(t, name+" id's length", len(id), 32)
				equal(t, name+" as the hook saw it", got.Header.Get("Seen"), "https://app.test "+id)
				equal(t, name+" CORS", fmt.Sprint(got.Header.Values("Access-Control-Allow-Origin"), got.Header.Values("Vary")), "[https://app.test] [Origin]")
			}
		}
	})
}

func TestWithoutAnErrorWriterRefusalsArePlain(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, refusingRoutes(t).Serve)
		s.ask(get("/missing")).is(404, "Not Found")
		s.ask(get("/auth")).is(401, "Unauthorized")
		s.ask(get("/secret")).is(500, "Internal Server Error")
		s.ask(get("/gone")).is(410, "it has left")
		s.ask(get("/stuck")).is(503, "The request timed out")
		crashed := s.ask(get("/panic", appOrigin))
		crashed.is(500, "Internal Server Error")
		equal(t, "request id", crashed.Header.Get("X-Request-Id"), "")
	})
}

func TestErrorWriterWritesTheRefusalOfAFullLimit(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		handler, held, release := holding(sayOK)
		defer release()
		limit := middleware.ConcurrencyLimit(middleware.ConcurrencyLimitConfig{Limit: 1, MaxWait: -1})
		s := tr.start(t, &brisk.Server{Handler: limit(handler), ErrorWriter: func(ctx *brisk.RequestCtx, err *brisk.StatusError) {
			fmt.Fprint(ctx, errors.Is(err, brisk.ErrOverloaded))
		}})
		s.dial().send(get("/hold"))
		receive(t, held)
		s.ask(get("/")).is(503, "true")
	})
}

func TestErrorWriterWritesTheRefusalOfAResponseThatHasNoRoom(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		handler, held, release := holding(refusingRoutes(t).Serve)
		defer release()
		s := tr.start(t, &brisk.Server{Handler: handler, MaxBufferedBytes: 256 << 10, ErrorWriter: brisk.WriteProblem})
		s.dial().send(post("/hold", strings.Repeat("x", 200<<10)))
		receive(t, held)
		got := s.ask(get("/huge", appOrigin))
		got.is(503, `{"title":"Service Unavailable","status":503,"detail":"The server is overloaded"}`+"\n")
		equal(t, "the id's length", len(got.Header.Get("X-Request-Id")), 32)
		equal(t, "other fields", got.Header.Get("Retry-After")+" "+got.Header.Get("Access-Control-Allow-Origin"), "1 https://app.test")
	})
}

func TestAnErrorWriterThatPanicsOrFailsLeavesAPlainResponse(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.start(t, &brisk.Server{Handler: refusingRoutes(t).Serve, ErrorWriter: func(ctx *brisk.RequestCtx, err *brisk.StatusError) {
			if err.Status != 410 {
				explode()
			}
			ctx.Fail(err)
		}})
		s.ask(get("/missing")).is(500, "Internal Server Error")
		s.ask(get("/stuck")).is(500, "Internal Server Error")
		s.ask(get("/gone")).is(410, "it has left")
	})
}

func TestARouteHasItsOwnBodyLimit(t *testing.T) {
	r := router.New()
	count := func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, len(ctx.PostBody())) }
	small := r.WithBodyLimit(4)
	small.Handle("POST /small", count)
	small.WithBodyLimit(100).Handle("POST /large/{name}", count)
	r.Handle("POST /other", count)
	chunked := func(path, body string) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", path, len(body), body)
	}
	eachTransport(t, func(t *testing.T, tr transport) {
		for _, server := range []*brisk.Server{{}, {StreamRequestBody: true}, {MaxRequestBodySize: 10, HeaderReceived: r.RequestConfig}} {
			server.Handler = r.Serve
			s := tr.start(t, server)
			for _, send := range []func(path, body string) string{chunked, func(path, body string) string { return post(path, body) }} {
				s.ask(send("/small", "1234")).is(200, "4")
				s.ask(send("/small", "12345")).is(413, "Request body too large")
				s.ask(send("/large/a%2Fb?x", strings.Repeat("x", 100))).is(200, "100")
				s.ask(send("/large/a", strings.Repeat("x", 101))).is(413, "Request body too large")
				s.ask(send("/other", "12345")).is(200, "5")
			}
		}
	})
}

func TestMiddlewareAddsToTheContext(t *testing.T) {
	type key struct{}
	describe := func(w io.Writer, ctx context.Context) {
		_, limited := ctx.Deadline()
		fmt.Fprint(w, ctx.Value(key{}), " ", limited)
	}
	r := router.New()
	r.Handle("/bare", func(ctx *brisk.RequestCtx) { describe(ctx, ctx.Context()) })
	r.Handle("/misuse", func(ctx *brisk.RequestCtx) { ctx.SetContext(context.WithValue(ctx, key{}, 1)) })
	group := r.Group("", middleware.Timeout(time.Hour), func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			ctx.SetContext(context.WithValue(ctx.Context(), key{}, "ada"))
			next(ctx)
		}
	})
	group.Handle("/native", func(ctx *brisk.RequestCtx) { describe(ctx, ctx.Context()) })
	group.Handle("/adapted", adaptor.NewFastHTTPHandlerFunc(func(w http.ResponseWriter, r *http.Request) { describe(w, r.Context()) }))
	r.Group("", middleware.Timeout(time.Nanosecond)).HandleErr("/call", func(ctx *brisk.RequestCtx) error {
		<-ctx.Context().Done()
		return ctx.Context().Err()
	})
	eachTransport(t, func(t *testing.T, tr transport) {
		s := tr.handle(t, r.Serve)
		p := s.dial()
		p.send(get("/native")).reply().is(200, "ada true")
		p.send(get("/bare")).reply().is(200, "<nil> false")
		p.send(get("/adapted")).reply().is(200, "ada true")
		p.send(get("/call")).reply().is(503, "The request timed out")
		p.send(get("/misuse")).reply().is(500, "Internal Server Error")
	})
}

func TestErrorWriterWritesTheRefusalsOfConnectionsUpgradesAndTheProxy(t *testing.T) {
	eachHTTP1Transport(t, func(t *testing.T, tr transport) {
		backend := engineTCP.handle(t, func(ctx *brisk.RequestCtx) { <-ctx.Context().Done() })
		gateway, err := proxy.New(proxy.Config{Backends: []string{backend.listener.Addr().String()}})
		must(t, err)
		defer gateway.Close()
		r := router.New()
		r.Handle("/ws", func(ctx *brisk.RequestCtx) { _ = websocket.Accept(ctx, nil, func(*websocket.Conn) {}) })
		r.Handle("/proxied", func(ctx *brisk.RequestCtx) {
			limited, cancel := context.WithTimeout(ctx.Context(), time.Nanosecond)
			defer cancel()
			ctx.SetContext(limited)
			gateway.Handle(ctx)
		})
		s := tr.start(t, &brisk.Server{
			Handler: r.Serve, Concurrency: 1, ContinueHandler: func(*brisk.RequestHeader) bool { return false },
			ErrorWriter: func(ctx *brisk.RequestCtx, err *brisk.StatusError) { fmt.Fprint(ctx, "hook ", err.Status) },
		})
		p := s.dial()
		p.send(get("/ws")).reply().is(400, "hook 400")
		p.send(get("/proxied")).reply().is(504, "hook 504")
		s.ask(get("/")).is(503, "hook 503")
		p.send(head("POST", "/", "Expect: 100-continue", "Content-Length: 1")).reply().is(417, "hook 417")
	})
}
