package shared

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var names atomic.Int64

// newName keeps runs of a test apart, since what is opened lasts as long as the process.
func newName() string { return fmt.Sprint("test ", names.Add(1)) }

func newCache(t testing.TB, config CacheConfig) *Cache {
	t.Helper()
	c, err := OpenCache(newName(), config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func set(t testing.TB, c *Cache, key, value string, ttl time.Duration) {
	t.Helper()
	if err := c.Set(key, []byte(value), ttl); err != nil {
		t.Fatal(err)
	}
}

func has(c *Cache, key string) bool {
	_, ok := c.Get(nil, key)
	return ok
}

// compareWithMap plays three bytes at a time as one operation.
func compareWithMap(t *testing.T, c *Cache, script []byte) {
	const keys = bucketEntries
	model := map[string]string{}
	for i := range keys {
		c.Delete(strings.Repeat("k", i))
	}
	for ; len(script) >= 3; script = script[3:] {
		key, argument := strings.Repeat("k", int(script[1])%keys), int(script[2])
		switch script[0] % 4 {
		case 0:
			model[key] = strings.Repeat(string(rune('0'+argument%12)), argument%17)
			set(t, c, key, model[key], 0)
		case 1:
			delete(model, key)
			c.Delete(key)
		case 2:
			old, exists := model[key]
			want, err := strconv.ParseInt(old, 10, 64)
			if n, _, got := c.Increment(key, int64(argument-99), 0); exists && err != nil {
				if got != ErrNotInteger {
					t.Fatalf("incrementing %q gave %d, %v", old, n, got)
				}
			} else {
				model[key] = fmt.Sprint(want + int64(argument-99))
			}
		}
		want, exists := model[key]
		if got, ok := c.Get([]byte("> "), key); string(got) != "> "+want || ok != exists {
			t.Fatalf("%q has %q, %v, want %q, %v", key, got, ok, want, exists)
		}
	}
}

func TestACacheWithRoomBehavesAsAMap(t *testing.T) {
	script := make([]byte, 60000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(script)
	for _, entries := range []int{1, 1000} {
		compareWithMap(t, newCache(t, CacheConfig{MaxEntries: entries, MaxEntrySize: 50}), script)
	}
}

func FuzzCache(f *testing.F) {
	c := newCache(f, CacheConfig{MaxEntries: 1, MaxEntrySize: 50})
	f.Add([]byte{0, 1, 2, 2, 1, 7, 1, 1, 0})
	f.Fuzz(func(t *testing.T, script []byte) { compareWithMap(t, c, script) })
}

func TestEntriesExpire(t *testing.T) {
	c := newCache(t, CacheConfig{})
	synctest.Test(t, func(t *testing.T) {
		set(t, c, "brief", "x", time.Minute)
		set(t, c, "long", "x", math.MaxInt64)
		set(t, c, "lasting", "x", 0)
		if time.Sleep(time.Minute - 1); !has(c, "brief") {
			t.Error("it expired early")
		}
		if time.Sleep(time.Nanosecond); has(c, "brief") || !has(c, "long") || !has(c, "lasting") {
			t.Error("the wrong entries expired")
		}
	})
}

func TestIncrementKeepsTheFirstExpiry(t *testing.T) {
	c := newCache(t, CacheConfig{})
	synctest.Test(t, func(t *testing.T) {
		for _, want := range []string{"2 1m0s <nil>", "4 35s <nil>", "6 10s <nil>", "2 1m0s <nil>"} {
			if got := fmt.Sprintln(c.Increment("key", 2, time.Minute)); got != want+"\n" {
				t.Errorf("got %s, want %s", got, want)
			}
			time.Sleep(25 * time.Second)
		}
	})
}

func TestARefusedWriteChangesNothing(t *testing.T) {
	c := newCache(t, CacheConfig{MaxEntrySize: 30})
	const largest = "9223372036854775807"
	set(t, c, "key", largest, 0)
	set(t, c, "low", "-"+largest, 0)
	set(t, c, "fit", strings.Repeat("x", 27), 0)
	_, _, overflow := c.Increment("key", 1, 0)
	_, _, underflow := c.Increment("low", -2, 0)
	_, _, longKey := c.Increment("eleven byte", 1, 0)
	for i, got := range [][2]error{
		{c.Set("key", make([]byte, 28), 0), ErrTooLarge}, {c.Set("key", nil, -1), errNegativeTTL},
		{overflow, ErrNotInteger}, {underflow, ErrNotInteger}, {longKey, ErrTooLarge},
	} {
		if got[0] != got[1] {
			t.Errorf("%d: got %v, want %v", i, got[0], got[1])
		}
	}
	if value, _ := c.Get(nil, "key"); string(value) != largest {
		t.Errorf("the value is %q", value)
	}
}

func TestAFullCacheEvictsTheExpiredAndThenTheOldest(t *testing.T) {
	c := newCache(t, CacheConfig{MaxEntries: bucketEntries})
	synctest.Test(t, func(t *testing.T) {
		for i := range bucketEntries {
			set(t, c, strconv.Itoa(i), "", map[int]time.Duration{9: time.Second}[i])
		}
		set(t, c, "0", "written again", 0)
		time.Sleep(time.Second)
		if set(t, c, "new", "", 0); !has(c, "1") {
			t.Error("a live entry went before an expired one")
		}
		if set(t, c, "newer", "", 0); has(c, "1") || !has(c, "0") || !has(c, "2") {
			t.Error("the oldest entry is not the one that went")
		}
	})
}

func TestTheCacheIsBoundedAndKeepsAQuarterOfItsSize(t *testing.T) {
	const size = 100 * bucketEntries
	for written, want := range map[int]int{size / 4: size / 4, 10 * size: size} {
		c, kept := newCache(t, CacheConfig{MaxEntries: size, MaxEntrySize: 8}), 0
		for i := range written {
			set(t, c, strconv.Itoa(i), "", 0)
		}
		for i := range written {
			if has(c, strconv.Itoa(i)) {
				kept++
			}
		}
		if kept != want {
			t.Errorf("of %d entries it kept %d, want %d", written, kept, want)
		}
	}
}

func TestConcurrentUseLosesNoIncrementAndTearsNoValue(t *testing.T) {
	const goroutines, rounds = 16, 2000
	c := newCache(t, CacheConfig{MaxEntries: bucketEntries})
	var all sync.WaitGroup
	for g := range goroutines {
		all.Go(func() {
			for i := range rounds {
				key, fill := strconv.Itoa(i%5), byte(g*i)
				_, _, _ = c.Increment("count", 1, 0)
				_ = c.Set(key, bytes.Repeat([]byte{fill}, 1+3*int(fill)), 0)
				if got, ok := c.Get(nil, key); !ok || !bytes.Equal(got, bytes.Repeat(got[:1], 1+3*int(got[0]))) {
					t.Errorf("read %v, %v", got, ok)
					return
				}
			}
		})
	}
	all.Wait()
	if n, _, err := c.Increment("count", 0, 0); n != goroutines*rounds {
		t.Errorf("counted %d, %v", n, err)
	}
}

func TestOpeningChecksNameAndConfig(t *testing.T) {
	name := newName()
	first, _ := OpenCache(name, CacheConfig{})
	set(t, first, "key", "", 0)
	if again, err := OpenCache(name, CacheConfig{MaxEntrySize: 1024}); err != nil || !has(again, "key") {
		t.Errorf("opening it again gave another cache, or %v", err)
	}
	for _, c := range []struct {
		name   string
		config CacheConfig
	}{
		{name, CacheConfig{MaxEntries: 5}}, {"", CacheConfig{}}, {"\xff", CacheConfig{}}, {strings.Repeat("n", 225), CacheConfig{}},
		{"a", CacheConfig{MaxEntries: -1}}, {"a", CacheConfig{MaxEntries: math.MaxInt}}, {"a", CacheConfig{MaxEntrySize: math.MaxInt}},
	} {
		if _, err := OpenCache(c.name, c.config); err == nil {
			t.Errorf("%q with %+v was accepted", c.name, c.config)
		}
	}
}

func BenchmarkGet100Bytes(b *testing.B) {
	c, buffer := newCache(b, CacheConfig{}), make([]byte, 100)
	set(b, c, "session:0123456789abcdef", string(buffer), time.Hour)
	for b.Loop() {
		c.Get(buffer[:0], "session:0123456789abcdef")
	}
}

func BenchmarkIncrement(b *testing.B) {
	c := newCache(b, CacheConfig{})
	for b.Loop() {
		_, _, _ = c.Increment("limit:192.0.2.1", 1, time.Hour)
	}
}

func TestAnEmptyValueIsNotNil(t *testing.T) {
	c := newCache(t, CacheConfig{})
	set(t, c, "key", "", 0)
	if value, ok := c.Get(nil, "key"); value == nil || !ok {
		t.Errorf("got %#v, %v", value, ok)
	}
}
