// Package redistest runs a redis-server for a test. It imports testwait and github.com/redis/go-redis/v9.
package redistest

import (
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brisk/brisk/internal/dev/testwait"
)

// Patience bounds a test's waits.
const Patience = 30 * time.Second

// A Server is a redis-server of the test's own, on loopback. It keeps its data over a restart.
type Server struct {
	t    *testing.T
	port string
	dir  string
	cmd  *exec.Cmd
}

// New starts a server, which is killed when the test ends.
func New(t *testing.T) *Server {
	ln := Listen(t)
	r := &Server{t: t, port: strconv.Itoa(ln.Addr().(*net.TCPAddr).Port), dir: t.TempDir()}
	ln.Close()
	t.Cleanup(r.Kill)
	r.Start()
	return r
}

// Listen returns a listener on a free loopback port.
func Listen(t *testing.T) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return ln
}

// Start undoes Kill, and returns when the server answers.
func (r *Server) Start() {
	cmd := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", r.port, "--dir", r.dir, "--save", "", "--appendonly", "yes")
	if err := cmd.Start(); err != nil {
		r.t.Fatalf("these tests need redis-server: %v", err)
	}
	r.cmd = cmd
	client := r.Client()
	testwait.Until(r.t, "Redis answers", func() bool { return client.Exists(r.t.Context(), "any").Err() == nil })
}

// Kill ends the server at once.
func (r *Server) Kill() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait() // reports the kill
		r.cmd = nil
	}
}

// Client returns a new client, which never tries again.
func (r *Server) Client() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + r.port, ReadTimeout: Patience, MaxRetries: -1, DialerRetries: 1})
	r.t.Cleanup(func() { client.Close() })
	return client
}
