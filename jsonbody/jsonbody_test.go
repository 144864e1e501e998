package jsonbody

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
)

type stamp struct {
	At time.Time `json:"at"`
}

type order struct {
	stamp
	Name   string          `json:"name"`
	Count  uint8           `json:"count"`
	ID     int16           `json:"id,string"`
	Secret string          `json:"-"`
	From   *netip.Addr     `json:"from"`
	Tags   map[string]bool `json:"tags"`
	Parts  []*order        `json:"parts"`
	Extra  any             `json:"extra"`
	Blob   []byte
}

func bindText(b Binder, body string, v any) error {
	var ctx brisk.RequestCtx
	ctx.Request.Header.SetContentType("application/json")
	ctx.Request.SetBodyString(body)
	return b.Bind(&ctx, v)
}

func TestErrorsNameTheField(t *testing.T) {
	for body, want := range map[string]string{
		`{"name": 1}`: `"name" must be a string`,
		`{"parts": [null, {"parts": [{"count": 256}]}]}`: `"parts[1].parts[0].count" must be an integer from 0 to 255`,
		`{"parts": [{"nick": "x"}]}`:                     `"parts[0].nick" is not a known field`,
		`{"NAME": "x", "Secret": "y"}`:                   `"Secret" is not a known field`,
		`{"tags": {"a": true, "b\n": 1}}`:                `"tags.b\n" must be true or false`,
		`{"parts": [{"at": "noon"}]}`:                    `"parts[0].at" must be a time such as`,
		`{"from": "nowhere"}`:                            `"from" is not valid: ParseAddr`,
		`{"from": {}}`:                                   `"from" must be a string`,
		`{"id": 7}`:                                      `"id" must be a string that holds an integer from -32768 to 32767`,
		`{"id": "7", "parts": {}}`:                       `"parts" must be an array`,
		`{"extra": [1, {}], "Blob": "!"}`:                `"Blob" is not valid: illegal base64`,
		`[]`:                                             `the body must be an object`,
		` null `:                                         `the body must not be null`,
		` `:                                              `the body is empty`,
		`{"name": "x"`:                                   `the body ends in the middle`,
		` {"name" 1}`:                                    `the body is not JSON: invalid character '1' after object key at byte 10`,
		`{} {}`:                                          `the body goes on after its value, which ends at byte 2`,
		"{\"name\": \"\xff\"}":                           `the body is not UTF-8`,
		`{"` + strings.Repeat("é", 999) + `": 1}`: `"` + strings.Repeat("é", 100) + `…" is not a known field`,
		strings.Repeat(`{"parts":[`, 9999):        `the body is not JSON`,
	} {
		err := bindText(Binder{}, body, new(order))
		if e, ok := errors.AsType[*Error](err); !ok || e.Status != 400 || !strings.HasPrefix(e.Error(), "brisk: "+want) {
			t.Errorf("%.60s: got %v, want %s", body, err, want)
		}
	}
}

func TestUnknownFieldsCanBeAllowed(t *testing.T) {
	var got order
	lenient := Binder{AllowUnknownFields: true}
	if err := lenient.decode([]byte(`{"new": [1], "name": "x"}`), &got); err != nil || got.Name != "x" {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := lenient.decode([]byte(`{"new": [1], "name": 2}`), &got); !strings.Contains(fmt.Sprint(err), `"name"`) {
		t.Errorf("got %v", err)
	}
}

func TestBodyIsBoundedHoweverItComes(t *testing.T) {
	text := func(size int) string { return `"` + strings.Repeat("a", size-2) + `"` }
	gzip := func(s string) string { return string(brisk.AppendGzipBytes(nil, []byte(s))) }
	for _, c := range []struct {
		contentType, coding, body string
		want                      int
	}{
		{"application/json", "", text(100), 200},
		{"Application/Problem+JSON ; charset=utf-8", "gzip", gzip(text(100)), 200},
		{"application/json", "", text(101), 413},
		{"application/json", "", text(100_000), 413},
		{"application/json", "gzip", gzip(text(101)), 413},
		{"application/json", "gzip", text(50), 400},
		{"application/json", "rot13", text(50), 415},
		{"text/plain; application/json", "", text(50), 415},
	} {
		for _, streamed := range []bool{false, true} {
			var req brisk.Request
			req.Header.SetMethod("POST")
			req.Header.SetContentType(c.contentType)
			req.Header.SetContentEncoding(c.coding)
			req.SetBodyString(c.body)
			resp := brisktest.Do(t, &brisk.Server{StreamRequestBody: streamed, Handler: func(ctx *brisk.RequestCtx) {
				var s string
				if err := (Binder{MaxBytes: 100}).Bind(ctx, &s); err != nil {
					Fail(ctx, err)
					return
				}
				Reply(ctx, 200, s)
			}}, &req)
			if resp.StatusCode() != c.want || c.want == 200 && string(resp.Body()) != text(100)+"\n" {
				t.Errorf("%s, %q, %d bytes, streamed %v: got %s", c.contentType, c.coding, len(c.body), streamed, resp)
			}
		}
	}
	if e, ok := errors.AsType[*Error](bindText(Binder{}, text(1<<20+1), new(string))); !ok || e.Status != 413 {
		t.Errorf("over the default limit: %v", e)
	}
}

type logLines struct{ strings.Builder }

func (l *logLines) Printf(format string, args ...any) { fmt.Fprintf(l, format, args...) }

func TestOnlyFaultsOfTheRequestReachThePeer(t *testing.T) {
	const hidden = `500 {"error":"internal server error"}`
	for _, c := range []struct {
		handler      brisk.RequestHandler
		want, logged string
	}{
		{func(ctx *brisk.RequestCtx) { Reply(ctx, 201, "<b>") }, `201 "\u003cb\u003e"`, ""},
		{func(ctx *brisk.RequestCtx) { Fail(ctx, fmt.Errorf("x: %w", &Error{Message: "no"})) }, `400 {"error":"no"}`, ""},
		{func(ctx *brisk.RequestCtx) { Fail(ctx, errors.New("password\nforged")) }, hidden, `password\nforged`},
		{func(ctx *brisk.RequestCtx) { Reply(ctx, 200, []any{1, func() {}}) }, hidden, "unsupported type"},
		{func(ctx *brisk.RequestCtx) { Fail(ctx, Bind(ctx, order{})) }, hidden, "needs a pointer"},
	} {
		var ctx brisk.RequestCtx
		var log logLines
		ctx.Init(new(brisk.Request), nil, &log)
		ctx.Response.Header.Set("X-Kept", "1")
		ctx.SetBodyString("earlier")
		c.handler(&ctx)
		h := &ctx.Response.Header
		if got := fmt.Sprintf("%d %s", h.StatusCode(), ctx.Response.Body()); got != c.want+"\n" ||
			!strings.Contains(log.String(), c.logged) || h.Peek("X-Kept") == nil || string(h.ContentType()) != "application/json" {
			t.Errorf("got %s and the log %q, want %s and %q", &ctx.Response, log.String(), c.want, c.logged)
		}
	}
}

// checkAgainstTheDecoder holds that what Bind takes, encoding/json takes alike, and that the locator finds a fault exactly when there is one.
func checkAgainstTheDecoder(t *testing.T, body string) {
	var got, want order
	err := bindText(Binder{}, body, &got)
	if _, ok := errors.AsType[*Error](err); err != nil && !ok {
		t.Fatalf("%s: %v is no *Error", body, err)
	}
	if err == nil && (json.Unmarshal([]byte(body), &want) != nil || !reflect.DeepEqual(got, want)) {
		t.Fatalf("%s: got %+v, want %+v", body, got, want)
	}
	if json.Valid([]byte(body)) {
		field, located := Binder{}.locate([]byte(body), reflect.TypeFor[order]())
		if fault := (Binder{}).decoder([]byte(body)).Decode(new(order)); (fault == nil) != (located == nil) {
			t.Fatalf("%s: the decoder says %v, and the locator %v at %q", body, fault, located, field)
		}
	}
}

func TestLocatorAgreesWithTheDecoder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	var object func(depth int) string
	object = func(depth int) string {
		var members []string
		for range rng.IntN(3) {
			value := pick("null", "null", "1", `"1"`, "true", `"::1"`, `"2020-01-01T00:00:00Z"`, "[]", "{}")
			if depth > 0 && rng.IntN(2) == 0 {
				value = fmt.Sprintf(pick("%s", "[ %s]", "[null , %s]"), object(depth-1))
			}
			members = append(members, fmt.Sprintf("%q : %s", pick("at", "name", "Count", "id", "from", "tags", "parts", "parts", "extra", "blob", "x"), value))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	for range 5000 {
		checkAgainstTheDecoder(t, object(3))
	}
}

func FuzzBind(f *testing.F) {
	f.Add(`{"at":"2020-01-01T00:00:00Z","id":"1","from":"::1","tags":{"a":true},"parts":[null,{"count":1}],"extra":[1e3],"Blob":"AA=="}`)
	f.Fuzz(checkAgainstTheDecoder)
}
