package main

import (
	"log/slog"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/metrics"
	"github.com/brisk/brisk/jsonbody"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/router"
)

const (
	maxUploadBytes    = 10 << 20
	attemptsPerMinute = 10 // at signing up and logging in, from one address
)

// newServer returns the API, which keeps uploads in dir.
func newServer(dir string, insecure bool, registry prometheus.Registerer, logger *slog.Logger) (*brisk.Server, error) {
	requests, err := metrics.New(metrics.Config{})
	if err != nil {
		return nil, err
	}
	r := router.New()
	server := &brisk.Server{Handler: r.Serve, MaxRequestBodySize: maxUploadBytes, Slog: logger}
	r.Use(
		requests.Wrap,
		middleware.AccessLog(middleware.AccessLogConfig{Logger: logger, Server: server}),
		middleware.RequestID(middleware.RequestIDConfig{}),
		middleware.Health(middleware.HealthConfig{}),
		middleware.SecurityHeaders(middleware.SecurityHeadersConfig{}),
		middleware.CrossOriginProtection(middleware.CrossOriginConfig{}),
		middleware.Sessions(middleware.SessionsConfig{Insecure: insecure, Logger: logger}),
	)
	r.Fallback(func(ctx *brisk.RequestCtx) { jsonbody.Fail(ctx, statusError(ctx.Response.StatusCode())) })

	people, files := &accounts{hashes: map[string][]byte{}}, &shelves{dir: dir, byOwner: map[string][]file{}}
	visitors := r.Group("/api", middleware.RateLimit(middleware.RateLimitConfig{Limit: attemptsPerMinute}))
	visitors.Handle("POST /accounts", failable(people.signUp))
	visitors.Handle("POST /session", failable(people.logIn))

	members := r.Group("/api", requireLogin)
	members.Handle("DELETE /session", logOut)
	members.Handle("GET /files", files.list)
	members.Handle("POST /files", failable(files.upload))
	members.Handle("GET /files/{id}", failable(files.download))
	members.Handle("DELETE /files/{id}", failable(files.remove))
	return server, registry.Register(requests)
}

// failable lets a handler return its error.
func failable(handler func(*brisk.RequestCtx) error) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		if err := handler(ctx); err != nil {
			jsonbody.Fail(ctx, err)
		}
	}
}

func statusError(status int) error {
	return &jsonbody.Error{Status: status, Message: strings.ToLower(brisk.StatusMessage(status))}
}
