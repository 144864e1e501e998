package cache

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
)

// slowly takes a second to send the given lines.
func slowly(lines ...string) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		time.Sleep(time.Second)
		sending(lines...)(ctx)
	}
}

// together makes n calls at once, and returns how long they took.
func together(n int, call func(i int)) time.Duration {
	began := time.Now()
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { call(i) })
	}
	calls.Wait()
	return time.Since(began)
}

func TestAThousandConcurrentMissesMakeOneCall(t *testing.T) {
	for name, length := range map[string]int{"buffered": 0, "streamed": 1, "streamed without a length": -1} {
		inBubble(t, name, func(t *testing.T) {
			s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
				if slowly(fresh)(ctx); length != 0 {
					ctx.SetBodyStream(strings.NewReader(string(ctx.Response.Body())), length)
				}
			})
			equal(t, "time", together(1000, func(int) { s.get("/").is(200, "1") }), time.Second)
			time.Sleep(time.Minute)
			together(1000, func(int) { s.get("/").is(200, "2") })
			equal(t, "calls", s.calls.Load(), 2)
		})
	}
}

func TestConcurrentMissesMakeOneCallForEachVariant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			slowly(fresh, "Vary: X-A")(ctx)
			ctx.SetBody(ctx.Request.Header.Peek("X-A"))
		})
		took := together(100, func(i int) { s.get("/", "X-A: "+strconv.Itoa(i%10)).is(200, strconv.Itoa(i%10)) })
		equal(t, "time", took, 2*time.Second)
		equal(t, "calls", s.calls.Load(), 10)
	})
}

func TestRequestsForWhatCannotBeSharedWaitOnceAndNotInTurn(t *testing.T) {
	for _, header := range []string{"Cache-Control: private", fresh + "|Set-Cookie: a=b", `Cache-Control: no-cache|ETag: "a"`} {
		inBubble(t, header, func(t *testing.T) {
			s := newSite(t, Config{}, slowly(strings.Split(header, "|")...))
			equal(t, "time at first", together(50, func(int) { s.get("/") }), 2*time.Second)
			equal(t, "time later", together(50, func(int) { s.get("/") }), time.Second)
			equal(t, "calls", s.calls.Load(), 100)
		})
	}
}

// A feed is a handler whose first response is a stream that the test writes.
type feed struct {
	*io.PipeWriter
	handler brisk.RequestHandler
}

func newFeed(length int) feed {
	r, w := io.Pipe()
	return feed{w, func(ctx *brisk.RequestCtx) {
		if sending(fresh)(ctx); string(ctx.Response.Body()) == "1" {
			ctx.SetBodyStream(r, length)
		}
	}}
}

func (f feed) send(text string) { go io.WriteString(f, text) }

func (r reply) reads(want string) reply {
	r.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r.BodyStream(), got); err != nil || string(got) != want {
		r.t.Errorf("read %.80q and %v, want %.80q", got, err, want)
	}
	return r
}

func TestFollowersReadAlongWhateverTheLeaderDoes(t *testing.T) {
	for _, leaves := range []bool{false, true} {
		inBubble(t, strconv.FormatBool(leaves), func(t *testing.T) {
			origin := newFeed(4)
			s := newSite(t, Config{}, origin.handler)
			origin.send("ab")
			leader := s.get("/").reads("a")
			follower := s.get("/").was(collapsed).reads("ab")
			if leaves {
				go leader.CloseBodyStream()
				synctest.Wait()
			}
			io.WriteString(origin, "cd")
			origin.Close()
			follower.is(200, "cd")
			s.get("/").is(200, "abcd").was(hit)
			if !leaves {
				equal(t, "bytes in flight for the slow leader", s.inFlight.Load(), 4)
				leader.is(200, "bcd")
			}
			synctest.Wait()
		})
	}
}

func TestADownloadThatNobodyWantsIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		origin := newFeed(4)
		s := newSite(t, Config{}, origin.handler)
		origin.send("ab")
		leader, follower := s.get("/").reads("a"), s.get("/")
		go leader.CloseBodyStream()
		synctest.Wait()
		must(t, follower.CloseBodyStream())
		synctest.Wait()
		if _, err := io.WriteString(origin, "cd"); err == nil {
			t.Error("the source is still open")
		}
		s.get("/").is(200, "2")
	})
}

func TestTheHandlerIsCancelledOnlyWhenNobodyWaits(t *testing.T) {
	for followers, want := range []string{"2", "1"} {
		inBubble(t, want, func(t *testing.T) {
			s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
				select {
				case <-ctx.Context().Done():
				case <-time.After(time.Second):
				}
				sending(fresh)(ctx)
			})
			leader := newCtx("GET", "/")
			client, leave := context.WithCancel(t.Context())
			leader.SetContext(client)
			go s.serve(leader)
			synctest.Wait()
			for range followers {
				go func() { s.get("/").is(200, "1") }()
			}
			synctest.Wait()
			leave()
			time.Sleep(2 * time.Second)
			s.get("/").is(200, want)
		})
	}
}

func TestAResponseThatIsCutShortIsNeverStored(t *testing.T) {
	broken := func() io.Reader {
		return io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(errors.New("reset")))
	}
	for name, c := range map[string]struct {
		source io.Reader
		length int
	}{
		"short": {strings.NewReader("ab"), 4}, "long": {strings.NewReader("abcde"), 4},
		"broken": {broken(), 4}, "broken without a length": {broken(), -1}, "panicking": {io.TeeReader(strings.NewReader("ab"), nil), -1},
	} {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			if sending(fresh)(ctx); string(ctx.Response.Body()) == "1" {
				ctx.SetBodyStream(c.source, c.length)
			}
		})
		if s.get("/").BodyWriteTo(io.Discard) == nil {
			t.Errorf("%s: the client saw no error", name)
		}
		s.get("/").is(200, "2")
	}
}

func TestAFollowerLeadsAfterAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			if slowly(fresh)(ctx); string(ctx.Response.Body()) == "1" {
				panic("bug")
			}
		})
		go func() {
			defer func() { equal[any](t, "panic", recover(), "bug") }()
			s.get("/")
		}()
		synctest.Wait()
		together(20, func(int) { s.get("/").is(200, "2") })
	})
}

func TestAStreamOverTheLimitPassesWholeAndFreesItsFollowers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		origin := newFeed(-1)
		s := newSite(t, Config{MaxObjectBytes: 1000}, origin.handler)
		origin.send("a")
		leader := s.get("/").reads("a")
		rest := strings.Repeat("0123456789", 20_000)
		go func() {
			time.Sleep(time.Second)
			io.WriteString(origin, rest)
			origin.Close()
		}()
		equal(t, "the follower's wait", together(1, func(int) { s.get("/").is(200, "2") }), time.Second)
		leader.is(200, rest)
	})
}

func TestNobodyWaitsLongerThanMaxWaitForAnEndlessResponse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		origin := newFeed(-1)
		s := newSite(t, Config{MaxWait: 3 * time.Second}, origin.handler)
		origin.send("a")
		leader := s.get("/").reads("a")
		equal(t, "the wait", together(10, func(int) { s.get("/") }), 3*time.Second)
		time.Sleep(time.Minute)
		equal(t, "the wait of later requests", together(10, func(int) { s.get("/") }), 0)
		_ = leader.CloseBodyStream()
	})
}

func TestBodiesInFlightAreBounded(t *testing.T) {
	const size = 64 << 10
	text := strings.Repeat("x", size)
	s := newSite(t, Config{MaxBytes: 2 * size, MaxObjectBytes: size}, func(ctx *brisk.RequestCtx) {
		sending(fresh)(ctx)
		ctx.SetBodyStream(strings.NewReader(text), size)
	})
	a, b := s.get("/a").was(missedStored), s.get("/b").was(missedStored)
	s.get("/c").was(missed).is(200, text)
	a.is(200, text)
	b.is(200, text)
	s.get("/c").was(missedStored).is(200, text)
}

func TestABodyThatIsBeingSentCountsOnceUntilItsResponsesEnd(t *testing.T) {
	const size = 128 << 10 // more than the server copies
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, Config{}, func(ctx *brisk.RequestCtx) {
			sending(fresh)(ctx)
			ctx.SetBody(make([]byte, size))
		})
		s.get("/")
		defer synctest.Wait()
		for range 2 {
			client, server := net.Pipe()
			defer client.Close()
			go brisk.ServeConn(server, s.handler)
			io.WriteString(client, "GET / HTTP/1.1\r\nHost: example.test\r\n\r\n")
		}
		synctest.Wait()
		s.PurgeAll()
		equal(t, "bytes in flight", s.inFlight.Load(), size)
	})
}
