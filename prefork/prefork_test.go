package prefork

import (
	"net"
	"runtime"
	"strings"
	"testing"

	"github.com/brisk/brisk"
)

func TestOnlyTheValue1MakesAChild(t *testing.T) {
	for value, want := range map[string]bool{"1": true, "": false, "0": false, "true": false} {
		if t.Setenv("FASTHTTP_PREFORK_CHILD", value); IsChild() != want || Index() != -1 {
			t.Errorf("with %q: IsChild is %v, Index is %d", value, IsChild(), Index())
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, p := range map[string]*Prefork{
		"Network":       {Reuseport: true, Network: "unix"},
		"Workers":       {Reuseport: true, Workers: -1},
		"cannot listen": {Reuseport: true},
	} {
		if err := p.ListenAndServe("127.0.0.1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
	t.Setenv("FASTHTTP_PREFORK_CHILD", "1")
	if err := new(Prefork).ListenAndServe("127.0.0.1:0"); err == nil || !strings.Contains(err.Error(), "ServeFunc") {
		t.Errorf("without a ServeFunc: %v", err)
	}
}

// Frameworks test their workers like this, with no master at all.
func TestAWorkerWithoutAMasterBindsItsOwnListener(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	t.Setenv("FASTHTTP_PREFORK_CHILD", "1")
	p := New(new(brisk.Server))
	p.Reuseport = true
	p.ServeFunc = func(ln net.Listener) error {
		if _, ok := ln.(*net.TCPListener); !ok || runtime.GOMAXPROCS(0) != 1 {
			t.Errorf("a %T, with GOMAXPROCS %d", ln, runtime.GOMAXPROCS(0))
		}
		return errRefused
	}
	if err := p.ListenAndServe("127.0.0.1:0"); err != errRefused {
		t.Errorf("got %v", err)
	}
}
