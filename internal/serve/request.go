package serve

import (
	"cmp"
	"io"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/fields"
	"github.com/brisk/brisk/internal/http1"
	"github.com/brisk/brisk/message"
)

// A request is what the server must remember of a request, whatever the handler does to it.
type request struct {
	head      bool // its method is HEAD
	http10    bool
	chunked   bool
	last      bool        // it asked for the connection to be closed
	responded bool        // some of the response has been produced
	upload    *bodyStream // set if the handler reads the body itself

	watch     *Watch // set from the handler's return to the response's end, if anyone waits for that
	status    int
	bodyBytes int64
}

// exchange reads one request, of which at least a byte is buffered, and puts its response in the output.
func (c *conn) exchange() error {
	c.report(StateActive)
	w := c.work
	x := w.x
	x.begin(c.requests.Load()+1, w.name)
	w.request = request{}
	c.limits.ReadTimeout, c.limits.MaxBodyBytes = c.config.ReadTimeout, c.config.MaxBodyBytes

	if err := c.readHead(); err != nil {
		return c.refuse(err)
	}
	h := x.requestHead
	w.request = request{head: string(h.Method) == "HEAD", http10: h.HTTP10, chunked: h.Length == fields.Chunked, last: h.Close}
	if c.config.GetOnly && !w.request.head && string(h.Method) != "GET" {
		return c.refuse(message.ErrGetOnly)
	}
	if c.config.PerRequestLimits {
		c.applyLimits(c.config.App.RequestLimits(x))
	}
	if h.Length != 0 || h.Fields.Has(fields.Expect) || c.config.StreamBodies {
		if err := c.receiveBody(); err != nil {
			return err
		}
	}

	c.requests.Store(x.number)
	if !c.config.LazyTime {
		x.started = c.server.clock.now()
	}
	c.config.App.Handle(x)
	return c.conclude()
}

func (c *conn) readHead() error {
	w := c.work
	for waited := false; ; waited = true {
		n, err := w.parser.Request(w.x.requestHead, w.buffered(), c.config.MaxHeaderBytes)
		if n > 0 || err != nil {
			if w.consumed += n; waited {
				c.phase.Store(phaseActive)
			}
			return err
		}
		if err := c.flush(); err != nil {
			return err
		}
		c.phase.Store(phaseHeader)
		c.armHeader()
		if err := c.fill(c.work); err != nil {
			return cutShort(err)
		}
	}
}

// cutShort is for an error of a read in the middle of a request.
func cutShort(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (c *conn) applyLimits(own Limits) {
	if own.ReadTimeout != 0 {
		c.limits.ReadTimeout, c.readTimed = own.ReadTimeout, false
	}
	if own.MaxBodyBytes > 0 {
		c.limits.MaxBodyBytes = own.MaxBodyBytes
	}
	c.limits.WriteTimeout = cmp.Or(own.WriteTimeout, c.config.WriteTimeout)
}

// receiveBody makes the body available to the handler, or answers the request and returns why the connection ends.
func (c *conn) receiveBody() error {
	w := c.work
	x, h := w.x, w.x.requestHead
	if h.Length > c.limits.MaxBodyBytes && !c.config.StreamBodies {
		return c.refuse(errs.BodyTooLarge)
	}
	if h.ExpectsContinue() {
		if status := c.config.App.Expect(x); status != 100 {
			c.server.counters.rejectedExpectation.Add(1)
			x.Response.SetStatusCode(status)
			return c.reject(errDone)
		}
		w.out, c.writeTimed = append(w.out, http1.Continue...), false
	}

	w.body.Start(&h.Header, h.Length, c.config.MaxHeaderBytes)
	c.afterBody = h.Length != 0
	var err error
	if c.config.StreamBodies {
		err = c.offerStream()
	} else {
		err = c.readBody()
	}
	if err != nil {
		return c.refuse(err)
	}
	return nil
}
