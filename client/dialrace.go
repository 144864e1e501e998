package client

import (
	"context"
	"net"
	"time"
)

// fallbackDelay is how long one address is given before the next is tried beside it (RFC 8305, 5).
const fallbackDelay = 250 * time.Millisecond

// dialOrder lists ips with their port. Each family starts at its turn-th address,
// and the families alternate, led by the one that the resolver put first.
func dialOrder(ips []net.IPAddr, turn int, port string, dualStack bool) []string {
	var families [2][]string
	for _, ip := range ips {
		isV4, family := ip.IP.To4() != nil, 0
		if isV4 != (ips[0].IP.To4() != nil) {
			family = 1
		}
		if isV4 || dualStack {
			families[family] = append(families[family], net.JoinHostPort(ip.String(), port))
		}
	}
	var targets []string
	for i := range ips {
		for _, family := range families {
			if i < len(family) {
				targets = append(targets, family[(turn+i)%len(family)])
			}
		}
	}
	return targets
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
