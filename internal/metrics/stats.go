package metrics

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/brisk/brisk/shared"
)

// The metrics that come from brisk.Stats.
var (
	connsByState    = &Family{"connections", "Open connections, by state.", Gauge, []string{"state"}}
	connsByPath     = &Family{"connections_by_path", "Open connections, by the path that serves them.", Gauge, []string{"path"}}
	bufferedBytes   = &Family{"buffered_bytes", "Bytes of the memory budget that are held or reserved.", Gauge, nil}
	acceptedConns   = &Family{"connections_accepted_total", "Connections accepted, refused ones included.", Counter, nil}
	hijackedConns   = &Family{"connections_hijacked_total", "Connections handed to another protocol.", Counter, nil}
	startedRequests = &Family{"requests_started_total", "Requests passed to a handler.", Counter, nil}
	handOffs        = &Family{"hand_offs_total", "Times that an event loop was taken over from a busy handler.", Counter, nil}
	panics          = &Family{"panics_total", "Panics in handlers, hooks and stream writers.", Counter, nil}
	rejected        = &Family{"rejected_total", "Requests and connections that were refused, by reason.", Counter, []string{"reason"}}
)

var wordBoundary = regexp.MustCompile("([a-z])([A-Z])")

func appendStats(samples []Sample) ([]Sample, error) {
	stats, err := shared.Stats()
	if err != nil {
		return samples, err
	}
	add := func(family *Family, n int64, labels ...string) {
		samples = append(samples, Sample{Family: family, Labels: labels, Value: float64(n)})
	}
	add(connsByState, stats.NewConns, "new")
	add(connsByState, stats.ActiveConns, "active")
	add(connsByState, stats.IdleConns, "idle")
	add(connsByPath, stats.EngineConns, "engine")
	add(connsByPath, stats.PortableConns, "portable")
	add(bufferedBytes, stats.BufferedBytes)
	add(acceptedConns, stats.AcceptedConns)
	add(hijackedConns, stats.HijackedConns)
	add(startedRequests, stats.Requests)
	add(handOffs, stats.HandOffs)
	add(panics, stats.Panics)
	for field, value := range reflect.ValueOf(stats).Fields() {
		if reason, ok := strings.CutPrefix(field.Name, "Rejected"); ok {
			add(rejected, value.Int(), strings.ToLower(wordBoundary.ReplaceAllString(reason, "${1}_$2")))
		}
	}
	return samples, nil
}
