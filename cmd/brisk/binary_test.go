package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

const patience = time.Minute

// binary is the command, as a user would build it.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "brisk")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "brisk.exe")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// An output is what a process has written so far.
type output struct {
	mu      sync.Mutex
	text    bytes.Buffer
	changed chan struct{}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.changed <- struct{}{}:
	default:
	}
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// await returns the first match of pattern.
func (o *output) await(t *testing.T, pattern string) string {
	t.Helper()
	for re, timeout := regexp.MustCompile(pattern), time.After(patience); ; {
		if match := re.FindString(o.String()); match != "" {
			return match
		}
		select {
		case <-o.changed:
		case <-timeout:
			t.Fatalf("no %q in %q", pattern, o)
		}
	}
}

type process struct {
	*exec.Cmd
	out, err *output
	url      string // of a server, with no final slash
}

func start(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	return startWithOutput(t, nil, dir, args...)
}

// startWithOutput gives the process stdout, if that is not nil.
func startWithOutput(t *testing.T, stdout *os.File, dir string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{Cmd: exec.CommandContext(ctx, binary, args...)}
	p.out, p.err = &output{changed: make(chan struct{}, 1)}, &output{changed: make(chan struct{}, 1)}
	p.Dir, p.Stdout, p.Stderr = dir, p.out, p.err
	if stdout != nil {
		p.Stdout = stdout
	}
	must(t, p.Start())
	t.Cleanup(func() { cancel(); _ = p.Wait() })
	return p
}

func startServer(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	return start(t, dir, append(args, "-addr", "127.0.0.1:0")...).awaitBanner(t)
}

func (p *process) awaitBanner(t *testing.T) *process {
	t.Helper()
	p.err.await(t, "Ctrl-C")
	p.url = strings.TrimSpace(p.err.await(t, `    https?://[^/]+`))
	return p
}

func (p *process) interrupt(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signal to send")
	}
	must(t, p.Process.Signal(os.Interrupt))
}

func (p *process) exits(t *testing.T, code int) *process {
	t.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v, want exit code %d\n%s%s", p.Args[1:], p.ProcessState, code, p.out, p.err)
	}
	return p
}

// folder makes a folder of names and contents, given in turn.
func folder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(files[i+1]), 0o644)))
	}
	return dir
}

func certificate(t *testing.T, host string) (cert, key string) {
	c, k, err := brisk.GenerateTestCertificate(host)
	must(t, err)
	return string(c), string(k)
}

// plainClient has a transport of its own, since closing any httptest.Server disturbs the default one.
var plainClient = &http.Client{Transport: new(http.Transport)}

type answer struct {
	*http.Response
	body string
}

// ask takes header names and values in turn.
func ask(t *testing.T, client *http.Client, method, url string, header ...string) answer {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := client.Do(req)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return answer{resp, string(body)}
}

func get(t *testing.T, url string, header ...string) answer {
	t.Helper()
	return ask(t, plainClient, "GET", url, header...)
}

func (a answer) is(t *testing.T, status int, part string) {
	t.Helper()
	if a.StatusCode != status || !strings.Contains(a.body, part) {
		t.Errorf("%s: got %d %.200q, want %d with %q", a.Request.URL, a.StatusCode, a.body, status, part)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("no %q in:\n%v", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
