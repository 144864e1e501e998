// Package redishub joins the hubs of prefork workers, or of many machines, through Redis pub/sub.
//
// Every message goes through one channel to every hub, its publisher's included, so all have them in one order.
// Redis keeps none: while it is away Publish fails, and a hub that is not connected misses what others publish meanwhile.
//
// It may import hub, and github.com/redis/go-redis/v9.
package redishub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brisk/brisk/hub"
)

const (
	// quietTime is how long the subscription may be silent before Redis is pinged, and how long Redis then has to answer.
	quietTime = 5 * time.Second

	firstPause = 20 * time.Millisecond
	maxPause   = time.Second
)

var errNotSubscribed = errors.New("brisk: redis: the hub has not subscribed yet")

// Config configures [New].
type Config struct {
	// Channel is the Redis channel, by default "brisk:hub". Services that share a Redis each need their own,
	// even in different databases.
	Channel string
	// Logger is told when the subscription is lost and when it is back. The default is slog.Default().
	Logger *slog.Logger
	// OnResume, if set, is called when the subscription is back after messages may have been missed,
	// and before any further one is delivered. That is the time to have subscribers reload their state.
	OnResume func()
}

// New returns the Relay for one hub. client may be for one server, for Sentinel or for a cluster.
// Its timeouts and retries bound each Publish, and closing it, after the hub, is up to the caller.
// Redis need not be up yet, and may go away and come back.
func New(client redis.UniversalClient, config Config) hub.Relay {
	if client == nil {
		panic(errors.New("brisk: redishub.New: the client is nil"))
	}
	config.Channel, config.Logger = cmp.Or(config.Channel, "brisk:hub"), cmp.Or(config.Logger, slog.Default())
	r := &relay{Config: config, client: client, tried: make(chan struct{})}
	r.markTried = sync.OnceFunc(func() { close(r.tried) })
	return r
}

type relay struct {
	Config
	client    redis.UniversalClient
	tried     chan struct{} // closed when the first attempt to subscribe has ended, either way
	markTried func()
}

// Publish first waits for the subscription, or a new hub would miss its own messages.
func (r *relay) Publish(ctx context.Context, packet []byte) error {
	select {
	case <-r.tried:
	default:
		select {
		case <-r.tried:
		case <-time.After(quietTime):
			return errNotSubscribed
		}
	}
	if err := r.client.Publish(ctx, r.Channel, packet).Err(); err != nil {
		return fmt.Errorf("brisk: redis: %w", err)
	}
	return nil
}

func (r *relay) Listen(ctx context.Context, receive func([]byte) error, interrupted func()) {
	l := listener{relay: r, receive: receive, interrupted: interrupted, pause: firstPause}
	for {
		err := l.subscribe(ctx)
		if r.markTried(); ctx.Err() != nil {
			return
		}
		if !l.away {
			r.Logger.Error("the hub has no subscription to Redis, and misses messages until it is back", "error", err)
		}
		l.away = true
		select {
		case <-time.After(l.pause):
			l.pause = min(2*l.pause, maxPause)
		case <-ctx.Done():
			return
		}
	}
}

// A listener is one call of Listen.
type listener struct {
	*relay
	receive     func([]byte) error
	interrupted func()

	pause      time.Duration // before the next attempt
	away       bool          // the subscription has failed, and is not back yet
	subscribed bool          // there has been one
	warned     bool          // of a foreign message
}

// subscribe delivers messages until its subscription fails.
func (l *listener) subscribe(ctx context.Context) error {
	subscription := l.client.Subscribe(ctx, l.Channel)
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { subscription.Close() })() // a read does not watch ctx
	for pinged := false; ; {
		reply, err := subscription.ReceiveTimeout(ctx, quietTime)
		silent := errors.Is(err, os.ErrDeadlineExceeded)
		if silent && !pinged {
			err = subscription.Ping(ctx)
		}
		if pinged = silent; err != nil {
			return err
		}
		switch reply := reply.(type) {
		case *redis.Subscription:
			l.confirm()
		case *redis.Message:
			if err := l.receive([]byte(reply.Payload)); err != nil && !l.warned {
				l.warned = true
				l.Logger.Warn("the hub ignores what other programs publish to its Redis channel", "channel", l.Channel, "error", err)
			}
		}
	}
}

// confirm is for each confirmation of the subscription. The client may also renew that by itself, with no error.
func (l *listener) confirm() {
	if l.away || l.subscribed {
		l.interrupted()
		l.Logger.Info("the hub's subscription to Redis is back")
		if l.OnResume != nil {
			l.OnResume()
		}
	}
	l.away, l.subscribed, l.pause = false, true, firstPause
	l.markTried()
}
