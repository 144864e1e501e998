package router

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

func TestTypedParametersNameTheirFaults(t *testing.T) {
	type id uint8
	r := New()
	r.HandleErr("/things/{id}", func(ctx *brisk.RequestCtx) error {
		n, err1 := ParamAs[id](ctx, "id")
		ratio, err2 := QueryAs[float64](ctx, "ratio")
		all, err3 := QueryOr(ctx, "all", true)
		offset, err4 := QueryOr[int8](ctx, "offset", 7)
		fmt.Fprint(ctx, n, ratio, all, offset)
		return errors.Join(err1, err2, err3, err4)
	})
	r.HandleErr("/rest/{rest...}", func(ctx *brisk.RequestCtx) error {
		_, err := ParamAs[string](ctx, string(ctx.QueryArgs().Peek("name")))
		return err
	})
	for target, want := range map[string]string{
		"/things/255?ratio=.5&all=":          "200 255 0.5 true 7",
		"/things/0?ratio=1&all=0&offset=-08": "200 0 1 false -8",
		"/things/256?ratio=1":                "400 path.id must be an integer from 0 to 255",
		"/things/1":                          "400 query.ratio is required",
		"/things/1?ratio=NaN":                "400 query.ratio must be a number that fits 64 bits",
		"/things/1?ratio=1&all=maybe":        "400 query.all must be true or false",
		"/things/1?ratio=1&offset=128":       "400 query.offset must be an integer from -128 to 127",
		"/rest/?name=rest":                   "200 ",
		"/rest/?name=typo":                   "500 Internal Server Error",
	} {
		resp := brisktest.Get(t, r.Serve, target)
		if got := fmt.Sprintf("%d %s", resp.StatusCode(), resp.Body()); got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestAGroupRegistersItsRootAndRoutesAreListed(t *testing.T) {
	r := New()
	users := r.Group("/api").Group("/users")
	users.Handle("GET", writePattern)
	users.Handle("GET /{$}", writePattern)
	users.WithBodyLimit(1).Handle("POST ", writePattern)
	r.Group("").Handle("", writePattern)
	if got := strings.Join(r.Routes(), ","); got != "GET /api/users,GET /api/users/{$},POST /api/users,/{$}" {
		t.Errorf("the routes are %s", got)
	}
	if got := brisktest.Get(t, r.Serve, "/api/users"); got.StatusCode() != 200 {
		t.Errorf("the group's root gives %s", got)
	}
	if root, prefix := users.Root(); root != r || prefix != "/api/users" {
		t.Errorf("the prefix is %q", prefix)
	}
	defer func() {
		if recover() == nil {
			t.Error("a path without its slash was taken for a method")
		}
	}()
	users.Handle("me", writePattern)
}

func TestOtherRoutersWildcardsGetAHintAndStayLiteral(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	r := New()
	for _, pattern := range []string{"/users/:id", "/files/*", "/v1/things:batch", "/quiet/%3Aid", "/quiet/%2A"} {
		r.Handle(pattern, writePattern)
	}
	if got := logged.String(); strings.Count(got, "\n") != 2 || !strings.Contains(got, "{id}") || !strings.Contains(got, "{rest...}") {
		t.Errorf("the log has %s", got)
	}
	for target, want := range map[string]int{"/users/:id": 200, "/users/1": 404, "/quiet/:id": 200, "/quiet/*": 200} {
		if got := brisktest.Get(t, r.Serve, target).StatusCode(); got != want {
			t.Errorf("%s: got %d, want %d", target, got, want)
		}
	}
}
