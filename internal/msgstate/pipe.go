package msgstate

import (
	"bufio"
	"errors"
	"io"
	"log"
	"sync"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
)

// pipeBlock is the most that a pipe holds on each of its two sides.
const pipeBlock = 64 << 10

var errPipeClosed = errors.New("brisk: the reader of the stream has gone: connection closed")

// A Pipe is a stream of what a function writes on a goroutine of its own.
//
// The writer fills one block while the reader empties another, and waits when its block is full.
// An idle pipe holds neither. Close and CloseWithError may be called from any goroutine.
type Pipe struct {
	mu       sync.Mutex
	changed  sync.Cond
	filling  []byte
	readErr  error // what follows the last byte; once it is set, writes fail
	canceled bool  // CloseWithError has set readErr, for good
	unseen   error // a panic of the writer that no Read has returned

	// The reader's alone.
	block, unread []byte
}

// NewPipe starts write. If that panics or exits its goroutine, the stream ends in an *errs.StreamPanicError,
// which goes to the standard logger if the stream is closed without having given it.
func NewPipe(write func(*bufio.Writer)) *Pipe {
	p := new(Pipe)
	p.changed.L = &p.mu
	go p.run(write)
	return p
}

func (p *Pipe) run(write func(*bufio.Writer)) {
	// Not pooled: programs hand the writer to goroutines that outlive the function.
	w := bufio.NewWriter((*pipeWriter)(p))
	returned := false
	defer func() {
		if !returned {
			p.crash(errs.NewStreamPanic(recover()))
		}
	}()
	write(w)
	returned = true
	_ = w.Flush() // it fails only if the reader has gone
	p.Close()
}

func (p *Pipe) crash(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.readErr != nil {
		log.Print(err)
		return
	}
	p.readErr, p.unseen = err, err
	p.changed.Broadcast()
}

// Close makes writes fail. What was written before can still be read.
func (p *Pipe) Close() error { return p.CloseWithError(nil) }

// CloseWithError is Close, but unless err is nil it drops what waits to be read, and makes reads return err.
func (p *Pipe) CloseWithError(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unseen != nil {
		log.Print(p.unseen)
		p.unseen = nil
	}
	if err != nil && !p.canceled {
		mem.Put(p.filling)
		p.filling, p.readErr, p.canceled = nil, err, true
	} else if p.readErr == nil {
		p.readErr = io.EOF
	}
	p.changed.Broadcast()
	return nil
}

// Read waits until something has been written.
func (p *Pipe) Read(dst []byte) (int, error) {
	if len(p.unread) == 0 && len(dst) > 0 {
		if err := p.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(dst, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// SupportsBodyWriteTo reports that WriteTo does all that Read does.
func (p *Pipe) SupportsBodyWriteTo() bool { return true }

// WriteTo hands each block to w without copying it.
func (p *Pipe) WriteTo(w io.Writer) (total int64, err error) {
	for err == nil {
		if len(p.unread) == 0 {
			if err = p.nextBlock(); err == io.EOF {
				return total, nil
			}
			continue
		}
		var n int
		n, err = w.Write(p.unread)
		p.unread, total = p.unread[n:], total+int64(n)
		if err == nil && len(p.unread) > 0 {
			err = io.ErrShortWrite
		}
	}
	return total, err
}

func (p *Pipe) nextBlock() error {
	mem.Put(p.block)
	p.block, p.unread = nil, nil
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.filling) == 0 {
		if p.readErr != nil {
			p.unseen = nil
			return p.readErr
		}
		p.changed.Wait()
	}
	p.block, p.unread, p.filling = p.filling, p.filling, nil
	p.changed.Broadcast()
	return nil
}

type pipeWriter Pipe

func (p *pipeWriter) Write(src []byte) (written int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.readErr == nil {
		n := min(len(src)-written, pipeBlock-len(p.filling))
		p.filling = append(mem.Grow(p.filling, n), src[written:written+n]...)
		p.changed.Broadcast()
		written += n
		if written == len(src) {
			return written, nil
		}
		p.changed.Wait()
	}
	return written, errPipeClosed
}
