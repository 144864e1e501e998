//go:build unix && !race && !briskdebug

package test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http/cookiejar"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/proxy"
	"github.com/brisk/brisk/router"
)

// A dimension is something that a message can have many of.
type dimension struct {
	name          string
	usual, most   int // most is near the limit
	mostOverHTTP2 int // if that is less, since each field counts 32 bytes more
	maxItemBytes  int // allocated for each item, by both ends together
	inHead, jar   bool

	// prepare puts n items in req, and returns a handler that reads them and answers with their number.
	prepare func(req *brisk.Request, n int) brisk.RequestHandler
}

var dimensions = []dimension{
	{name: "fields", usual: 20, most: 2000, mostOverHTTP2: 1600, maxItemBytes: 1000, inHead: true, prepare: manyFields},
	{name: "hop-fields", usual: 20, most: 2000, mostOverHTTP2: 1600, maxItemBytes: 1000, prepare: manyHopFields},
	{name: "trailers", usual: 10, most: 6000, mostOverHTTP2: 1600, maxItemBytes: 2000, prepare: manyTrailers},
	{name: "arguments", usual: 10, most: 8000, maxItemBytes: 500, inHead: true, prepare: manyArguments},
	{name: "cookies", usual: 10, most: 8000, mostOverHTTP2: 1400, maxItemBytes: 1000, inHead: true, prepare: manyCookies},
	{name: "chunks", usual: 10, most: 100_000, maxItemBytes: 250, prepare: manyChunks},
	{name: "form-values", usual: 10, most: 130_000, maxItemBytes: 500, prepare: manyFormValues},
	{name: "form-parts", usual: 10, most: 1000, maxItemBytes: 4000, prepare: manyFormParts},
	{name: "ranges", usual: 2, most: 15_000, maxItemBytes: 50, inHead: true, prepare: manyRanges},
	{name: "routes", usual: 100, most: 100_000, maxItemBytes: 1, prepare: manyRoutes},
	{name: "response-fields", usual: 20, most: 6000, maxItemBytes: 1000, prepare: manyResponseFields},
	{name: "jar-cookies", usual: 10, most: 6000, mostOverHTTP2: 1400, maxItemBytes: 4000, jar: true, prepare: manyJarCookies},
}

// itemName is short, and differs for each i.
func itemName(i int) string { return "x" + strconv.FormatInt(int64(i), 36) }

// counting answers with the number of items whose value is "v".
func counting(visit func(ctx *brisk.RequestCtx, item func(name, value []byte))) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		n := 0
		visit(ctx, func(_, value []byte) {
			if string(value) == "v" {
				n++
			}
		})
		fmt.Fprint(ctx, n)
	}
}

var (
	countFields  = counting(func(ctx *brisk.RequestCtx, item func(_, _ []byte)) { ctx.Request.Header.VisitAll(item) })
	countCookies = counting(func(ctx *brisk.RequestCtx, item func(_, _ []byte)) { ctx.Request.Header.VisitAllCookie(item) })
)

func manyFields(req *brisk.Request, n int) brisk.RequestHandler {
	for i := range n {
		req.Header.Add(itemName(i), "v")
	}
	return countFields
}

// manyHopFields also lists as many other names in Connection, with which a proxy must compare the fields.
func manyHopFields(req *brisk.Request, n int) brisk.RequestHandler {
	var names []string
	for i := range n {
		names = append(names, itemName(n+i))
	}
	req.Header.Set("Connection", strings.Join(names, ","))
	return manyFields(req, n)
}

func manyTrailers(req *brisk.Request, n int) brisk.RequestHandler {
	const maxNames = 128
	for i := range n {
		_ = req.Header.AddTrailer(itemName(i % maxNames))
		req.Header.Add(itemName(i%maxNames), "v")
	}
	manyChunks(req, 1)
	return counting(func(ctx *brisk.RequestCtx, item func(_, _ []byte)) {
		for name := range ctx.Request.Header.Trailers() {
			for _, value := range ctx.Request.Header.PeekAllTrailer(string(name)) {
				item(name, value)
			}
		}
	})
}

func addArguments(args *brisk.Args, n int) {
	for i := range n {
		args.Add(itemName(i), "v")
	}
}

func countArguments(of func(*brisk.RequestCtx) *brisk.Args) brisk.RequestHandler {
	return counting(func(ctx *brisk.RequestCtx, item func(_, _ []byte)) {
		for name, value := range of(ctx).All() {
			item(name, value)
		}
	})
}

func manyArguments(req *brisk.Request, n int) brisk.RequestHandler {
	addArguments(req.URI().QueryArgs(), n)
	return countArguments((*brisk.RequestCtx).QueryArgs)
}

func manyFormValues(req *brisk.Request, n int) brisk.RequestHandler {
	var args brisk.Args
	addArguments(&args, n)
	req.Header.SetMethod("POST")
	req.Header.SetContentType("application/x-www-form-urlencoded")
	req.SetBody(args.QueryString())
	return countArguments((*brisk.RequestCtx).PostArgs)
}

func manyCookies(req *brisk.Request, n int) brisk.RequestHandler {
	for i := range n {
		req.Header.Add("Cookie", itemName(i)+"=v")
	}
	return countCookies
}

const chunkText = "forty bytes, as a line of a log might be"

// A chunkSource gives one chunk for each Read.
type chunkSource struct{ n, sent int }

func (s *chunkSource) Read(p []byte) (int, error) {
	if s.sent == s.n*len(chunkText) {
		return 0, io.EOF
	}
	n := copy(p, chunkText[s.sent%len(chunkText):])
	s.sent += n
	return n, nil
}

func manyChunks(req *brisk.Request, n int) brisk.RequestHandler {
	req.Header.SetMethod("POST")
	req.SetUserValue("chunks", n)
	return func(ctx *brisk.RequestCtx) { fmt.Fprint(ctx, bytes.Count(ctx.PostBody(), []byte(chunkText))) }
}

// rewind gives req its chunks anew, if it has any: sending uses a stream up.
func rewind(req *brisk.Request) {
	if n, ok := req.UserValue("chunks").(int); ok {
		req.SetBodyStream(&chunkSource{n: n}, -1)
	}
}

func manyFormParts(req *brisk.Request, n int) brisk.RequestHandler {
	form := multipart.NewWriter(req.BodyWriter())
	for i := range n {
		form.WriteField(itemName(i), "v")
	}
	form.Close()
	req.Header.SetMethod("POST")
	req.Header.SetContentType(form.FormDataContentType())
	return func(ctx *brisk.RequestCtx) {
		if form, err := ctx.MultipartForm(); err == nil {
			fmt.Fprint(ctx, len(form.Value))
		}
	}
}

// manyRanges asks for a file that holds the number, and gets it once.
func manyRanges(req *brisk.Request, n int) brisk.RequestHandler {
	req.URI().SetPath("/file")
	req.Header.Set("Range", "bytes=0-0"+strings.Repeat(",0-0", n-1))
	return (&brisk.FS{FS: fstest.MapFS{"file": {Data: []byte(strconv.Itoa(n))}}, AcceptByteRange: true}).NewRequestHandler()
}

// manyRoutes makes them all siblings, and asks for the last.
func manyRoutes(req *brisk.Request, n int) brisk.RequestHandler {
	r := router.New()
	for i := range n {
		r.Handle("GET /"+itemName(i)+"/{n}", func(ctx *brisk.RequestCtx) { ctx.SetBody(router.ParamBytes(ctx, "n")) })
	}
	req.URI().SetPath(fmt.Sprintf("/%s/%d", itemName(n-1), n))
	return r.Serve
}

func adding(n int, field func(i int) (name, value string), next brisk.RequestHandler) brisk.RequestHandler {
	added := make([][2]string, n)
	for i := range added {
		added[i][0], added[i][1] = field(i)
	}
	return func(ctx *brisk.RequestCtx) {
		for _, f := range added {
			ctx.Response.Header.Add(f[0], f[1])
		}
		next(ctx)
	}
}

func manyResponseFields(_ *brisk.Request, n int) brisk.RequestHandler {
	count := counting(func(ctx *brisk.RequestCtx, item func(_, _ []byte)) { ctx.Response.Header.VisitAll(item) })
	return adding(n, func(i int) (string, string) { return itemName(i), "v" }, count)
}

func manyJarCookies(_ *brisk.Request, n int) brisk.RequestHandler {
	return adding(n, func(i int) (string, string) { return "Set-Cookie", itemName(i) + "=v" }, countCookies)
}

// A way takes a request to a handler. What it returns makes one round trip.
type way struct {
	name string
	open func(tb testing.TB, d dimension, req *brisk.Request, handler brisk.RequestHandler) func(*brisk.Response) error
}

var ways = []way{
	{"http1", func(tb testing.TB, _ dimension, req *brisk.Request, handler brisk.RequestHandler) func(*brisk.Response) error {
		return replaying(tb, req, serveOnLoopback(tb, handler, nil))
	}},
	{"bytewise", func(tb testing.TB, _ dimension, req *brisk.Request, handler brisk.RequestHandler) func(*brisk.Response) error {
		return replaying(tb, req, serveOnLoopback(tb, handler, func(ln net.Listener) net.Listener { return bytewiseListener{ln} }))
	}},
	{"http2", func(tb testing.TB, d dimension, req *brisk.Request, handler brisk.RequestHandler) func(*brisk.Response) error {
		return calling(tb, d, req, &brisk.HostClient{Addr: serveOnLoopback(tb, handler, nil), H2C: true})
	}},
	{"proxy", func(tb testing.TB, d dimension, req *brisk.Request, handler brisk.RequestHandler) func(*brisk.Response) error {
		p, err := proxy.New(proxy.Config{Backends: []string{serveOnLoopback(tb, handler, nil)}})
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { p.Close() })
		return calling(tb, d, req, &brisk.HostClient{Addr: serveOnLoopback(tb, p.Handle, nil)})
	}},
}

// counts returns the usual count, ten times it and the most, or nothing if d does not go that way.
func (w way) counts(d dimension) []int {
	switch {
	case w.name == "bytewise" && !d.inHead, w.name == "http1" && d.jar:
		return nil
	case w.name == "http2" && d.mostOverHTTP2 > 0:
		return []int{d.usual, 10 * d.usual, d.mostOverHTTP2}
	}
	return []int{d.usual, 10 * d.usual, d.most}
}

func serveOnLoopback(tb testing.TB, handler brisk.RequestHandler, wrap func(net.Listener) net.Listener) (addr string) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	if wrap != nil {
		ln = wrap(ln)
	}
	server := &brisk.Server{Handler: handler, H2C: true}
	go server.Serve(ln)
	tb.Cleanup(func() { server.Shutdown() })
	return ln.Addr().String()
}

// A bytewiseListener's connections give one byte for each Read, as to a peer that trickles, but without its system calls.
type bytewiseListener struct{ net.Listener }

type bytewiseConn struct {
	net.Conn
	in io.Reader
}

func (c bytewiseConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (l bytewiseListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return bytewiseConn{conn, iotest.OneByteReader(bufio.NewReader(conn))}, err
}

// replaying sends the same bytes each time, so that nearly all the work is the server's.
func replaying(tb testing.TB, req *brisk.Request, addr string) func(*brisk.Response) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { conn.Close() })
	var text bytes.Buffer
	rewind(req)
	if _, err := req.WriteTo(&text); err != nil {
		tb.Fatal(err)
	}
	in := bufio.NewReader(conn)
	return func(resp *brisk.Response) error {
		if _, err := conn.Write(text.Bytes()); err != nil {
			return err
		}
		return resp.Read(in)
	}
}

func calling(tb testing.TB, d dimension, req *brisk.Request, client *brisk.HostClient) func(*brisk.Response) error {
	if d.jar {
		client.Jar, _ = cookiejar.New(nil)
	}
	tb.Cleanup(client.CloseIdleConnections)
	return func(resp *brisk.Response) error {
		rewind(req)
		return client.DoTimeout(req, resp, patience)
	}
}

// roundTrip returns a function that sends n items of d, and checks that the handler has read them all.
func (w way) roundTrip(tb testing.TB, d dimension, n int) func() {
	req, resp, want := new(brisk.Request), new(brisk.Response), strconv.Itoa(n)
	req.SetRequestURI("http://example.test/")
	send := w.open(tb, d, req, d.prepare(req, n))
	_ = send(resp) // fills the pools and the jar; the next try reports a failure
	return func() {
		if err := send(resp); err != nil || string(resp.Body()) != want {
			tb.Fatalf("got %d %.100q and %v, want %s", resp.StatusCode(), resp.Body(), err, want)
		}
	}
}

func allocatedBy(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// processorTime covers both ends and the collector, and leaves out what other programs take.
func processorTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func reportPerItem(b *testing.B, n int, step func()) {
	runtime.GC()
	start := processorTime()
	allocated := allocatedBy(func() {
		for b.Loop() {
			step()
		}
	})
	b.ReportMetric(float64(processorTime()-start)/float64(b.N*n), "cpu-ns/item")
	b.ReportMetric(allocated/float64(b.N*n), "B/item")
}

// BenchmarkGrowth shows growth in proportion as a cpu-ns/item and a B/item that level off as the count rises.
func BenchmarkGrowth(b *testing.B) {
	for _, d := range dimensions {
		for _, w := range ways {
			for _, n := range w.counts(d) {
				b.Run(fmt.Sprintf("%s/%s/%d", d.name, w.name, n), func(b *testing.B) { reportPerItem(b, n, w.roundTrip(b, d, n)) })
			}
		}
	}
	for _, n := range []int{100, 1000, 100_000} {
		b.Run(fmt.Sprint("registering-routes/", n), func(b *testing.B) {
			reportPerItem(b, n, func() { manyRoutes(new(brisk.Request), n) })
		})
	}
}

func TestMemoryGrowsInProportion(t *testing.T) {
	const fixedBytes, quickCount = 256 << 10, 10_000
	for _, d := range dimensions {
		for _, w := range ways {
			if counts := w.counts(d); counts != nil {
				t.Run(d.name+"/"+w.name, func(t *testing.T) {
					n := min(counts[2], quickCount)
					trip := w.roundTrip(t, d, n)
					// The lesser of two, since a collection may have emptied the pools.
					if got := int(min(allocatedBy(trip), allocatedBy(trip))); got > fixedBytes+n*d.maxItemBytes {
						t.Errorf("%d items took %d bytes each, want at most %d", n, got/n, d.maxItemBytes)
					}
				})
			}
		}
	}
}
