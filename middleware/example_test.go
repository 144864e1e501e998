package middleware_test

import (
	"fmt"
	"log"
	"net"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

func Example() {
	server := new(brisk.Server)
	server.Handler = middleware.Wrap(func(ctx *brisk.RequestCtx) { ctx.SetBodyString("Hello") },
		middleware.Health(middleware.HealthConfig{}),
		middleware.AccessLog(middleware.AccessLogConfig{Server: server}),
		middleware.RequestID(middleware.RequestIDConfig{}),
		middleware.SecurityHeaders(middleware.SecurityHeadersConfig{}),
		middleware.CrossOriginProtection(middleware.CrossOriginConfig{}),
	)
	log.Fatal(server.ListenAndServe("localhost:8080"))
}

func ExampleRateLimit() {
	handler := middleware.RateLimit(middleware.RateLimitConfig{Limit: 2})(func(*brisk.RequestCtx) {})
	for range 3 {
		var ctx brisk.RequestCtx
		handler(&ctx)
		fmt.Println(ctx.Response.StatusCode())
	}
	// Output:
	// 200
	// 200
	// 429
}

func ExampleSessions() {
	login := middleware.Sessions(middleware.SessionsConfig{})(func(ctx *brisk.RequestCtx) {
		session := middleware.SessionOf(ctx)
		session.Renew()
		session.Set("user", "ada")
	})
	var ctx brisk.RequestCtx
	login(&ctx)
	for name := range ctx.Response.Header.Cookies() {
		fmt.Println(string(name))
	}
	// Output: __Host-session
}

func ExampleProxyListener() {
	ln, err := net.Listen("tcp", ":8080")
	if err != nil {
		log.Fatal(err)
	}
	ln = middleware.ProxyListener(ln, middleware.ProxyListenerConfig{TrustedProxies: []string{"10.0.0.0/8"}})
	log.Fatal(brisk.Serve(ln, func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, ctx.RemoteIP()) }))
}
