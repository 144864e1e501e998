package prefork

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is how long a test waits for what should come at once.
const patience = time.Minute

// A service is a running program, seen from outside.
type service struct {
	program
	t    *testing.T
	cmd  *exec.Cmd
	addr string
	tls  *tls.Config
	gone chan struct{} // closed when the master and every worker have exited

	mu    sync.Mutex
	lines []string
}

func eachMode(t *testing.T, test func(*testing.T, program)) {
	for name, reuseport := range map[string]bool{"inherited": false, "reuseport": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, program{Reuseport: reuseport})
		})
	}
}

// prepare links the test binary into a folder, where deploy can replace it.
func prepare(t *testing.T, p program) *service {
	p.Dir, p.Workers = t.TempDir(), cmp.Or(p.Workers, 2)
	s := &service{program: p, t: t, gone: make(chan struct{}), cmd: exec.Command(filepath.Join(p.Dir, "program"))}
	check(os.Symlink(must(os.Executable()), s.cmd.Path))
	s.cmd.Env = append(os.Environ(), programVariable+"="+string(must(json.Marshal(p))), "GORACE=atexit_sleep_ms=0")
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.Serve != "" && p.Serve != "net/http" {
		s.writeCertificate()
	}
	return s
}

func (s *service) writeCertificate() {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key := must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))
	s.write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.write("certificate", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	s.tls = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	s.tls.RootCAs.AddCert(donor.Certificate())
}

func (s *service) write(name, text string) {
	syscall.ForkLock.RLock() // a fork would hold the file open, and so make it "busy" for exec
	defer syscall.ForkLock.RUnlock()
	check(os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o700))
}

// deploy puts a script in the program's place.
func (s *service) deploy(script string) {
	s.write("next", "#!/bin/sh\n"+script+"\n")
	check(os.Rename(filepath.Join(s.Dir, "next"), s.cmd.Path))
}

func (s *service) deployRelease(name string) {
	s.deploy(fmt.Sprintf("RELEASE=%s exec '%s'", name, must(os.Executable())))
}

func start(t *testing.T, p program) *service {
	s := prepare(t, p)
	check(s.launch())
	return s
}

// launch returns when every worker has its listener.
func (s *service) launch() error {
	output, input, err := os.Pipe()
	check(err)
	s.cmd.Stdout, s.cmd.Stderr = input, input
	err = s.cmd.Start()
	input.Close()
	if err != nil {
		output.Close()
		return err
	}
	go func() {
		defer close(s.gone)
		defer output.Close()
		for lines := bufio.NewScanner(output); lines.Scan(); {
			s.mu.Lock()
			s.lines = append(s.lines, lines.Text())
			s.mu.Unlock()
		}
	}()
	s.t.Cleanup(func() {
		_ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) // the group is ours until its leader is reaped
		<-s.gone
		_ = s.cmd.Wait()
		if len(s.printed("DATA RACE")) > 0 || s.t.Failed() {
			s.t.Errorf("the program printed:\n%s", strings.Join(s.lines, "\n"))
		}
	})
	s.addr = s.await("listening ", s.Workers)[0]
	return nil
}

// printed returns what follows the fragment in each line that has it.
func (s *service) printed(fragment string) (rests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.lines {
		if _, rest, ok := strings.Cut(line, fragment); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}

func (s *service) until(what string, done func() bool) {
	s.t.Helper()
	for limit := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(limit) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *service) await(fragment string, lines int) []string {
	s.t.Helper()
	s.until(fmt.Sprintf("%d lines with %q", lines, fragment), func() bool { return len(s.printed(fragment)) >= lines })
	return s.printed(fragment)
}

func (s *service) awaitEnd() {
	s.t.Helper()
	select {
	case <-s.gone:
	case <-time.After(patience):
		s.t.Fatal("a process is left")
	}
}

func (s *service) signal(signal syscall.Signal) { check(s.cmd.Process.Signal(signal)) }

func (s *service) signalWorker(pid string, signal syscall.Signal) {
	check(syscall.Kill(must(strconv.Atoi(pid)), signal))
}

// kill returns when the worker's replacement has its listener.
func (s *service) kill(pid string) {
	s.t.Helper()
	listening := len(s.printed("listening "))
	s.signalWorker(pid, syscall.SIGKILL)
	s.await("recovered "+pid+" ", 1)
	s.await("listening ", listening+1)
}

// reload returns when the new workers have taken over.
func (s *service) reload() {
	s.t.Helper()
	reloads := len(s.printed("reloaded"))
	s.signal(syscall.SIGHUP)
	s.await("reloaded", reloads+1)
}

// A client is one connection. Unlike an http.Client it never hides a failure by trying again.
type client struct {
	net.Conn
	reader *bufio.Reader
	closed bool // by the last response
}

func (s *service) dial() (*client, error) {
	conn, err := net.DialTimeout("tcp", s.addr, patience)
	if err != nil {
		return nil, err
	}
	if s.tls != nil {
		conn = tls.Client(conn, s.tls)
	}
	return &client{Conn: conn, reader: bufio.NewReader(conn)}, nil
}

func (c *client) get(path string) (string, error) {
	c.SetDeadline(time.Now().Add(patience))
	fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: test\r\n\r\n", path)
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if c.closed = response.Close; response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %s", response.Status)
	}
	return string(body), err
}

// get makes one request on a connection of its own.
func (s *service) get(path string) string {
	s.t.Helper()
	c, err := s.dial()
	if err != nil {
		s.t.Errorf("%s: %v", path, err)
		return ""
	}
	defer c.Close()
	body, err := c.get(path)
	if err != nil {
		s.t.Errorf("%s: %v", path, err)
	}
	return body
}

func (s *service) expect(path, want string) {
	s.t.Helper()
	if got := s.get(path); got != want {
		s.t.Errorf("%s gave %q, want %q", path, got, want)
	}
}

// connectToAll returns a connection to each worker, by its pid.
func (s *service) connectToAll() map[string]*client {
	s.t.Helper()
	clients := map[string]*client{}
	s.until("an answer from every worker", func() bool {
		c := must(s.dial())
		if pid, err := c.get("/"); err != nil {
			s.t.Fatal(err)
		} else if clients[pid] == nil {
			clients[pid] = c
			s.t.Cleanup(func() { c.Close() })
		} else {
			c.Close()
		}
		return len(clients) == s.Workers
	})
	return clients
}

// holdRequests has n requests in their handlers. The function lets them finish, and checks the answers.
func (s *service) holdRequests(n int) (finish func()) {
	var requests sync.WaitGroup
	for range n {
		requests.Go(func() { s.get("/slow") })
	}
	s.await("handling", n)
	return func() {
		s.write("release", "")
		requests.Wait()
	}
}

// awaitRefusal waits until no process has the listener.
func (s *service) awaitRefusal() {
	s.t.Helper()
	s.until("the port to be free", func() bool {
		c, err := net.Dial("tcp", s.addr)
		if err == nil {
			c.Close()
		}
		return errors.Is(err, syscall.ECONNREFUSED)
	})
}
