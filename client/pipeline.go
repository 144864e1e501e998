package client

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// DefaultMaxPendingRequests is the most unanswered requests on a connection of a PipelineClient, unless it says otherwise.
const DefaultMaxPendingRequests = 1024

// A PipelineClient sends requests to Addr without waiting for the answers to earlier ones, so that many
// share a write and a read. That suits small, quick calls: one slow answer holds up those behind it.
//
// Bodies are held in memory, both ways. If a connection breaks, idempotent requests are sent again,
// and others fail. Its goroutines run only while calls are pending.
//
// It is safe for concurrent use. It must not be copied, and its fields must not change after the first call.
type PipelineClient struct {
	noCopy nocopy.Marker

	// Addr is the server's host:port.
	Addr string
	// IsTLS makes the connections TLS.
	IsTLS bool
	// TLSConfig is as in HostClient.
	TLSConfig *tls.Config
	// Dial makes connections in place of the default dialer.
	Dial DialFunc
	// DialDualStack makes the default dialer try IPv4 and IPv6 in turn. Without it, IPv6 comes after all of IPv4.
	DialDualStack bool

	// MaxConns is the most connections. Zero means one.
	MaxConns int
	// MaxPendingRequests is the most unanswered requests on a connection; as many again may wait to be sent.
	// Beyond that a call with a deadline or a context waits, and any other gets ErrPipelineOverflow.
	// Zero means DefaultMaxPendingRequests.
	MaxPendingRequests int
	// MaxBatchDelay is how long a request waits for others to share its write. Zero means not at all.
	MaxBatchDelay time.Duration
	// MaxIdleConnDuration is how long an unused connection is kept, and how long an answer that
	// nobody wants any more may hold up others. Zero means DefaultMaxIdleConnDuration.
	MaxIdleConnDuration time.Duration

	// WriteTimeout bounds each write. Zero means no limit.
	WriteTimeout time.Duration
	// ReadTimeout bounds the reading of each response. Zero means no limit.
	ReadTimeout time.Duration

	// ReadBufferSize is the size of a read buffer, and the limit on a response header. Zero means 4 KB and 256 KB.
	ReadBufferSize int
	// WriteBufferSize is the size at which a batch of requests is written. Zero means 64 KB.
	WriteBufferSize int
	// MaxResponseBodySize makes a larger body ErrBodyTooLarge, even with Response.StreamBody. Zero means no limit.
	MaxResponseBodySize int

	// Name is the User-Agent of requests that have none. Empty means the default one.
	Name string
	// NoDefaultUserAgentHeader sends no User-Agent where neither the request nor Name gives one.
	NoDefaultUserAgentHeader bool
	// DisableHeaderNamesNormalizing keeps the names in a response as they came.
	DisableHeaderNamesNormalizing bool
	// DisablePathNormalizing sends paths as they were given.
	DisablePathNormalizing bool

	// Logger is told when a connection fails. Nil means the standard logger.
	Logger Logger

	once    sync.Once
	host    *HostClient // dials, and keeps the connections while they are idle
	lanes   []lane
	room    chan struct{} // holds a token for each job
	jobs    sync.Pool
	pending atomic.Int64
}

// Do sends req and fills resp, which may be nil. It follows no redirects. Request.SetTimeout bounds the call.
func (p *PipelineClient) Do(req *message.Request, resp *message.Response) error {
	return p.do(callFor(req), req, resp)
}

// DoTimeout is Do that returns ErrTimeout after timeout.
func (p *PipelineClient) DoTimeout(req *message.Request, resp *message.Response, timeout time.Duration) error {
	return p.do(callWithin(timeout), req, resp)
}

// DoDeadline is Do that returns ErrTimeout at deadline.
func (p *PipelineClient) DoDeadline(req *message.Request, resp *message.Response, deadline time.Time) error {
	return p.do(callUntil(deadline), req, resp)
}

// DoContext is Do that returns ctx.Err() as soon as ctx ends.
func (p *PipelineClient) DoContext(ctx context.Context, req *message.Request, resp *message.Response) error {
	return p.do(callUnder(ctx, req), req, resp)
}

// PendingRequests returns how many requests wait to be sent or answered.
func (p *PipelineClient) PendingRequests() int { return int(p.pending.Load()) }

func (p *PipelineClient) init() {
	p.lanes = make([]lane, positive.Or(p.MaxConns, 1))
	for i := range p.lanes {
		p.lanes[i].init(p)
	}
	p.room = make(chan struct{}, 2*len(p.lanes)*p.maxUnanswered())
	p.host = &HostClient{
		Addr:                          p.Addr,
		IsTLS:                         p.IsTLS,
		TLSConfig:                     p.TLSConfig,
		Dial:                          p.Dial,
		DialDualStack:                 p.DialDualStack,
		MaxConns:                      len(p.lanes),
		MaxConnWaitTimeout:            time.Minute, // a lane may wait for the slot of its last connection
		MaxIdleConnDuration:           p.MaxIdleConnDuration,
		ConnPoolStrategy:              LIFO,
		WriteTimeout:                  p.WriteTimeout,
		ReadBufferSize:                p.ReadBufferSize,
		MaxResponseBodySize:           p.MaxResponseBodySize,
		Name:                          p.Name,
		NoDefaultUserAgentHeader:      p.NoDefaultUserAgentHeader,
		DisableHeaderNamesNormalizing: p.DisableHeaderNamesNormalizing,
		DisablePathNormalizing:        p.DisablePathNormalizing,
	}
}

func (p *PipelineClient) maxUnanswered() int {
	return positive.Or(p.MaxPendingRequests, DefaultMaxPendingRequests)
}

// A job is a call as a lane sees it. It has its own copy of both messages, so that the caller can leave at any time.
type job struct {
	link       link[job]
	request    []byte
	method     []byte
	last       bool // the request says "Connection: close"
	idempotent bool
	attempts   int
	response   message.Response

	result chan error
	timer  *time.Timer

	// Guarded by the lane's lock.
	session   *session // where it awaits its answer; nil before it is sent
	settled   bool     // it has a result
	abandoned bool
}

func (p *PipelineClient) do(call call, req *message.Request, resp *message.Response) error {
	if err := call.endedBy(call.start); err != nil {
		return err
	}
	p.once.Do(p.init)
	j, ok := p.jobs.Get().(*job)
	if !ok {
		j = &job{result: make(chan error, 1), timer: time.NewTimer(time.Hour)}
		j.timer.Stop()
	}
	var expiry <-chan time.Time
	if call.deadline != never {
		j.timer.Reset(call.deadline.since(call.start))
		expiry = j.timer.C
	}
	if err := p.admit(&call, expiry); err != nil {
		j.timer.Stop()
		return err
	}
	err := p.encode(j, req)
	if err == nil {
		l := p.leastLoaded()
		l.submit(j)
		select {
		case err = <-j.result:
		case <-expiry:
			return l.abandon(j, ErrTimeout)
		case <-call.done:
			return l.abandon(j, call.ctx.Err())
		}
	}
	if resp != nil {
		deliver(&j.response, resp)
	}
	p.recycle(j)
	return err
}

func (p *PipelineClient) admit(call *call, expiry <-chan time.Time) error {
	select {
	case p.room <- struct{}{}:
	default:
		if expiry == nil && call.done == nil {
			return ErrPipelineOverflow
		}
		select {
		case p.room <- struct{}{}:
		case <-expiry:
			return ErrTimeout
		case <-call.done:
			return call.ctx.Err()
		}
	}
	p.pending.Add(1)
	return nil
}

func (p *PipelineClient) encode(j *job, req *message.Request) error {
	p.host.applyDefaults(req, req.URI())
	body, err := prepare(req)
	if err != nil {
		return err
	}
	head := msgstate.RequestHeadOf(&req.Header)
	j.method, j.last, j.idempotent = append(j.method[:0], head.Method...), head.Close, head.IsIdempotent()
	j.request = http1.AppendRequestHead(j.request[:0], head)
	if body.InMemory() {
		j.request = appendBody(j.request, &head.Header, body.Bytes())
		return nil
	}
	whole := bytes.NewBuffer(j.request)
	w := bufio.NewWriter(whole)
	if err = body.Send(w, &head.Header); err == nil {
		err = w.Flush()
	}
	j.request = whole.Bytes()
	return err
}

func deliver(from, to *message.Response) {
	stream, skip := to.StreamBody, to.SkipBody
	from.CopyTo(to)
	to.StreamBody, to.SkipBody = stream, skip
	if body := &msgstate.Of(to).Body; skip {
		body.Clear()
	} else if stream {
		body.Stream = bytes.NewReader(body.Lend())
	}
}

func (p *PipelineClient) recycle(j *job) {
	j.timer.Stop()
	j.response.Reset()
	if cap(j.request) > maxInlineBody {
		j.request = nil
	}
	j.attempts, j.session, j.settled, j.abandoned = 0, nil, false, false
	p.jobs.Put(j)
	p.pending.Add(-1)
	<-p.room
}

func (p *PipelineClient) leastLoaded() *lane {
	best := &p.lanes[0]
	for i := range p.lanes {
		if l := &p.lanes[i]; l.load.Load() < best.load.Load() {
			best = l
		}
	}
	return best
}

func (p *PipelineClient) logFailure(err error) {
	logger := p.Logger
	if logger == nil {
		logger = log.Default()
	}
	logger.Printf("brisk: pipeline to %q failed: %v", p.Addr, err)
}
