package dropin

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
)

func chiApp() http.Handler {
	r := chi.NewRouter()
	r.Use(middleware.RequestID, middleware.StripSlashes, middleware.GetHead, middleware.Compress(5), middleware.Timeout(time.Minute),
		func(next http.Handler) http.Handler { // as its loggers do
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				next.ServeHTTP(middleware.NewWrapResponseWriter(w, r.ProtoMajor), r)
			})
		})
	r.Route("/users/{name}", func(r chi.Router) {
		r.Get("/", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(w, chi.URLParam(r, "name"), r.URL.Query(), middleware.GetReqID(r.Context()) != "")
		})
		r.Put("/", func(w http.ResponseWriter, r *http.Request) { io.Copy(w, r.Body) })
	})
	r.With(middleware.BasicAuth("realm", nil)).Get("/private", http.NotFound)
	r.Get("/events", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintf(w, "data: %d\n\n", i)
			w.(http.Flusher).Flush()
		}
	})
	r.Get("/hijack", func(w http.ResponseWriter, _ *http.Request) {
		if conn, rw, err := w.(http.Hijacker).Hijack(); err == nil {
			defer conn.Close()
			defer rw.Flush()
			rw.WriteString("HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: close\r\n\r\nraw")
		}
	})
	r.Mount("/brisk", http.StripPrefix("/brisk", &adaptor.HTTPHandler{Handler: func(ctx *brisk.RequestCtx) { ctx.Write(ctx.Path()) }}))
	return r
}

func TestChiAnswersAsOnNetHTTP(t *testing.T) {
	std := httptest.NewServer(chiApp())
	defer std.Close()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	server := &brisk.Server{Handler: adaptor.NewFastHTTPHandler(chiApp()), NoDefaultServerHeader: true}
	go server.Serve(ln)
	defer server.Shutdown()

	ask := func(base, line string) string {
		method, path, _ := strings.Cut(line, " ")
		r, err := http.NewRequest(method, base+path, strings.NewReader("<html>"))
		check(t, err)
		resp, err := std.Client().Do(r)
		check(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		resp.Header.Del("Date")
		slices.Sort(resp.Header["Allow"]) // chi lists them in the order of a map
		return fmt.Sprint(resp.Status, resp.Header, resp.Uncompressed, string(body), err)
	}
	for _, line := range []string{
		"GET /users/ada/?a=1", "HEAD /users/ada", "PUT /users/ada", "POST /events", "GET /none",
		"GET /private", "GET /events", "GET /hijack", "GET /brisk/inner",
	} {
		if got, want := ask("http://"+ln.Addr().String(), line), ask(std.URL, line); got != want {
			t.Errorf("%s\n   brisk: %s\nnet/http: %s", line, got, want)
		}
	}
}
