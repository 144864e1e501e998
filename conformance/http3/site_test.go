//go:build linux

package http3

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/conformance/isolate"
	"github.com/brisk/brisk/conformance/scratch"
	"github.com/brisk/brisk/http3"
)

const (
	aioquicVersion = "1.10.0"
	// toolsVariable names the folder of aioquic and the Fiber program, and is set only inside the namespace.
	toolsVariable = "BRISK_HTTP3_TOOLS"
	patience      = 3 * time.Minute
)

// TestMain installs and builds what needs the network, and runs the tests again in a namespace.
func TestMain(m *testing.M) {
	isolate.Main()
	if os.Getenv(toolsVariable) != "" {
		os.Exit(m.Run())
	}
	checkout, err := scratch.Checkout()
	check(err)
	tools := filepath.Join(checkout, ".cache", "http3")
	check(installAioquic(tools))
	check(buildFiber(checkout, filepath.Join(tools, "fiber")))
	self, err := os.Executable()
	check(err)
	cmd := isolate.Command(append([]string{self}, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), toolsVariable+"="+tools)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	check(cmd.Run())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func aioquicPython(tools string) string {
	return filepath.Join(tools, "aioquic-"+aioquicVersion, "bin", "python")
}

func installAioquic(tools string) error {
	python := aioquicPython(tools)
	if exec.Command(python, "-c", "import aioquic").Run() == nil {
		return nil
	}
	for _, args := range [][]string{
		{"python3", "-m", "venv", filepath.Dir(filepath.Dir(python))},
		{python, "-m", "pip", "install", "--quiet", "aioquic==" + aioquicVersion},
	} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot install aioquic, which needs Python 3 with venv: %w\n%s", err, out)
		}
	}
	return nil
}

func buildFiber(checkout, dir string) error {
	m, err := scratch.New(dir, append(scratch.ReplaceLines(checkout), "require github.com/gofiber/fiber/v3 v3.7.0",
		fmt.Sprintf("require %s/http3 v0.0.0\nreplace %[1]s/http3 => %q", scratch.Brisk, filepath.Join(checkout, "http3")))...)
	if err != nil {
		return err
	}
	source, err := os.ReadFile(filepath.Join("testdata", "fiber", "main.go"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "main.go"), source, 0o644)
	}
	if err == nil {
		_, err = m.Go("build", "-o", "program")
	}
	return err
}

// content returns the same size bytes each time.
func content(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

// digest describes all that r has.
func digest(r io.Reader) string {
	hash := sha256.New()
	n, err := io.Copy(hash, r)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %x", n, hash.Sum(nil))
}

// A site is a running server.
type site struct {
	addr      *net.UDPAddr
	cert      tls.Certificate
	certFile  string
	cancelled chan struct{} // closed when the handler of /endless has seen its peer leave
}

func (s site) url(path string) string { return "https://" + s.addr.String() + path }

// start serves over UDP alone. Paths that it does not know go to other, if that is set.
func start(t *testing.T, other brisk.RequestHandler) site {
	t.Parallel()
	cert, key, err := brisk.GenerateTestCertificate("127.0.0.1")
	must(t, err)
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	s := site{addr: conn.LocalAddr().(*net.UDPAddr), certFile: filepath.Join(t.TempDir(), "cert.pem"), cancelled: make(chan struct{})}
	s.cert, err = tls.X509KeyPair(cert, key)
	must(t, err)
	must(t, os.WriteFile(s.certFile, cert, 0o644))
	server := &brisk.Server{StreamRequestBody: true, Logger: log.New(t.Output(), "", 0), Handler: func(ctx *brisk.RequestCtx) {
		if !s.answer(ctx) && other != nil {
			other(ctx)
		}
	}}
	go http3.Serve(server, conn, &tls.Config{Certificates: []tls.Certificate{s.cert}})
	t.Cleanup(func() {
		server.Shutdown()
		if stats := server.Stats(); stats.RejectedMalformed+stats.BufferedBytes > 0 {
			t.Errorf("the server ended with %+v", stats)
		}
	})
	return s
}

func (s site) answer(ctx *brisk.RequestCtx) bool {
	switch string(ctx.Path()) {
	case "/hello":
		fmt.Fprintf(ctx, "%s %s over %s, length %d", ctx.Method(), ctx.RequestURI(), ctx.Request.Header.Protocol(), max(ctx.Request.Header.ContentLength(), 0))
	case "/digest":
		ctx.SetBodyString(digest(ctx.RequestBodyStream()))
	case "/content":
		size := ctx.QueryArgs().GetUintOrZero("size")
		ctx.SetBodyStream(content(int64(size)), size)
	case "/parts":
		ctx.Response.Header.Add("Link", "</a.css>; rel=preload; as=style")
		_ = ctx.EarlyHints() // the client shows whether they came
		_ = ctx.Response.Header.SetTrailer("X-Sum")
		ctx.Response.Header.Set("X-Sum", "42")
		ctx.SetBodyStream(strings.NewReader("parts"), -1)
	case "/endless":
		left := ctx.Context()
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			w.WriteString("begun")
			w.Flush()
			if <-left.Done(); context.Cause(left) == brisk.ErrPeerLeft {
				close(s.cancelled)
			}
		})
	case "/cancelled":
		select {
		case <-s.cancelled:
			ctx.SetBodyString("the handler saw it")
		case <-ctx.Context().Done():
		}
	default:
		return false
	}
	return true
}

// run returns what a program prints, and fails the test if the program does.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if err != nil && err != exec.ErrWaitDelay {
		t.Fatalf("%s: %v\n%s", program, err, out[max(0, len(out)-4000):])
	}
	return string(out)
}

func expectText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got[max(0, len(got)-4000):])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
