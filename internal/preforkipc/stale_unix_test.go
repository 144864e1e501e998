//go:build unix

package preforkipc

import (
	"io"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/shm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStaleAnswerIsDiscardedWithItsFile(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close the file too
	connected := make(chan State, 100)
	w, err := Listen(WorkerConfig{
		Setup:     Setup{Heartbeat: time.Minute},
		OnMessage: func(state State) { connected <- state },
		Memory:    func(shm.Spec) (*os.File, error) { return nil, os.ErrNotExist },
	})
	must(t, err)
	defer w.Close()
	m, err := dial(w.Endpoint())
	must(t, err)
	<-connected

	// answerLate answers a call that has given up. What it returns waits until the worker has closed the file.
	answerLate := func(call int) (awaitClose func()) {
		kept, sent, err := os.Pipe()
		must(t, err)
		defer sent.Close()
		must(t, w.conn.Load().send(message{Call: call}, sent))
		return func() {
			defer kept.Close()
			must(t, kept.SetReadDeadline(time.Now().Add(answerWait)))
			_, err := io.ReadAll(kept)
			must(t, err)
		}
	}
	m.calls = 2
	awaitFirst, awaitSecond := answerLate(1), answerLate(2)
	awaitFirst() // the second has pushed it out
	if file, err := m.Memory(shm.Spec{}); file != nil || err == nil || err.Error() != os.ErrNotExist.Error() {
		t.Fatalf("the next call got %v and %v, and not its own answer", file, err)
	}
	awaitSecond()
}
