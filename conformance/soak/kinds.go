//go:build linux

package main

import (
	"fmt"
	"regexp"
	"slices"
)

// A kind is one thing that peers do.
type kind struct {
	name   string
	fault  bool
	weight int // its share of the visits
	goesTo func(*target) bool
	peer   func(*visit) error
}

func patient(t *target) bool   { return !t.impatient }
func impatient(t *target) bool { return t.impatient }
func lasting(t *target) bool   { return patient(t) && t.role != preforkRole }
func inhabited(t *target) bool { return t.residents }
func secure(t *target) bool    { return patient(t) && t.tls }

func proxied(t *target) bool { return t.role == proxyRole }
func duplex(t *target) bool  { return proxied(t) && t.streamed }

// direct leaves out the proxy, which gives a peer that has half-closed only a second.
func direct(t *target) bool { return patient(t) && t.role != proxyRole }

var kinds = []*kind{
	{"small", false, 20, patient, asking(smallCall)},
	{"burst", false, 6, patient, burstOf(smallCall)},
	{"download", false, 5, patient, asking(downloadCall)},
	{"compressed", false, 4, patient, asking(compressedCall)},
	{"upload", false, 5, patient, asking(uploadCall)},
	{"echo", false, 3, patient, asking(echoCall)},
	{"form", false, 2, patient, asking(formCall)},
	{"file", false, 5, patient, asking(fileCall)},
	{"events", false, 2, patient, asking(eventsCall)},
	{"websocket", false, 3, patient, converse},
	{"grpc", false, 2, duplex, converseByGRPC},
	{"retiring-backend", false, 2, proxied, burstOf(retiringCall)},
	{"pipeline", false, 3, patient, pipeline},
	{"pipeline-client", false, 1, lasting, pipelineClient},
	{"half-close", false, 1, direct, overHTTP1(halfClose)},
	{"resident", false, 3, inhabited, reside},

	{"slow-request", true, 2, patient, overHTTP1(trickle)},
	{"slow-reader", true, 1, patient, overHTTP1(readSlowly)},
	{"stall-handshake", true, 1, impatient, stalling(inHandshake)},
	{"stall-header", true, 1, impatient, stalling(afterSending(partOfHeader))},
	{"stall-body", true, 1, impatient, stalling(afterSending(partOfBody))},
	{"stall-response", true, 1, impatient, stalling(afterSending(floodRequest))},
	{"stall-idle", true, 1, impatient, stalling(afterSending(wholeRequest))},
	{"stall-http2", true, 1, impatient, stalling(withoutWindow)},

	{"vanish-handshake", true, 2, patient, vanishing(inHandshake)},
	{"vanish-header", true, 2, patient, vanishing(afterSending(partOfHeader))},
	{"vanish-body", true, 2, patient, vanishing(afterSending(partOfBody))},
	{"vanish-handler", true, 2, patient, vanishing(afterSending(heldRequest))},
	{"vanish-response", true, 2, patient, vanishing(inResponse(longCall))},
	{"vanish-events", true, 2, patient, vanishing(inResponse(silenceCall))},
	{"vanish-websocket", true, 2, patient, vanishing(inWebSocket)},
	{"vanish-http2", true, 2, patient, vanishing(inStreams)},
	{"cancel", true, 2, patient, cancel},
	{"broken-response", true, 2, patient, brokenResponse},

	{"malformed-http1", true, 2, patient, overHTTP1(malformedHTTP1)},
	{"malformed-http2", true, 2, patient, malformedHTTP2},
	{"malformed-websocket", true, 2, patient, overHTTP1(malformedWebSocket)},
	{"malformed-tls", true, 1, secure, malformedTLS},
}

func selectKinds(pattern string) ([]*kind, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-kinds: %w", err)
	}
	selected := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return !matcher.MatchString(k.name) })
	if len(selected) == 0 {
		return nil, fmt.Errorf("-kinds: %q matches none of %v", pattern, kinds)
	}
	return selected, nil
}

func (k *kind) String() string { return k.name }

func (k *kind) targets() []*target {
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !k.goesTo(t) })
}

// someTarget gives prefork a larger share than one listener's, so that kills and reloads meet requests.
func (k *kind) someTarget() *target {
	if k.goesTo(preforkTarget) && oneIn(4) {
		return preforkTarget
	}
	return oneOf(k.targets()...)
}
