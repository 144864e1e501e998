package shared

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"testing"
	"unsafe"

	"github.com/brisk/brisk"
)

// If this fails, the memory has a new layout: raise layoutVersion, and then correct the text.
func TestTheLayoutIsThatOfItsVersion(t *testing.T) {
	var b bucketHeader
	var c counterSlot
	got := fmt.Sprintln("version", layoutVersion,
		"bucket", unsafe.Sizeof(b), unsafe.Offsetof(b.tags), unsafe.Offsetof(b.expires), unsafe.Offsetof(b.written), unsafe.Offsetof(b.claims),
		"cells", bucketCells, bucketEntries, cellHeader, "cache", unsafe.Sizeof(cacheHeader{}),
		"counter", unsafe.Sizeof(c), unsafe.Offsetof(c.digest), maxCounters)
	if got != "version 1 bucket 768 8 72 328 456 cells 32 28 8 cache 64 counter 128 8 16384\n" {
		t.Error(got)
	}
}

// The values are CPython's, whose hash of bytes is SipHash-1-3 with a key of zeros under PYTHONHASHSEED=0.
func TestSipHashAgreesWithAnotherImplementation(t *testing.T) {
	for text, want := range map[string]int64{"a": 4644417185603328019, "8 bytes.": 3999974811741699076, "seventeen bytes..": 7691226942259854311} {
		if got := int64(sipHash([2]uint64{}, []byte(text))); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func TestCountersGoByName(t *testing.T) {
	name := newName()
	first, _ := OpenCounter(name)
	again, _ := OpenCounter(name)
	other, _ := OpenCounter(newName())
	if first.Store(5); again.Add(-7) != -2 || first.Load() != -2 || other.Load() != 0 {
		t.Errorf("the values are %d, %d and %d", first.Load(), again.Load(), other.Load())
	}
}

func TestAFullCounterTableRefusesOnlyNewNames(t *testing.T) {
	table := new(counterTable)
	for i := range maxCounters {
		if c, err := table.find(strconv.Itoa(i)); err != nil || c.Add(1) != 1 {
			t.Fatalf("counter %d is taken, or %v", i, err)
		}
	}
	if _, err := table.find("one more"); err == nil {
		t.Error("there was room for one more")
	}
	if c, err := table.find("7"); err != nil || c.Load() != 1 {
		t.Errorf("an old counter is lost, or %v", err)
	}
}

func TestAWorkerWithoutALinkGetsAnErrorAndNotPrivateMemory(t *testing.T) {
	t.Setenv("FASTHTTP_PREFORK_CHILD", "1")
	_, cacheErr := OpenCache(newName(), CacheConfig{})
	if _, statsErr := Stats(); cacheErr != errNoLink || statsErr != errNoLink {
		t.Errorf("got %v and %v", cacheErr, statsErr)
	}
}

func TestStatsCoverTheServersOfASingleProcess(t *testing.T) {
	for range 2 {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := &brisk.Server{Handler: func(*brisk.RequestCtx) {}}
		go server.Serve(ln)
		defer server.Shutdown()
		response, err := http.Get("http://" + ln.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if stats, err := Stats(); stats.AcceptedConns != 2 || stats.EngineConns+stats.PortableConns != 2 {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func BenchmarkCounter(b *testing.B) {
	c, _ := OpenCounter(newName())
	for b.Loop() {
		c.Add(1)
	}
}
