//go:build unix

package shm

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("SHM_TEST_HOLDER") == "" {
		os.Exit(m.Run())
	}
	if region, err := Map(os.NewFile(3, ""), 1); err == nil {
		region.Bytes[0] = 7
		fmt.Println(region.Ticket)
		io.Copy(io.Discard, os.Stdin)
		region.Alive(0) // keeps the file from the collector
	}
}

func TestATicketLivesAsLongAsItsProcess(t *testing.T) {
	var r Registry
	spec := Spec{Name: "test", Size: 1}
	region, err := r.Map(spec)
	if err != nil {
		t.Fatal(err)
	}
	file, _, _ := r.File(spec, 1)
	holder := exec.Command(os.Args[0])
	holder.Env, holder.ExtraFiles = append(os.Environ(), "SHM_TEST_HOLDER=1"), []*os.File{file}
	input, _ := holder.StdinPipe()
	defer input.Close()
	output, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	var ticket uint64
	_, err = fmt.Fscan(bufio.NewReader(output), &ticket)
	if err != nil || ticket == region.Ticket || !region.Alive(ticket) || region.Bytes[0] != 7 {
		t.Errorf("ticket %d, alive %v, byte %d, %v", ticket, region.Alive(ticket), region.Bytes[0], err)
	}
	_, _ = holder.Process.Kill(), holder.Wait()
	if region.Alive(ticket) || !region.Alive(region.Ticket) {
		t.Error("the wrong ticket is alive")
	}
}

func TestALayoutLastsAsLongAsItsGeneration(t *testing.T) {
	var r Registry
	file := func(layout string, generation int, wantOther string) *os.File {
		t.Helper()
		f, other, err := r.File(Spec{"name", layout, 1}, generation)
		if err != nil || other != wantOther {
			t.Fatalf("%s for generation %d: beside %q, %v", layout, generation, other, err)
		}
		return f
	}
	old := file("old", 1, "")
	failed := file("new", 2, "old")
	if r.Settle(1); file("old", 1, "") != old {
		t.Error("a failed reload lost the old memory")
	}
	if file("new", 3, "old") == failed {
		t.Error("a failed reload's memory was kept")
	}
	if r.Settle(3); file("old", 4, "new") == old {
		t.Error("going back revived stale memory")
	}
}
