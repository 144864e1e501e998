package serve

import (
	"cmp"
	"io"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// A request is what the server must remember of a request, whatever the handler does to it.
type request struct {
	head    bool // its method is HEAD
	http10  bool
	chunked bool
	last    bool        // it asked for the connection to be closed
	upload  *bodyStream // set if the handler reads the body itself
	report
}

// A report is what becomes known of a response, in any protocol.
type report struct {
	responded bool   // some of it has been produced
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
		if c.speaksHTTP2(err) {
			return errHTTP2
		}
		return c.refuse(err)
	}
	h := x.requestHead
	w.request = request{head: string(h.Method) == "HEAD", http10: h.HTTP10, chunked: h.Length == fields.Chunked, last: h.Close}
	if err := c.config.checkCounts(h); err != nil {
		return c.refuse(err)
	}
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
			w.consumed += n
			if waited {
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
	c.limits, c.readTimed = c.config.Limits, c.readTimed && own.ReadTimeout == 0
	c.limits.override(own)
}

// override replaces the limits that a request has its own of.
func (l *Limits) override(own Limits) {
	l.ReadTimeout, l.WriteTimeout = cmp.Or(own.ReadTimeout, l.ReadTimeout), cmp.Or(own.WriteTimeout, l.WriteTimeout)
	if own.MaxBodyBytes > 0 {
		l.MaxBodyBytes = own.MaxBodyBytes
	}
}

// wantBody returns nil if the body of x is to be read. errDone means that App.Expect has set the response.
func (c *conn) wantBody(x *Exchange, limit int) error {
	if x.requestHead.Length > limit && !c.config.StreamBodies {
		return errs.BodyTooLarge
	}
	if x.requestHead.ExpectsContinue() {
		if status := c.config.App.Expect(x); status != 100 {
			c.server.counters.rejectedExpectation.Add(1)
			x.Response.SetStatusCode(status)
			return errDone
		}
	}
	return nil
}

// receiveBody makes the body available to the handler, or answers the request and returns why the connection ends.
func (c *conn) receiveBody() error {
	w := c.work
	x, h := w.x, w.x.requestHead
	expects := h.ExpectsContinue()
	if err := c.wantBody(x, c.limits.MaxBodyBytes); err == errDone {
		return c.reject(err)
	} else if err != nil {
		return c.refuse(err)
	}
	if expects {
		w.out, c.writeTimed = append(w.out, http1.Continue...), false
	}

	w.body.Start(&h.Header, h.Length, c.config.MaxHeaderBytes)
	c.afterBody = h.Length != 0
	var err error
	if c.config.StreamBodies {
		err = c.offerStream()
	} else if err = c.readBody(); err == nil {
		err = x.checkFormValues(c.limits.MaxBodyBytes)
	}
	if err != nil {
		return c.refuse(err)
	}
	return nil
}
