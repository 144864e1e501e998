package humabrisk_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/humatest"
	"github.com/danielgtaylor/huma/v2/sse"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/contrib/humabrisk"
	"github.com/brisk/brisk/contrib/sonicjson"
	"github.com/brisk/brisk/jsonbody"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/router"
)

const asJSON = "Content-Type: application/json"

type user struct {
	Name string `json:"name" minLength:"1"`
	Age  uint8  `json:"age" maximum:"150"`
}

type putUser struct {
	ID     string `path:"user-id" maxLength:"8"`
	Notify bool   `query:"notify"`
	Tag    string `query:"tag"`
	Agent  string `header:"User-Agent"`
	Theme  string `cookie:"theme"`
	Body   user
}

type text struct{ Body string }

func newAPI(mw ...middleware.Middleware) (*router.Router, huma.API) {
	r := router.New()
	r.Use(mw...)
	return r, humabrisk.New(r, huma.DefaultConfig("Test", "1"))
}

func expect(t *testing.T, resp *brisk.Response, status int, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "") {
		if resp.StatusCode() != status || !strings.Contains(resp.String(), part) {
			t.Fatalf("got %.900s\nwant %d and %s", resp, status, part)
		}
	}
}

// eachServer serves r on loopback, over HTTP/1.1 and HTTP/2, with bodies that are buffered and streamed.
func eachServer(t *testing.T, r *router.Router, test func(t *testing.T, client *http.Client, url string)) {
	for _, name := range []string{"HTTP1", "HTTP2", "HTTP1-streamed", "HTTP2-streamed"} {
		t.Run(name, func(t *testing.T) {
			ln, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			server := &brisk.Server{Handler: r.Serve, H2C: true, StreamRequestBody: strings.HasSuffix(name, "streamed"), Logger: log.New(io.Discard, "", 0)}
			go server.Serve(ln)
			defer server.Shutdown()
			transport := &http.Transport{Protocols: new(http.Protocols)}
			transport.Protocols.SetHTTP1(name[4] == '1')
			transport.Protocols.SetUnencryptedHTTP2(name[4] == '2')
			defer transport.CloseIdleConnections()
			test(t, &http.Client{Transport: transport, Timeout: time.Minute}, "http://"+ln.Addr().String())
		})
	}
}

func TestOneResponseNamesEachBadFieldWithEitherCodec(t *testing.T) {
	r, api := newAPI()
	huma.Put(api, "/users/{user-id}", func(_ context.Context, in *putUser) (*struct{ Body user }, error) {
		return &struct{ Body user }{in.Body}, nil
	})
	defer jsonbody.SetCodec(jsonbody.Codec{})
	counted, calls := sonicjson.Codec(), 0
	encode := counted.Encode
	counted.Encode = func(w io.Writer, v any) error { calls++; return encode(w, v) }
	for _, codec := range []jsonbody.Codec{{}, counted} {
		jsonbody.SetCodec(codec)
		expect(t, brisktest.Call(t, r.Serve, "PUT", "/users/1", `{"name":"Ada","age":36}`, asJSON), 200, `"name":"Ada","age":36}`)
		expect(t, brisktest.Call(t, r.Serve, "PUT", "/users/far-too-long?notify=maybe", `{"name":"","age":151}`, asJSON), 422,
			"application/problem+json", `"path.user-id"`, `"query.notify"`, `"body.name"`, `"body.age"`)
		expect(t, brisktest.Call(t, r.Serve, "PUT", "/users/1", `{"name":x}`, asJSON), 400, "invalid character 'x'")
	}
	if calls != 3 {
		t.Errorf("the codec encoded %d responses of 3", calls)
	}
}

func TestStringsAreSafeToKeep(t *testing.T) {
	r, api := newAPI()
	kept := make(chan *putUser, 3)
	huma.Put(api, "/users/{user-id}", func(_ context.Context, in *putUser) (*struct{}, error) { kept <- in; return nil, nil })
	eachServer(t, r, func(t *testing.T, client *http.Client, url string) {
		words := []string{"aaa", "bbb", "ccc"}
		for _, w := range words {
			req, _ := http.NewRequest("PUT", url+"/users/"+w+"?tag="+w+"&notify", strings.NewReader(`{"name":"`+w+`","age":1}`))
			req.Header = http.Header{"User-Agent": {w}, "Cookie": {"theme=" + w}}
			if resp, err := client.Do(req); err != nil || resp.StatusCode != 204 {
				t.Fatal(resp, err)
			}
		}
		for _, w := range words {
			if got := *<-kept; got != (putUser{w, true, w, w, w, user{w, 1}}) {
				t.Errorf("the input for %s became %+v", w, got)
			}
		}
	})
}

func TestGroupsShareADocumentAndKeepTheirMiddleware(t *testing.T) {
	type key struct{}
	root := router.New()
	v1 := root.Group("/v1")
	api := humabrisk.New(v1, huma.DefaultConfig("Test", "1"))
	teams := humabrisk.Group(api, v1.Group("/teams/{team}", func(next brisk.RequestHandler) brisk.RequestHandler {
		return func(ctx *brisk.RequestCtx) {
			ctx.SetContext(context.WithValue(ctx.Context(), key{}, router.Pattern(ctx)))
			next(ctx)
		}
	}))
	show := func(ctx context.Context, in *struct {
		Team string `path:"team"`
	}) (*text, error) {
		return &text{fmt.Sprint(in.Team, " ", ctx.Value(key{}))}, nil
	}
	huma.Get(teams, "", show)
	huma.Get(teams, "/members/", show)
	expect(t, brisktest.Get(t, root.Serve, "/v1/teams/a%20b"), 200, `"a b GET /v1/teams/{team}"`)
	expect(t, brisktest.Get(t, root.Serve, "/v1/teams/a/members/"), 200, `"a GET /v1/teams/{team}/members/{$}"`)
	expect(t, brisktest.Get(t, root.Serve, "/v1/teams/a/members/b"), 404)
	expect(t, brisktest.Get(t, root.Serve, "/v1/openapi.json"), 200, `"/v1/teams/{team}":`, `"/v1/teams/{team}/members/":`)
	expect(t, brisktest.Get(t, root.Serve, "/v1/docs"), 200, `"/v1/openapi.yaml"`)
	expect(t, brisktest.Get(t, root.Serve, "/v1/schemas/ErrorModel.json"), 200, `"detail"`)
	if got := humatest.Wrap(t, teams).Get("/v1/teams/a"); got.Code != 200 {
		t.Errorf("humatest got %d", got.Code)
	}
}

func TestErrorsOfBriskTakeHumasForm(t *testing.T) {
	r, api := newAPI(middleware.Timeout(time.Minute))
	huma.Get(api, "/taken", func(context.Context, *struct{}) (*text, error) {
		return nil, fmt.Errorf("secret: %w", &brisk.StatusError{Status: 409, Field: "body.name", Message: "is taken", Err: errors.New("secret")})
	})
	huma.Get(humabrisk.Group(api, r.Group("", middleware.Timeout(time.Nanosecond))), "/slow", func(ctx context.Context, _ *struct{}) (*text, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	resp := brisktest.Get(t, r.Serve, "/taken")
	expect(t, resp, 409, "application/problem+json", `"errors":[{"message":"is taken","location":"body.name"}]`)
	if strings.Contains(resp.String(), "secret") {
		t.Errorf("the cause was sent: %s", resp)
	}
	expect(t, brisktest.Get(t, r.Serve, "/slow"), 503, "timed out")
}

func TestUploads(t *testing.T) {
	r, api := newAPI()
	huma.Post(api, "/files", func(_ context.Context, in *struct {
		RawBody huma.MultipartFormFiles[struct {
			File huma.FormFile `form:"file" required:"true"`
		}]
	}) (*text, error) {
		file := in.RawBody.Data().File
		defer file.Close()
		size, err := io.Copy(io.Discard, file)
		return &text{fmt.Sprint(file.Filename, " ", size)}, err
	})
	eachServer(t, r, func(t *testing.T, client *http.Client, url string) {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		part, _ := form.CreateFormFile("file", "a.txt")
		part.Write(make([]byte, 200_000))
		form.Close()
		resp, err := client.Post(url+"/files", form.FormDataContentType(), &body)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(resp.Body); string(got) != "\"a.txt 200000\"\n" {
			t.Errorf("got %d %s", resp.StatusCode, got)
		}
	})
}

func TestEventsArriveOneByOneUntilThePeerLeaves(t *testing.T) {
	r, api := newAPI(middleware.RequestID(middleware.RequestIDConfig{}))
	next, ended := make(chan int), make(chan struct{})
	sse.Register(api, huma.Operation{Method: "GET", Path: "/events"}, map[string]any{"message": 0}, func(ctx context.Context, _ *struct{}, send sse.Sender) {
		defer func() { ended <- struct{}{} }()
		for n := 0; send.Data(n) == nil; {
			select {
			case n = <-next:
			case <-ctx.Done():
				return
			}
		}
	})
	eachServer(t, r, func(t *testing.T, client *http.Client, url string) {
		resp, err := client.Get(url + "/events")
		if err != nil || resp.Header.Get("X-Request-Id") == "" || resp.Header.Get("Content-Type") != "text/event-stream" {
			t.Fatal(resp, err)
		}
		lines := bufio.NewReader(resp.Body)
		for n := range 3 {
			if n > 0 {
				next <- n
			}
			if line, err := lines.ReadString('\n'); line != fmt.Sprintf("data: %d\n", n) {
				t.Fatalf("event %d is %q: %v", n, line, err)
			}
			lines.ReadString('\n') //nolint:errcheck // the next read reports it
		}
		resp.Body.Close()
		<-ended
	})
}

func TestStreamsKeepTheirRequestAndShowAPanic(t *testing.T) {
	r, api := newAPI()
	declared := map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{}}}}}
	op := huma.Operation{Method: "GET", Path: "/{how}", Responses: declared, Metadata: map[string]any{humabrisk.Streams: true}}
	huma.Register(api, op, func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			w := ctx.BodyWriter()
			switch ctx.Param("how") {
			case "early":
				panic("boom")
			case "large":
				w.Write(make([]byte, 2<<20))
				return
			}
			io.WriteString(w, "first ")
			w.(http.Flusher).Flush()
			if ctx.Param("how") == "late" {
				panic("boom")
			}
			fmt.Fprintln(w, ctx.Param("how"), ctx.Query("q"), ctx.Header("Accept-Encoding"), ctx.Context().Err(), ctx.Version().ProtoMajor > 0)
		}}, nil
	})
	eachServer(t, r, func(t *testing.T, client *http.Client, url string) {
		get := func(path string) (string, error) {
			resp, err := client.Get(url + path)
			if err != nil {
				return "", err
			}
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			return fmt.Sprint(resp.StatusCode, " ", string(body)), err
		}
		for path, want := range map[string]string{
			"/well?q=x": "200 first well x gzip <nil> true\n", "/early": "500 Internal Server Error", "/large": "200 " + string(make([]byte, 2<<20)),
		} {
			if got, err := get(path); got != want || err != nil {
				t.Errorf("%s: got %.100q, %v", path, got, err)
			}
		}
		if got, err := get("/late"); err == nil {
			t.Errorf("a stream that panicked looks complete: %q", got)
		}
	})
}

func TestAnOperationIsCancelledWhenThePeerLeaves(t *testing.T) {
	r, api := newAPI()
	started, ended := make(chan struct{}), make(chan struct{})
	huma.Get(api, "/wait", func(ctx context.Context, _ *struct{}) (*text, error) {
		started <- struct{}{}
		<-ctx.Done()
		ended <- struct{}{}
		return nil, ctx.Err()
	})
	eachServer(t, r, func(t *testing.T, client *http.Client, url string) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-started; cancel() }()
		req, _ := http.NewRequestWithContext(ctx, "GET", url+"/wait", nil)
		if _, err := client.Do(req); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		<-ended
	})
}
