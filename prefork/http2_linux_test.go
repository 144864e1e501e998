package prefork

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
)

func TestReloadMovesHTTP2ClientsOnAndFailsNoStream(t *testing.T) {
	t.Parallel()
	reloadUnderLoad(t, start(t, program{}), 2)
}

// reloadUnderLoad expects that no request of a client that speaks the given version of HTTP fails.
func reloadUnderLoad(t *testing.T, s *service, version int) {
	transport := &http.Transport{Protocols: new(http.Protocols), MaxIdleConnsPerHost: 8}
	transport.Protocols.SetHTTP1(version == 1)
	transport.Protocols.SetUnencryptedHTTP2(version == 2)
	defer transport.CloseIdleConnections()
	web := &http.Client{Transport: transport, Timeout: patience}
	workerOf := func(path string) string {
		response, err := web.Post("http://"+s.addr+path, "", nil) // which is sent again only if the server disowns it
		if err != nil {
			t.Errorf("%s: %v", path, err)
			return ""
		}
		defer response.Body.Close()
		pid, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK || response.ProtoMajor != version {
			t.Errorf("%s: got %s %s and %v", path, response.Proto, response.Status, err)
		}
		return string(pid)
	}

	old, held := workerOf("/"), make(chan string, 1)
	go func() { held <- workerOf("/slow") }()
	s.await("handling", 1)
	var load sync.WaitGroup
	var over atomic.Bool
	defer load.Wait()
	defer over.Store(true)
	for range 4 {
		load.Go(func() {
			for !over.Load() && workerOf("/") != "" {
			}
		})
	}

	const reloads = 3
	for range reloads {
		s.reload()
	}
	s.until("a new worker to answer", func() bool { return workerOf("/") != old })
	s.write("release", "")
	if got := <-held; got != old {
		t.Errorf("the open stream was answered by %q, want %q", got, old)
	}
	s.await("worker returned <nil>", reloads*s.Workers)
}
