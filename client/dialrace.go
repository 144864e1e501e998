package client

import (
	"context"
	"net"
	"slices"
	"time"
)

// fallbackDelay is how long one address is given before the next is tried beside it (RFC 8305, 5).
const fallbackDelay = 250 * time.Millisecond

// families says which of a name's addresses are dialed, and in what order.
type families uint8

const (
	ipv4Only  families = iota
	ipv4First          // and IPv6 after all of them
	dualStack          // in turn, led by the family that the resolver put first
)

// dialOrder lists ips with their port. Each family starts at its turn-th address.
func dialOrder(ips []net.IPAddr, turn int, port string, use families) []string {
	var v4, v6 []string
	for _, ip := range ips {
		if target := net.JoinHostPort(ip.String(), port); ip.IP.To4() != nil {
			v4 = append(v4, target)
		} else if use != ipv4Only {
			v6 = append(v6, target)
		}
	}
	first, second := rotated(v4, turn), rotated(v6, turn)
	if use != dualStack {
		return append(first, second...)
	}
	if ips[0].IP.To4() == nil {
		first, second = second, first
	}
	var targets []string
	for i := range ips {
		for _, family := range [...][]string{first, second} {
			if i < len(family) {
				targets = append(targets, family[i])
			}
		}
	}
	return targets
}

func rotated(targets []string, turn int) []string {
	turn %= max(len(targets), 1)
	return slices.Concat(targets[turn:], targets[:turn])
}

type dialResult struct {
	conn net.Conn
	err  error
}

// deliver hands r to whoever waits on results. If they have gone, it closes the connection and reports false.
func (r dialResult) deliver(results chan<- dialResult, gone <-chan struct{}) bool {
	select {
	case results <- r:
		return true
	case <-gone:
		if r.err == nil && r.conn != nil {
			r.conn.Close()
		}
		return false
	}
}

// dialFirst returns a connection to whichever of targets answers first, or else the first failure.
func dialFirst(ctx context.Context, targets []string, dial func(context.Context, string) (net.Conn, error)) (net.Conn, error) {
	attempt := func(ctx context.Context, target string) dialResult {
		conn, err := dial(ctx, target)
		if err != nil {
			return dialResult{err: dialError(target, err)}
		}
		return dialResult{conn: conn}
	}
	if len(targets) == 1 {
		r := attempt(ctx, targets[0])
		return r.conn, r.err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan dialResult)
	var firstErr error
	for started, failed := 0, 0; failed < len(targets); {
		var impatience <-chan time.Time
		if started < len(targets) {
			target := targets[started]
			go func() { attempt(ctx, target).deliver(results, ctx.Done()) }()
			started++
			impatience = time.After(fallbackDelay)
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			failed++
			if firstErr == nil {
				firstErr = r.err
			}
		case <-impatience:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, firstErr
}
