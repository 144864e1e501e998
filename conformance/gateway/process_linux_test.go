package gateway

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
)

// patience bounds every wait. Only a test that fails takes that long.
const patience = 2 * time.Minute

// roleVariable makes the test binary a server: "echo", or a proxy for the backends that it lists.
const roleVariable = "BRISK_GATEWAY_ROLE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	go func() { // it ends with the test's process, whatever happens to that
		io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	ln, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		log.Fatal(err)
	}
	if role == "echo" {
		log.Fatal(http.Serve(ln, http.HandlerFunc(echo)))
	}
	p, err := proxy.New(proxy.Config{Backends: strings.Fields(role)})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal((&brisk.Server{Handler: p.Handle, StreamRequestBody: true, H2C: true}).Serve(ln))
}

// echo sends the body back, at once if it is large, and says which process it is.
func echo(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	w.Header().Set("Pid", fmt.Sprint(os.Getpid()))
	io.CopyBuffer(struct{ io.Writer }{w}, r.Body, make([]byte, 32<<10))
}

type process struct {
	*os.Process
	addr string
}

func start(t *testing.T, role string) process {
	ln := listen(t)
	defer ln.Close()
	file, err := ln.(*net.TCPListener).File()
	must(t, err)
	defer file.Close()
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), []*os.File{file}, t.Output()
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait() // a test may have killed it
	})
	return process{cmd.Process, ln.Addr().String()}
}

// peakMemory returns the most that the process has had resident, in bytes.
func (p process) peakMemory(t *testing.T) (size int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &size)
	must(t, err)
	return size << 10
}

func listen(t *testing.T) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return ln
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
