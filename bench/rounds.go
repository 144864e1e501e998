//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"
)

const (
	leastRounds = 3
	precision   = 0.05 // the uncertainty at which a median is good enough
)

// runRow takes the servers in turn, and starts each round one further on, so that a drift
// in the machine's speed falls on all alike.
func runRow(ctx context.Context, env *environment, r row) (result, error) {
	res := result{row: r, samples: map[string][]sample{}, setting: fmt.Sprintf("%s; `-time %v`", describeMachine(), *duration)}
	start := time.Now()
	for round, servers := 1, r.servers; len(servers) > 0; round++ {
		for i := range servers {
			t := &trial{ctx: ctx, environment: env, row: r, server: servers[(round-1+i)%len(servers)], round: round}
			s, err := t.run()
			if err != nil {
				return res, fmt.Errorf("%s on %s: %w", r.name, t.server, err)
			}
			log.Printf("  %2d %-13s %s", round, t.server, s)
			res.samples[t.server] = append(res.samples[t.server], s)
		}
		if err := res.checkSizes(); err != nil {
			return res, err
		}
		switch {
		case round == *rounds || round == r.maxRounds:
			servers = nil
		case *rounds > 0 || round < leastRounds:
		case time.Since(start) > *rowTime:
			servers = nil
		default:
			servers = res.unsettled(servers)
		}
	}
	for _, server := range r.servers {
		if *profile && inGo(server) && r.program != command {
			if err := env.writeTop(ctx, r, server); err != nil {
				return res, fmt.Errorf("%s on %s: %w", r.name, server, err)
			}
		}
	}
	return res, nil
}

// unsettled returns those of servers that need another round, with brisk if there are any.
// A ratio needs more rounds while it is uncertain, if it is to one of the leading peers or decides a target.
func (r result) unsettled(servers []string) []string {
	m := r.mainMetric()
	uncertain := func(values []float64) bool {
		fraction, ok := uncertainty(values)
		return values != nil && (!ok || fraction > precision)
	}
	if slices.Equal(r.row.servers, []string{brisk}) && uncertain(r.series(brisk, m)) {
		return servers
	}
	_, smallestLead := r.best(r.row.servers, m)
	next := slices.DeleteFunc(slices.Clone(servers), func(server string) bool {
		leads := r.leads(server, m)
		if server == brisk || !uncertain(leads) {
			return server != brisk
		}
		lead := quantile(leads, 0.5)
		leading := isPeer(server) && lead <= 1.25*smallestLead
		judged := slices.ContainsFunc(r.row.targets, func(t target) bool { return t.rival == server && t.metric == m })
		return !leading && !judged && (server != fasthttp || lead >= 3)
	})
	if len(next) < 2 {
		return nil
	}
	return next
}

// checkSizes fails a row in which one Go server has less to send than another. The others choose some fields themselves.
func (r result) checkSizes() error {
	var first string
	for _, server := range r.row.servers {
		sizes := r.series(server, responseBytes)
		if r.row.sizesDiffer || !inGo(server) || sizes == nil {
			continue
		}
		if first == "" {
			first = server
		}
		if want := r.series(first, responseBytes)[0]; slices.Min(sizes) != want || slices.Max(sizes) != want {
			return fmt.Errorf("%s: responses have %v bytes on %s and %v on %s", r.row.name, want, first, sizes, server)
		}
	}
	return nil
}
