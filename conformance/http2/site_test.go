//go:build linux

package http2

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/conformance/isolate"
)

const (
	// h2specVariable names h2spec's binary, and is set only inside the namespace.
	h2specVariable = "BRISK_H2SPEC"
	patience       = 2 * time.Minute
)

// TestMain builds h2spec, at the version in go.mod, and runs the tests again in a namespace.
func TestMain(m *testing.M) {
	isolate.Main()
	if os.Getenv(h2specVariable) != "" {
		os.Exit(m.Run())
	}
	build := exec.Command("go", "tool", "-n", "h2spec")
	build.Stderr = os.Stderr
	h2spec, err := build.Output()
	if err != nil {
		log.Fatalf("cannot build h2spec: %v", err)
	}
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	cmd := isolate.Command(append([]string{self}, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), h2specVariable+"="+strings.TrimSpace(string(h2spec)))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}

// A site is a running server.
type site struct {
	tls  bool
	addr *net.TCPAddr
	cert []byte
}

func (s site) url(path string) string {
	return map[bool]string{false: "http://", true: "https://"}[s.tls] + s.addr.String() + path
}

// wrapped hides a listener's type, which takes its connections to the portable path.
type wrapped struct{ net.Listener }

// eachSite runs test against a server on each path, with TLS and without.
func eachSite(t *testing.T, streamBodies bool, handler brisk.RequestHandler, test func(*testing.T, site)) {
	for _, name := range []string{"engine-tls", "engine-cleartext", "portable-tls", "portable-cleartext"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, name, &brisk.Server{Handler: handler, StreamRequestBody: streamBodies}))
		})
	}
}

func start(t *testing.T, name string, server *brisk.Server) site {
	cert, key, err := brisk.GenerateTestCertificate("127.0.0.1")
	must(t, err)
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	s := site{strings.HasSuffix(name, "tls"), ln.Addr().(*net.TCPAddr), cert}
	if strings.HasPrefix(name, "portable") {
		ln = wrapped{ln}
	}
	server.HTTP2, server.H2C, server.Logger = true, true, log.New(t.Output(), "", 0)
	if s.tls {
		go server.ServeTLSEmbed(ln, cert, key)
	} else {
		go server.Serve(ln)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		must(t, server.ShutdownWithContext(ctx))
	})
	return s
}

// pages is what the ordinary clients ask for.
func pages(ctx *brisk.RequestCtx) {
	switch string(ctx.Path()) {
	case "/echo":
		ctx.SetBody(ctx.PostBody())
	case "/stream":
		ctx.Response.Header.Add("Link", "</a.css>; rel=preload; as=style")
		_ = ctx.EarlyHints() // the client shows whether they came
		_ = ctx.Response.Header.SetTrailer("X-Sum")
		ctx.Response.Header.Set("X-Sum", "42")
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			for i := range 3 {
				fmt.Fprint(w, "part", i)
				w.Flush()
			}
		})
	default:
		fmt.Fprintf(ctx, "%s %s over %s", ctx.Method(), ctx.RequestURI(), ctx.Request.Header.Protocol())
	}
}

// run returns what a program prints, and fails the test if the program does.
func run(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(stdin), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil && err != exec.ErrWaitDelay {
		t.Fatalf("%s: %v\n%s\n%s", program, err, out[max(0, len(out)-4000):], &stderr)
	}
	return string(out)
}

func expectText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("want %.100q in:\n%.4000s", want, got)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
