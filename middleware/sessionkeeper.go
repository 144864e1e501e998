package middleware

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"time"

	"github.com/brisk/brisk"
)

const (
	sessionIDBytes = 32
	// maxSessionIDs is how many ids of one request are looked up in the store.
	maxSessionIDs = 4
	// maxSwaps is how often a request tries to store its changes. Each failure is another request's success.
	maxSwaps = 64
	// refreshes is how often in an IdleTimeout a session that is only read gets written.
	refreshes = 10
)

var errContended = errors.New("brisk: too many requests are changing one session")

// A keeper moves sessions to and from a store.
type keeper struct {
	store          Store
	scope          string // an id is good for the cookie of this name only
	lifetime, idle time.Duration
	faults         faultLog
}

// A storedSession is what the store had under a key. The zero value is no session.
type storedSession struct {
	key  string
	data []byte
	record
}

// keyOf is a digest, so that neither a copy of the store nor the time of a lookup gives an id away.
func (k *keeper) keyOf(id string) string {
	digest := sha256.Sum256([]byte(k.scope + "=" + id))
	return "session:" + hex.EncodeToString(digest[:])
}

// find returns the first session that a cookie of the request leads to. A browser sends several
// cookies with one name if they were set for different paths or domains.
func (k *keeper) find(h *brisk.RequestHeader) (stored storedSession, err error) {
	tried := 0
	for name, id := range h.Cookies() {
		if string(name) != k.scope || len(id) != base64.RawURLEncoding.EncodedLen(sessionIDBytes) {
			continue
		}
		stored, err = k.load(k.keyOf(string(id)))
		if tried++; stored.key != "" || err != nil || tried == maxSessionIDs {
			break
		}
	}
	return stored, err
}

// load passes over a record that it cannot read: an error would lock the visitor out for as long as the cookie lasts.
func (k *keeper) load(key string) (storedSession, error) {
	data, err := k.store.Get(key)
	if err != nil || data == nil {
		return storedSession{}, err
	}
	r, err := decodeRecord(data)
	if err != nil {
		k.faults.report("ignoring a session", err)
	}
	if err != nil || k.timeLeft(r) <= 0 {
		return storedSession{}, nil
	}
	return storedSession{key, data, r}, nil
}

func (k *keeper) timeLeft(r record) time.Duration {
	return min(time.Until(r.started.Add(k.lifetime)), time.Until(r.written.Add(k.idle)))
}

// commit stores what a handler has done, and returns the session's id if it has a new one.
func (k *keeper) commit(stored storedSession, e edits) (id string, err error) {
	switch {
	case stored.key == "":
		return k.create(e.appliedTo(nil))
	case e.destroyed || e.renewed:
		return k.replace(stored, e)
	case len(e.changes) > 0:
		return "", k.update(stored, e)
	case time.Since(stored.written) >= k.idle/refreshes:
		if _, err := k.swap(stored, stored.values); err != nil { // the response is right all the same
			k.faults.report("cannot prolong a session", err)
		}
	}
	return "", nil
}

func (k *keeper) create(values map[string]string) (id string, err error) {
	if len(values) == 0 {
		return "", nil
	}
	var random [sessionIDBytes]byte
	_, _ = rand.Read(random[:]) // never fails
	id = base64.RawURLEncoding.EncodeToString(random[:])
	swapped, err := k.swap(storedSession{key: k.keyOf(id), record: record{started: time.Now()}}, values)
	if err == nil && !swapped {
		err = errors.New("brisk: the store has a session under a new id already")
	}
	return id, err
}

// replace reads the session again, so that a renewal carries nothing over from one that has ended meanwhile.
func (k *keeper) replace(stored storedSession, e edits) (id string, err error) {
	var latest storedSession
	if !e.destroyed {
		if latest, err = k.load(stored.key); err != nil || latest.key == "" {
			return "", err
		}
	}
	if id, err = k.create(e.appliedTo(latest.values)); err != nil && !e.destroyed {
		return "", err
	}
	return id, errors.Join(err, k.store.Delete(stored.key))
}

// update keeps what other requests have stored meanwhile, and never revives a session that one has ended.
func (k *keeper) update(stored storedSession, e edits) error {
	for range maxSwaps {
		swapped, err := k.swap(stored, e.appliedTo(stored.values))
		if swapped || err != nil {
			return err
		}
		stored, err = k.load(stored.key)
		if stored.key == "" {
			return err
		}
	}
	return errContended
}

func (k *keeper) swap(stored storedSession, values map[string]string) (bool, error) {
	r := record{stored.started, time.Now(), values}
	data, err := r.encode()
	ttl := k.timeLeft(r)
	if err != nil || ttl <= 0 {
		return false, err
	}
	return k.store.CompareAndSwap(stored.key, stored.data, data, ttl)
}
