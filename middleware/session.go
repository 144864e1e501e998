package middleware

import (
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/brisk/brisk"
)

// A Session is one request's view of a visitor's values. Changes are stored when the handler returns;
// later ones are not. It is safe for concurrent use, and a stream may keep it to read from.
type Session struct {
	mu     sync.Mutex
	loaded map[string]string
	edits
}

// edits are what a handler has done with its session.
type edits struct {
	changes                  map[string]string // an empty value is a deletion
	used, renewed, destroyed bool
}

type sessionKey struct{}

// SessionOf returns the request's session, which is empty for a new visitor. It panics outside [Sessions].
func SessionOf(ctx *brisk.RequestCtx) *Session {
	s, ok := ctx.UserValue(sessionKey{}).(*Session)
	if !ok {
		panic(errors.New("brisk: middleware.SessionOf was called for a request that did not pass through middleware.Sessions"))
	}
	return s
}

// Get returns the key's value, or "". It is safe to keep.
func (s *Session) Get(key string) string {
	s.use()
	defer s.mu.Unlock()
	if value, changed := s.changes[key]; changed {
		return value
	}
	return s.loaded[key]
}

// Set gives the key a value, which may hold any bytes. An empty one deletes the key.
func (s *Session) Set(key, value string) {
	s.use()
	defer s.mu.Unlock()
	if s.changes == nil {
		s.changes = map[string]string{}
	}
	s.changes[strings.Clone(key)] = strings.Clone(value) // frameworks pass strings that point into the request
}

// Delete removes the key.
func (s *Session) Delete(key string) { s.Set(key, "") }

// Renew moves the session to a new id and starts its Lifetime again. Call it at each login,
// so that an id which someone planted or saw beforehand is worth nothing.
func (s *Session) Renew() {
	s.use()
	defer s.mu.Unlock()
	s.renewed = true
}

// Destroy ends the session, for a logout. A Set after it starts a new one.
func (s *Session) Destroy() {
	s.use()
	defer s.mu.Unlock()
	s.loaded, s.changes, s.destroyed = nil, nil, true
}

// use locks s.
func (s *Session) use() {
	s.mu.Lock()
	s.used = true
}

// takeEdits returns a copy, since the handler may have given s to another goroutine.
func (s *Session) takeEdits() edits {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.edits
	taken.changes = maps.Clone(s.changes)
	return taken
}

// appliedTo returns a copy of values with the changes made.
func (e edits) appliedTo(values map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, values)
	maps.Copy(result, e.changes)
	maps.DeleteFunc(result, func(_, value string) bool { return value == "" })
	return result
}
