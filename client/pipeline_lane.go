package client

import (
	"cmp"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
)

// defaultBatchSize is the size at which a batch of requests is written.
const defaultBatchSize = 64 << 10

// A lane carries jobs over one connection at a time. A writer runs while
// there is something to send, and a reader while an answer is due.
type lane struct {
	client *PipelineClient
	load   atomic.Int64

	// Bound once, because a closure for each start would allocate.
	writer, reader func()

	mu      sync.Mutex
	unsent  queue[job]
	writing bool
	session *session // nil while it has no connection
}

// A session is a lane's time with one connection. It is guarded by the lane's lock.
type session struct {
	conn    *conn
	sent    queue[job] // in the order of their answers
	wanted  int        // how many of those are not abandoned
	reading bool
	writing bool
	full    bool // it takes no more requests
}

func (l *lane) init(p *PipelineClient) { l.client, l.writer, l.reader = p, l.write, l.read }

func (l *lane) submit(j *job) {
	l.load.Add(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent.push(&j.link, j)
	l.wakeWriter()
}

func (l *lane) canSend() bool {
	s := l.session
	return l.unsent.len > 0 && (s == nil || !s.full && s.sent.len < l.client.maxUnanswered())
}

func (l *lane) wakeWriter() {
	if !l.writing && l.canSend() {
		l.writing = true
		go l.writer()
	}
}

// abandon lets go of a job whose caller leaves with err, which it returns.
func (l *lane) abandon(j *job, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	j.abandoned = true
	switch s := j.session; {
	case j.settled:
		err = cmp.Or(<-j.result, err) // an answer comes too late to be copied
		l.client.recycle(j)
	case s == nil:
		l.unsent.remove(&j.link)
		l.settle(j, err)
	default:
		s.wanted--
		if s.wanted == 0 {
			s.full = true
			s.conn.watchdog.abort(errUnwanted)
		} else if s.sent.first == &j.link {
			s.conn.watchdog.set(callLimit, after(l.client.host.maxIdle()))
		}
	}
	return err
}

// errUnwanted closes a connection on which nobody waits for any answer.
var errUnwanted = &timeoutError{"brisk: timeout of every pipelined request"}

// settle gives a job, which is in no queue, its result.
func (l *lane) settle(j *job, err error) {
	l.load.Add(-1)
	if j.abandoned {
		l.client.recycle(j)
		return
	}
	j.settled = true
	j.result <- err
}

func (l *lane) write() {
	if delay := l.client.MaxBatchDelay; delay > 0 {
		time.Sleep(delay)
	} else {
		runtime.Gosched() // callers that are ready to run join the batch
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.canSend() {
		if l.session == nil {
			l.connect()
		} else {
			l.writeBatch(l.session)
		}
	}
	l.writing = false
	l.releaseIfIdle(l.session)
}

// connect starts a session, or fails every job that waits for one. It gives up the lock meanwhile.
func (l *lane) connect() {
	l.mu.Unlock()
	call := unbounded()
	l.client.host.begin(&call)
	c, err := l.client.host.acquireLive(&call)
	if err != nil {
		l.client.logFailure(err)
	}
	l.mu.Lock()
	if err == nil {
		c.ready()
		l.session = &c.session
		*l.session = session{conn: c}
		return
	}
	for l.unsent.len > 0 {
		l.settle(l.unsent.pop(), err)
	}
}

// writeBatch sends what fits one write. It gives up the lock meanwhile.
func (l *lane) writeBatch(s *session) {
	c := s.conn
	c.out = c.out[:0]
	for l.canSend() && len(c.out) < positive.Or(l.client.WriteBufferSize, defaultBatchSize) {
		j := l.unsent.pop()
		c.out = append(mem.Grow(c.out, len(j.request)), j.request...)
		s.sent.push(&j.link, j)
		j.session, s.full = s, j.last
		s.wanted++
	}
	s.writing = true
	if !s.reading {
		s.reading = true
		go l.reader()
	}
	l.mu.Unlock()
	c.startWriting()
	_, err := c.net.Write(c.out)
	c.trimOut()
	c.stopWriting(err) // the reader takes the answers that came, and then meets the failure too
	l.mu.Lock()
	s.writing, s.full = false, s.full || err != nil
	l.releaseIfIdle(s)
}

func (l *lane) read() {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.session
	for s.sent.len > 0 {
		j := s.sent.first.member
		if j.abandoned {
			s.conn.watchdog.set(callLimit, after(l.client.host.maxIdle()))
		}
		l.mu.Unlock()
		last, err := l.readAnswer(s.conn, j)
		l.mu.Lock()
		if err != nil {
			l.breakOff(s, err)
			break
		}
		s.sent.pop()
		if j.abandoned {
			s.conn.watchdog.set(callLimit, never)
		} else {
			s.wanted--
		}
		l.settle(j, nil)
		if last {
			l.breakOff(s, nil)
		}
		l.wakeWriter()
	}
	s.reading = false
	l.releaseIfIdle(s)
}

// readAnswer fills the job's response, and reports whether it is the connection's last.
func (l *lane) readAnswer(c *conn, j *job) (last bool, err error) {
	if timeout := l.client.ReadTimeout; timeout > 0 {
		c.watchdog.set(readLimit, after(timeout))
	}
	resp, state := &j.response, msgstate.Of(&j.response)
	state.Remote, state.Local = c.remote, c.local
	if err = c.readHead(&call{trace: &noTrace}, nil, resp); err == nil {
		head := msgstate.ResponseHeadOf(&resp.Header)
		length, tunnel := bodyLength(j.method, head)
		last, err = j.last || head.Close || tunnel, c.readBody(resp, length)
	}
	if err == io.EOF {
		err = ErrConnectionClosed
	}
	if err != nil && err != errUnwanted {
		l.client.logFailure(err)
	}
	return last, err
}

// breakOff closes a session's connection, and sends again or fails the jobs that were on it. A nil err means
// that the server announced the close, and so has acted on no later request (RFC 9112, 9.6).
func (l *lane) breakOff(s *session, err error) {
	s.conn.watchdog.abort(net.ErrClosed)
	s.full = true
	var again queue[job]
	for first := true; s.sent.len > 0; first = false {
		j := s.sent.pop()
		j.session = nil
		if first && err != nil {
			j.attempts++ // those behind it are not to blame
		}
		switch {
		case j.abandoned:
			l.settle(j, err)
		case err == nil, j.idempotent && (!first || j.mayRetryAfter(err)):
			j.response.Reset()
			again.push(&j.link, j)
		case first || errs.IsTimeout(err):
			l.settle(j, err)
		default:
			l.settle(j, ErrConnectionClosed)
		}
	}
	for l.unsent.len > 0 {
		j := l.unsent.pop()
		again.push(&j.link, j)
	}
	l.unsent = again
}

// mayRetryAfter reports whether the job whose answer failed with err has another attempt, which may fare better.
func (j *job) mayRetryAfter(err error) bool {
	return isTransient(err) && err != errs.BodyTooLarge && j.attempts < DefaultMaxIdemponentCallAttempts
}

// releaseIfIdle ends a session that nobody uses and nothing is waiting to use.
func (l *lane) releaseIfIdle(s *session) {
	if s == nil || s.reading || s.writing {
		return
	}
	if l.unsent.len > 0 && !s.full {
		return // the writer is about to use it
	}
	l.session = nil
	if c := s.conn; c.watchdog.clear() && !s.full && c.in.Buffered() == 0 {
		c.host.keep(c)
	} else {
		c.watchdog.abort(net.ErrClosed)
		c.host.freeSlot()
	}
	l.wakeWriter()
}
