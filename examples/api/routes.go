package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/humabrisk"
	"github.com/brisk/brisk/contrib/metrics"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/router"
)

const (
	maxJSONBytes   = 4 << 10
	maxUploadBytes = 10 << 20
)

// newServer returns the API, which keeps uploads in dir.
func newServer(dir string, registry prometheus.Registerer, logger *slog.Logger) (*brisk.Server, error) {
	requests, err := metrics.New(metrics.Config{})
	if err != nil {
		return nil, err
	}
	r := router.New()
	server := &brisk.Server{Handler: r.Serve, HeaderReceived: r.RequestConfig, ErrorWriter: brisk.WriteProblem, Slog: logger}
	r.Use(
		requests.Wrap,
		middleware.AccessLog(middleware.AccessLogConfig{Logger: logger, Server: server}),
		middleware.RequestID(middleware.RequestIDConfig{}),
		middleware.Health(middleware.HealthConfig{}),
		middleware.SecurityHeaders(middleware.SecurityHeadersConfig{}),
		middleware.CrossOriginProtection(middleware.CrossOriginConfig{}),
		middleware.Sessions(middleware.SessionsConfig{Insecure: *insecure, Logger: logger}),
		passSession,
	)
	api := humabrisk.New(r, huma.DefaultConfig("Files", "1.0.0"))
	base := r.Group("/api", middleware.Timeout(10*time.Second)).WithBodyLimit(maxJSONBytes)
	loggedIn := base.Group("", requireLogin)

	people, files := &accounts{hashes: map[string][]byte{}}, &shelves{dir: dir, byOwner: map[string][]file{}}
	visitors := humabrisk.Group(api, base.Group("", middleware.RateLimit(middleware.RateLimitConfig{Limit: *attempts})))
	huma.Post(visitors, "/accounts", people.signUp, named("sign-up"), created)
	huma.Post(visitors, "/session", people.logIn, named("log-in"))

	members := humabrisk.Group(api, loggedIn)
	huma.Delete(members, "/session", logOut, named("log-out"))
	huma.Get(members, "/files", files.list, named("list-files"))
	huma.Post(humabrisk.Group(api, loggedIn.WithBodyLimit(maxUploadBytes)), "/files", files.upload, named("upload-file"), created)
	huma.Get(members, "/files/{id}", files.download, named("download-file"), binary)
	huma.Put(members, "/files/{id}", files.rename, named("rename-file"))
	huma.Delete(members, "/files/{id}", files.remove, named("delete-file"))
	return server, registry.Register(requests)
}

func named(id string) func(*huma.Operation) { return func(op *huma.Operation) { op.OperationID = id } }

func created(op *huma.Operation) { op.DefaultStatus = brisk.StatusCreated }

func binary(op *huma.Operation) {
	op.Errors = []int{brisk.StatusUnauthorized, brisk.StatusNotFound, brisk.StatusRequestEntityTooLarge, brisk.StatusServiceUnavailable}
	op.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"application/octet-stream": {}}}}
}

type sessionKey struct{}

// passSession puts the session in the context, which is all that an operation gets of its request.
func passSession(next brisk.RequestHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		ctx.SetContext(context.WithValue(ctx.Context(), sessionKey{}, middleware.SessionOf(ctx)))
		next(ctx)
	}
}

func sessionOf(ctx context.Context) *middleware.Session {
	return ctx.Value(sessionKey{}).(*middleware.Session)
}

func userOf(ctx context.Context) string { return sessionOf(ctx).Get("user") }

func requireLogin(next brisk.RequestHandler) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		if userOf(ctx.Context()) == "" {
			ctx.Fail(brisk.NewError(brisk.StatusUnauthorized, "log in first"))
			return
		}
		next(ctx)
	}
}
