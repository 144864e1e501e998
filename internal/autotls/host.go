package autotls

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// handshakeWait is how long a handshake waits for a host's first certificate.
	handshakeWait = 10 * time.Second
	// maxSleep is the longest time between two looks at the folder and the clock, which may jump.
	maxSleep = time.Minute

	// Authorities limit failed validations, so the pause after a failure triples from firstPause to maxPause.
	firstPause = time.Minute
	maxPause   = time.Hour
	// restartPause takes the place of that pause for a failure from before a start, which may have cured it.
	restartPause = 5 * time.Second
)

// A host is a name and its current certificate.
type host struct {
	manager *Manager
	name    string
	added   time.Time
	stop    context.CancelFunc // ends keep; nil until that runs, and guarded by manager.mu
	current atomic.Pointer[tls.Certificate]
	tried   chan struct{} // closed once the first attempt at a certificate is over
}

func newHost(m *Manager, name string) *host {
	h := &host{manager: m, name: name, added: time.Now(), tried: make(chan struct{})}
	h.load()
	return h
}

// certificate returns an expired certificate if there is no other, since clients explain that better than a failed handshake.
func (h *host) certificate() (*tls.Certificate, error) {
	if cert := h.current.Load(); cert != nil && time.Now().Before(cert.Leaf.NotAfter) {
		return cert, nil
	}
	select {
	case <-h.tried:
	case <-time.After(handshakeWait):
	}
	if cert := h.current.Load(); cert != nil {
		return cert, nil
	}
	return nil, fmt.Errorf("brisk: there is no certificate for %s yet", h.name)
}

// load takes the certificate in the folder, unless that is unusable or older than the current one.
func (h *host) load() {
	cert, err := h.manager.store.readCertificate(h.name, certificateFile)
	if err != nil || cert.Leaf.VerifyHostname(h.name) != nil {
		return
	}
	if old := h.current.Load(); old == nil || !cert.Leaf.NotBefore.Before(old.Leaf.NotBefore) {
		h.current.Store(cert)
	}
}

// untilRenewal returns the time until a third of the certificate's life is left. It is not positive if an order is due.
func (h *host) untilRenewal() time.Duration {
	cert := h.current.Load()
	if cert == nil {
		return 0
	}
	return time.Until(cert.Leaf.NotAfter.Add(-cert.Leaf.NotAfter.Sub(cert.Leaf.NotBefore) / 3))
}

// keep holds the certificate current until ctx ends.
func (h *host) keep(ctx context.Context) {
	endFirstAttempt := sync.OnceFunc(func() { close(h.tried) })
	for {
		wait := h.refresh(ctx)
		endFirstAttempt()
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(wait, maxSleep)):
		}
	}
}

// A failure tells the other processes not to repeat an order at once.
type failure struct {
	At    time.Time
	Pause time.Duration
}

// refresh places an order if one is due and no other process does. It returns how long there is nothing to do.
func (h *host) refresh(ctx context.Context) time.Duration {
	if h.load(); h.untilRenewal() > 0 {
		return h.untilRenewal()
	}
	store := h.manager.store
	unlock, err := store.lock(ctx, h.name)
	if err != nil {
		h.report(ctx, err, firstPause)
		return firstPause
	}
	defer unlock()
	if h.load(); h.untilRenewal() > 0 {
		return h.untilRenewal()
	}
	last := h.lastFailure()
	if wait := min(time.Until(last.At.Add(last.Pause)), last.Pause); wait > 0 {
		return wait
	}
	if err = h.renew(ctx); err == nil {
		store.remove(h.name, failureFile)
		return h.untilRenewal()
	}
	pause := min(max(3*last.Pause, firstPause), maxPause)
	if ctx.Err() == nil {
		record, _ := json.Marshal(failure{time.Now(), pause})
		_ = store.write(h.name, failureFile, record) // without it, each process still pauses by itself
	}
	h.report(ctx, err, pause)
	return pause
}

func (h *host) lastFailure() (last failure) {
	record, err := h.manager.store.read(h.name, failureFile)
	if err != nil || json.Unmarshal(record, &last) != nil {
		return failure{}
	}
	if last.At.Before(h.added) {
		last.Pause = restartPause
	}
	return last
}

func (h *host) renew(ctx context.Context) error {
	cert, err := h.manager.order(ctx, h.name)
	if err != nil {
		return err
	}
	h.current.Store(cert)
	if err := h.manager.store.writeCertificate(h.name, certificateFile, cert); err != nil {
		return err
	}
	if h.untilRenewal() <= 0 { // or orders would follow each other without a pause
		return errors.New("the new certificate is due for renewal already: check this machine's clock")
	}
	h.manager.logger.Printf("brisk: got a certificate for %s, valid until %s", h.name, cert.Leaf.NotAfter.Format(time.RFC3339))
	return nil
}

func (h *host) report(ctx context.Context, err error, pause time.Duration) {
	if ctx.Err() != nil {
		return
	}
	what := "no certificate"
	if h.current.Load() != nil {
		what = "cannot renew the certificate"
	}
	h.manager.logger.Printf("brisk: %s for %s; the next attempt is in %v: %.1000q", what, h.name, pause, err)
}
