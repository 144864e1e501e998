package test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func usualMiddleware(log *logBook, h brisk.RequestHandler) brisk.RequestHandler {
	return middleware.Wrap(h,
		middleware.AccessLog(middleware.AccessLogConfig{Logger: slog.New(slog.NewTextHandler(log, nil))}),
		middleware.ClientAddr(middleware.ClientAddrConfig{TrustedProxies: []string{"127.0.0.1", "unix"}}),
		middleware.RequestID(middleware.RequestIDConfig{TrustIncoming: true}),
		middleware.SecurityHeaders(middleware.SecurityHeadersConfig{}),
		middleware.CORS(middleware.CORSConfig{Origins: []string{"https://app.test"}}),
		middleware.RateLimit(middleware.RateLimitConfig{Limit: 5}),
		middleware.BearerAuth(middleware.BearerAuthConfig{Tokens: map[string]string{"ada": "secret"}}),
		middleware.Sessions(middleware.SessionsConfig{}),
	)
}

var proxiedRequest = get("/", "X-Request-Id: abc", "X-Forwarded-For: 203.0.113.7", "Origin: https://app.test", "Authorization: Bearer secret")

func (r reply) passedMiddleware() reply {
	r.t.Helper()
	return r.has("X-Request-Id", "abc").has("X-Frame-Options", "DENY").
		has("Access-Control-Allow-Origin", "https://app.test").has("X-Ratelimit-Remaining", "4")
}

func TestMiddlewareFieldsSurviveAnError(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		log := new(logBook)
		s := tr.handle(t, usualMiddleware(log, brisk.TimeoutHandler(func(ctx *brisk.RequestCtx) {
			middleware.SessionOf(ctx).Set("user", middleware.UserOf(ctx))
			ctx.Error(ctx.RemoteIP().String(), brisk.StatusGone)
		}, patience, "late")))
		r := s.ask(proxiedRequest).is(410, "203.0.113.7").passedMiddleware()
		equal(t, "cookies", len(r.Cookies()), 1)
		equal(t, "HSTS", r.Header.Get("Strict-Transport-Security") != "", tr.tls)
		log.await(t, "proto="+tr.protocol()+" status=410 bytes=11")
		log.await(t, "remote=203.0.113.7:0 request_id=abc")
	})
}

// The race detector is half of this test: the handler uses its ctx while the late answer is made and logged.
func TestMiddlewareWorksOnEitherSideOfATimeout(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		slow := func(ctx *brisk.RequestCtx) {
			<-ctx.Context().Done()
			ctx.SetRemoteAddr(ctx.RemoteAddr())
			ctx.Request.Header.SetMethod("PUT")
			ctx.Error("too late", brisk.StatusGone)
			middleware.SessionOf(ctx).Set("a", "b")
		}
		outer := new(logBook)
		tr.handle(t, usualMiddleware(outer, brisk.TimeoutHandler(slow, time.Millisecond, "late"))).
			ask(proxiedRequest).is(408, "late").passedMiddleware().has("Set-Cookie", "")
		outer.await(t, "method=GET path=/ proto="+tr.protocol()+" status=408 bytes=4")

		tr.handle(t, brisk.TimeoutHandler(usualMiddleware(new(logBook), slow), 5*time.Millisecond, "late")).
			ask(proxiedRequest).is(408, "late").has("Set-Cookie", "")
		tr.handle(t, brisk.TimeoutHandler(usualMiddleware(new(logBook), sayOK), patience, "late")).
			ask(proxiedRequest).is(200, "ok").passedMiddleware()
	})
}

func TestReadinessFailsOnceShutdownBegins(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		health, waiting := middleware.Health(middleware.HealthConfig{})(sayOK), make(chan struct{})
		s := tr.handle(t, func(ctx *brisk.RequestCtx) {
			if ctx.QueryArgs().Has("wait") {
				close(waiting)
				<-ctx.Done()
			}
			health(ctx)
		})
		s.ask(get("/readyz")).is(200, "ok\n")
		p := s.dial().send(get("/readyz?wait"))
		receive(t, waiting)
		go s.Shutdown()
		p.reply().is(503, "not ready\n")
	})
}
