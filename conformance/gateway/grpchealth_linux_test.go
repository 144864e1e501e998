package gateway

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/brisk/brisk/proxy"
)

// A logLines gives each line to the test.
type logLines chan string

func (l logLines) Printf(format string, args ...any) { l <- fmt.Sprintf(format, args...) }

func (l logLines) expect(t *testing.T, text string) {
	t.Helper()
	select {
	case line := <-l:
		if !strings.Contains(line, text) {
			t.Fatalf("the log says %s, want %s", line, text)
		}
	case <-time.After(patience):
		t.Fatalf("the log never said %s", text)
	}
}

func TestGRPCHealthChecks(t *testing.T) {
	serve := func(ln net.Listener, checks *health.Server) {
		server := grpc.NewServer()
		if checks != nil {
			healthpb.RegisterHealthServer(server, checks)
		}
		go server.Serve(ln)
		t.Cleanup(server.Stop)
	}
	watch := func(backend, service string) logLines {
		log := make(logLines, 100)
		p, err := proxy.New(proxy.Config{
			Backends: []string{"h2c://" + backend}, Logger: log,
			GRPCHealth: true, GRPCHealthService: service, HealthInterval: 500 * time.Millisecond,
		})
		must(t, err)
		t.Cleanup(p.Close)
		return log
	}
	checks, tcp, bare := health.NewServer(), listen(t), listen(t)
	socket, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	must(t, err)
	serve(tcp, checks)
	serve(socket, checks)
	serve(bare, nil)

	for service, backend := range map[string]string{"": tcp.Addr().String(), strings.Repeat("long.", 40): "unix:" + socket.Addr().String()} {
		checks.SetServingStatus(service, healthpb.HealthCheckResponse_NOT_SERVING)
		log := watch(backend, service)
		log.expect(t, "answered NOT_SERVING")
		checks.SetServingStatus(service, healthpb.HealthCheckResponse_SERVING)
		log.expect(t, "is up")
		checks.SetServingStatus(service, healthpb.HealthCheckResponse_UNKNOWN) // an empty message
		log.expect(t, "answered UNKNOWN")
	}
	watch(tcp.Addr().String(), "other").expect(t, "does not know that service")
	watch(bare.Addr().String(), "").expect(t, "no grpc.health.v1 service")
}
