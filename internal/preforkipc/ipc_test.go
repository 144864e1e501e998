package preforkipc

import (
	"errors"
	"net"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/shm"
)

func TestOnlyTheSecretOpensAConnection(t *testing.T) {
	heard := make(chan State, 100)
	w, err := Listen(WorkerConfig{
		Setup:     Setup{Index: 3, Heartbeat: time.Minute},
		OnMessage: func(state State) { heard <- state },
		Memory:    func(shm.Spec) (*os.File, error) { return nil, errors.New("none left") },
	})
	if err != nil {
		t.Fatal(err)
	}
	_, path, _ := strings.Cut(w.Endpoint(), " ")
	stalling, err := net.Dial("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	defer stalling.Close()
	if _, err := dial("guess " + path); err == nil {
		t.Error("a wrong secret was accepted")
	}

	m, err := dial(w.Endpoint())
	if err != nil || m.Index != 3 {
		t.Fatalf("got %+v, %v", m, err)
	}
	if _, err := m.Memory(shm.Spec{}); err == nil || err.Error() != "none left" {
		t.Errorf("asking for memory gave %v", err)
	}
	for m.Report(Serving); <-heard != Serving; {
	}
	w.Drain(Limits{Idle: 5})
	if <-m.DrainRequested; m.DrainLimits.Idle != 5 {
		t.Errorf("the order is %+v", m.DrainLimits)
	}
	w.Close()
	<-m.Gone
	if _, err := m.Sum(); err != errMasterGone {
		t.Errorf("asking a dead master gave %v", err)
	}
}

func TestEveryGaugeIsAFieldOfStats(t *testing.T) {
	for _, name := range gauges {
		if _, ok := reflect.TypeFor[serve.Stats]().FieldByName(name); !ok {
			t.Errorf("there is no field %s", name)
		}
	}
}
