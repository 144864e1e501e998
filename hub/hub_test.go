package hub

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/live"
)

// A fake is a subscriber that notes its writes. Each message ends with a semicolon.
type fake struct {
	live.Member
	ending    live.Ending
	lastID    string
	stall     chan struct{} // if set, a write waits for it
	encodings *atomic.Int32

	mu     sync.Mutex
	writes []string
}

func newFake() *fake {
	f := &fake{encodings: new(atomic.Int32)}
	live.OutboxOf(f).Owner = f
	return f
}

func (f *fake) Context() context.Context { return f.ending.Context() }
func (f *fake) LastEventID() string      { return f.lastID }
func (f *fake) Flush()                   { _ = live.OutboxOf(f).Drain() }

func (f *fake) Drop(cause error) {
	f.ending.End(cause)
	live.OutboxOf(f).Discard()
}

func (f *fake) Encode(m *live.Message) []byte {
	return m.Encode(live.PlainFrame, func() []byte {
		f.encodings.Add(1)
		return append(bytes.Clone(m.Data), ';')
	})
}

func (f *fake) Prepare(m *live.Message) { f.Encode(m) }

func (f *fake) Write(p []byte) error {
	if f.stall != nil {
		<-f.stall
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writes = append(f.writes, string(p))
	return nil
}

// got needs a bubble.
func (f *fake) got() string {
	synctest.Wait()
	return strings.Join(f.writes, "")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	equal(t, "error", err, nil)
}

func publish(t *testing.T, h *Hub, topic string, messages ...string) {
	t.Helper()
	for _, m := range messages {
		must(t, h.Publish(topic, []byte(m)))
	}
}

func TestAMessageIsEncodedOnceAndWhatWaitsLeavesInOneWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, slow, quick := New(Config{}), newFake(), newFake()
		slow.stall, quick.encodings = make(chan struct{}), slow.encodings
		must(t, errors.Join(h.Subscribe(slow, "a"), h.Subscribe(quick, "a")))
		publish(t, h, "a", "1")
		equal(t, "beside a write that waits", quick.got(), "1;")
		publish(t, h, "a", "2", "3", "4")
		close(slow.stall)
		synctest.Wait()
		equal(t, "writes", strings.Join(slow.writes, "|"), "1;|2;3;4;")
		equal(t, "encodings", slow.encodings.Load(), 4)
	})
}

func TestMemoryStaysFlatBesideASubscriberThatNeverReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, deaf := New(Config{}), newFake()
		deaf.stall = make(chan struct{})
		defer close(deaf.stall)
		must(t, h.Subscribe(deaf, "a"))
		heap := func() int {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int(stats.HeapAlloc)
		}
		before, data := heap(), make([]byte, 4<<10)
		for range 8 {
			for range 500 {
				must(t, h.Publish("a", data))
			}
			if grown := heap() - before; grown > 2*defaultQueueBytes+defaultHistoryBytes {
				t.Fatalf("the heap has grown by %d bytes", grown)
			}
		}
		synctest.Wait()
		equal(t, "cause", deaf.ending.Err(), ErrTooSlow)
		equal(t, "topics", len(h.topics), 0)
	})
}

func TestQueuedMessagesCountOnceTowardsTheBudgetWhichLimitsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 400 << 10
		h, budget, stall := New(Config{}), new(exchange.Budget), make(chan struct{})
		budget.Configure(&exchange.Config{MaxBufferedBytes: limit})
		deaf, healthy := []*fake{newFake(), newFake(), newFake()}, newFake()
		for _, f := range append(deaf, healthy) {
			live.OutboxOf(f).Budget = budget
			must(t, h.Subscribe(f, "a"))
		}
		for _, f := range deaf {
			f.stall = stall
		}
		data, sent := strings.Repeat("x", 10<<10), 0
		for ; h.Subscribers("a") == 4; synctest.Wait() {
			publish(t, h, "a", data)
			sent++
		}
		if size := 2 * sent * len(data); size < limit || size > limit+10*len(data) {
			t.Errorf("the subscribers were dropped after %d messages", sent)
		}
		close(stall)
		equal(t, "messages of the healthy one", strings.Count(healthy.got(), ";"), sent)
		equal(t, "budget in use", budget.Used(), 0)
		time.Sleep(time.Minute) // for the budget's own timer
	})
}

func TestAPublisherThatNeverPausesDropsNoHealthySubscriber(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the writes run only if the publisher lets them
	synctest.Test(t, func(t *testing.T) {
		h, f, large := New(Config{MaxQueueBytes: 4 << 10}), newFake(), strings.Repeat("x", 100<<10)
		must(t, h.Subscribe(f, "a"))
		publish(t, h, "a", slices.Repeat([]string{"x"}, 2000)...)
		publish(t, h, "a", large, large)
		equal(t, "messages", strings.Count(f.got(), ";"), 2002)
	})
}

func TestHistoryIsBoundedByCountAndBySize(t *testing.T) {
	for want, config := range map[string]Config{
		"1;2;3;4;": {}, "3;4;": {History: 2}, "2;3;4;": {HistoryBytes: 200}, "": {History: -1},
	} {
		synctest.Test(t, func(t *testing.T) {
			h, f := New(config), newFake()
			publish(t, h, "a", "1", "2", "3", "4")
			must(t, h.SubscribeWithHistory(f, "a"))
			must(t, h.SubscribeWithHistory(f, "a"))
			equal(t, "history", f.got(), want)
		})
	}
}

func TestBadCallsFailAndChangeNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, f, long := New(Config{MaxTopics: 2}), newFake(), strings.Repeat("x", maxName+1)
		must(t, h.Subscribe(f, "a"))
		for i, err := range []error{
			h.Subscribe(f, "b", "c"), h.Subscribe(f, "b", long), h.Publish(long, nil), h.Publish("a", []byte("\xff")),
			h.PublishMessage("a", Message{Event: "x\ndata: y"}), h.PublishMessage("a", Message{Event: long}),
		} {
			equal(t, "failure of call "+strconv.Itoa(i), err != nil, true)
		}
		equal(t, "messages", f.got(), "")
		equal(t, "topics", len(h.topics), 1)

		closed := newFake()
		closed.Drop(context.Canceled)
		equal(t, "a closed subscriber", h.Subscribe(closed, "b"), ErrClosed)
		equal(t, "topics", len(h.topics), 1)
		must(t, h.Close())
		equal(t, "Subscribe", h.Subscribe(f, "b"), ErrClosed)
		equal(t, "Publish", h.Publish("a", nil), ErrClosed)
		equal(t, "groups", live.OutboxOf(f).Groups(), 0)
	})
}

func TestMembersComeAndGoInAnyOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, fakes := New(Config{}), make([]*fake, 300)
		for i := range fakes {
			fakes[i] = newFake()
			must(t, h.Subscribe(fakes[i], "a"))
		}
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(fakes), func(i, j int) { fakes[i], fakes[j] = fakes[j], fakes[i] })
		for _, f := range fakes[5:] {
			h.Unsubscribe(f, "a")
		}
		publish(t, h, "a", "1")
		for i, f := range fakes {
			equal(t, "it got the message", f.got() == "1;", i < 5)
		}
	})
}

// A loopback relay delivers each packet twice, to each hub.
type loopback struct {
	receivers  []func([]byte) error
	interrupts []func()
}

func (l *loopback) Publish(_ context.Context, packet []byte) (err error) {
	for _, receive := range l.receivers {
		err = errors.Join(err, receive(packet), receive(packet))
	}
	return err
}

func (l *loopback) Listen(ctx context.Context, receive func([]byte) error, interrupted func()) {
	l.receivers, l.interrupts = append(l.receivers, receive), append(l.interrupts, interrupted)
	<-ctx.Done()
}

func TestRelayedHubsDeliverOnceAndResumeEachOthersStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		relay := new(loopback)
		var hubs [2]*Hub
		for i := range hubs {
			hubs[i] = New(Config{Relay: relay})
			defer hubs[i].Close()
			synctest.Wait()
		}
		f, resumed, late := newFake(), newFake(), newFake()
		must(t, hubs[0].Subscribe(f, "a"))
		publish(t, hubs[0], "a", "1")
		publish(t, hubs[1], "a", "2")
		equal(t, "messages", f.got(), "1;2;")

		resumed.lastID = hubs[0].history.messages[0].ID.String()
		must(t, hubs[1].Subscribe(resumed, "a"))
		equal(t, "resumed", resumed.got(), "2;")
		relay.interrupts[1]()
		late.lastID = resumed.lastID
		equal(t, "across a gap", hubs[1].Subscribe(late, "a"), ErrMissed)
	})
}

var samplePacket = makePacket(live.ID{Origin: 1, Number: 2}, "topic", Message{Data: []byte("é"), Event: "name"})

// checkPacket holds that what is accepted is a valid message, which survives another trip.
func checkPacket(t *testing.T, packet []byte) {
	m, err := parsePacket(packet)
	if err != nil {
		return
	}
	message := Message{Data: m.Data, Binary: m.Binary, Event: m.Event}
	must(t, message.check(m.Topic))
	equal(t, "after the flag", string(makePacket(m.ID, m.Topic, message)[2:]), string(packet[2:]))
	id, ok := live.ParseID(m.ID.String())
	equal(t, "the ID survives as text", ok && id == m.ID, true)
}

func FuzzPacket(f *testing.F) {
	f.Add(samplePacket)
	f.Fuzz(checkPacket)
}

func TestPacketFormat(t *testing.T) {
	equal(t, "version 1", string(samplePacket), "\x01\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x05\x00\x04topicnameé")
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		packet := bytes.Clone(samplePacket[:1+r.IntN(len(samplePacket))])
		packet[r.IntN(len(packet))] ^= 1 << r.IntN(8)
		checkPacket(t, packet)
	}
}

func TestAPublisherThatGetsAheadEncodesItsOwnMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, f := New(Config{}), newFake()
		f.stall = make(chan struct{})
		defer close(f.stall)
		must(t, h.Subscribe(f, "a"))
		publish(t, h, "a", "being written")
		synctest.Wait()
		publish(t, h, "a", "a short queue is left to the writer")
		equal(t, "encodings", f.encodings.Load(), 1)
		publish(t, h, "a", strings.Repeat("x", defaultQueueBytes/catchUpsPerQueue), "behind a long queue")
		equal(t, "encodings", f.encodings.Load(), 3)
	})
}
