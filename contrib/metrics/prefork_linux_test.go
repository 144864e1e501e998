package metrics

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/prefork"
	"github.com/brisk/brisk/router"
)

const serverVariable = "METRICS_TEST_ADDR"

func TestMain(m *testing.M) {
	addr := os.Getenv(serverVariable)
	if addr == "" {
		m.Run()
		return
	}
	c, r := must(New(Config{})), router.New()
	r.Use(c.Wrap)
	r.Handle("GET /pid", func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, os.Getpid()) })
	r.Handle("GET /metrics", Handler(registryOf(c)))
	p := prefork.New(&brisk.Server{Handler: r.Serve})
	p.Workers, p.Reuseport = 2, true
	if err := p.ListenAndServe(addr); err != nil {
		log.Fatal(err)
	}
}

// ask reads to the connection's end, by when the request has been counted.
func ask(addr, path string) (string, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	fmt.Fprintf(conn, "GET %s HTTP/1.0\r\nHost: test\r\n\r\n", path)
	all, _ := io.ReadAll(conn)
	resp, err := http.ReadResponse(bufio.NewReader(strings.NewReader(string(all))), nil)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestAnyWorkerReportsTheSumOfAll(t *testing.T) {
	ln := must(net.Listen("tcp4", "127.0.0.1:0"))
	addr := ln.Addr().String()
	ln.Close()
	master := exec.Command(must(os.Executable()))
	master.Env, master.Stderr = append(os.Environ(), serverVariable+"="+addr), t.Output()
	if err := master.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = master.Process.Signal(syscall.SIGTERM)
		_ = master.Wait()
	}()

	answered, workers := 0, map[int]bool{}
	for limit := time.Now().Add(time.Minute); len(workers) < 2 || answered < 20; time.Sleep(time.Millisecond) {
		if pid, err := ask(addr, "/pid"); err == nil {
			answered, workers[must(strconv.Atoi(pid))] = answered+1, true
		}
		if time.Now().After(limit) {
			t.Fatalf("only the workers %v answered", workers)
		}
	}
	_, _ = ask(addr, "/a b")
	for range 4 {
		expectLines(t, must(ask(addr, "/metrics")),
			fmt.Sprintf(`count{code="200",method="GET",route="GET /pid"} %d`, answered), `rejected_total{reason="malformed"} 1`)
	}
}
