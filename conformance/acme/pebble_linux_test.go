package acme

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/conformance/isolate"
)

const (
	// programsVariable names the folder with pebble and brisk. It is set only inside the namespace.
	programsVariable = "BRISK_ACME_PROGRAMS"
	// lifetime is that of each certificate, so a renewal is due after two thirds of it.
	lifetime = 18 * time.Second
	// patience bounds every wait. Only a test that fails takes that long.
	patience = time.Minute
)

func TestMain(m *testing.M) {
	isolate.Main()
	if os.Getenv(programsVariable) != "" {
		os.Exit(m.Run())
	}
	if err := runIsolated(); err != nil {
		log.Fatal(err)
	}
}

func runIsolated() error {
	programs, err := os.MkdirTemp("", "acme")
	if err != nil {
		return err
	}
	defer os.RemoveAll(programs)
	for dir, program := range map[string]string{".": "github.com/letsencrypt/pebble/v2/cmd/pebble", "../..": "./cmd/brisk"} {
		if out, err := exec.Command("go", "build", "-C", dir, "-o", programs, program).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot build %s: %w\n%s", program, err, out)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := isolate.Command(append([]string{self, "-test.parallel=8"}, os.Args[1:]...)...) // the tests mostly wait
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), programsVariable+"="+programs), os.Stdout, os.Stderr
	return cmd.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// A world is a loopback address to which every name leads, with a Pebble of its own and a folder.
type world struct {
	t         *testing.T
	ip, dir   string
	pebble    *os.Process
	directory string         // Pebble's URL, which pebble.pem verifies
	roots     *x509.CertPool // of the certificates that it issues
}

var worlds atomic.Int32

func newWorld(t *testing.T) *world {
	w := &world{t: t, ip: fmt.Sprint("127.0.1.", worlds.Add(1)), dir: t.TempDir(), roots: x509.NewCertPool()}
	w.directory = "https://" + w.ip + ":14000/dir"
	cert, key, err := brisk.GenerateTestCertificate(w.ip)
	if err != nil {
		t.Fatal(err)
	}
	w.write("public/index.html", "secure")
	w.write("pebble.pem", string(cert))
	w.write("pebble.key", string(key))
	w.write("pebble.json", fmt.Sprintf(`{"pebble": {"listenAddress": "%s:14000", "managementListenAddress": "%[1]s:15000",
		"certificate": "pebble.pem", "privateKey": "pebble.key", "httpPort": 80, "tlsPort": 443, "keyAlgorithm": "ecdsa",
		"profiles": {"default": {"validityPeriod": %.0f}}}}`, w.ip, lifetime.Seconds()))
	resolver := must(net.Listen("tcp4", w.ip+":0"))
	t.Cleanup(func() { resolver.Close() })
	go resolve(resolver)
	w.pebble = w.start("pebble", "-strict", "-config", "pebble.json", "-dnsserver", resolver.Addr().String())

	own := x509.NewCertPool()
	own.AppendCertsFromPEM(cert)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: own}, DisableKeepAlives: true}}
	until(t, "Pebble", func() bool {
		root, err := fetch(client, "https://"+w.ip+":15000/roots/0")
		_, directoryErr := fetch(client, w.directory)
		return err == nil && directoryErr == nil && w.roots.AppendCertsFromPEM([]byte(root.body))
	})
	return w
}

// resolve answers each DNS query for an IPv4 address, over TCP, with that of ln.
func resolve(ln net.Listener) {
	for conn, err := ln.Accept(); err == nil; conn, err = ln.Accept() {
		var m dnsmessage.Message
		var size [2]byte
		_, _ = io.ReadFull(conn, size[:]) // a failure leaves no query
		query, _ := io.ReadAll(io.LimitReader(conn, int64(size[0])<<8|int64(size[1])))
		if m.Unpack(query) == nil && len(m.Questions) == 1 {
			if m.Response = true; m.Questions[0].Type == dnsmessage.TypeA {
				m.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET},
					Body:   &dnsmessage.AResource{A: [4]byte(ln.Addr().(*net.TCPAddr).IP.To4())},
				}}
			}
			answer := must(m.Pack())
			conn.Write(append([]byte{byte(len(answer) >> 8), byte(len(answer))}, answer...))
		}
		conn.Close()
	}
}

func (w *world) write(name, text string) {
	name = filepath.Join(w.dir, name)
	_ = os.MkdirAll(filepath.Dir(name), 0o700) // WriteFile reports it
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

// start runs pebble or brisk until the test ends, and shows its output if that fails.
func (w *world) start(program string, args ...string) *os.Process {
	output := must(os.OpenFile(filepath.Join(w.dir, program+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	defer output.Close()
	cmd := exec.Command(filepath.Join(os.Getenv(programsVariable), program), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, output, output
	// Pebble validates each order anew, and adds no random delay or refusal. Nothing is inherited that would turn validation off.
	cmd.Env = []string{"PEBBLE_AUTHZREUSE=0", "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // a test may have ended it
		_ = cmd.Wait()
		if w.t.Failed() {
			w.t.Logf("%s wrote:\n%s", program, w.output(program))
		}
	})
	return cmd.Process
}

func (w *world) output(program string) string {
	return string(must(os.ReadFile(filepath.Join(w.dir, program+".log"))))
}

// expectOrders checks how many orders Pebble has taken and validated, all for one account.
func (w *world) expectOrders(n int) {
	w.t.Helper()
	for part, want := range map[string]int{"Added order": n, "set VALID by completed challenge": n, "accounts in memory": 1} {
		if got := strings.Count(w.output("pebble"), part); got != want {
			w.t.Fatalf("Pebble says %q %d times, want %d", part, got, want)
		}
	}
}

type answer struct {
	*http.Response
	body string
}

func fetch(client *http.Client, url string) (answer, error) {
	resp, err := client.Get(url)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp, string(body)}, err
}
