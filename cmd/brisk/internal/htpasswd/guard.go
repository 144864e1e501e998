package htpasswd

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/netip"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
	"github.com/brisk/brisk/shared"
)

const (
	// A client that has sent maxFailures wrong passwords gets 429 until failureWindow has passed since the first.
	maxFailures   = 20
	failureWindow = time.Minute

	// maxWait is how long a request waits for its turn at bcrypt before it gets 503.
	maxWait = 10 * time.Second
)

var errBusy = errors.New("too many passwords are waiting to be checked")

// hashing keeps bcrypt to half of the process's cores, so that guessing cannot stop other requests.
var hashing = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// A Guard lets in the users of one password file. Any goroutine may use it.
type Guard struct {
	users    map[string]*user
	decoy    []byte // the costliest hash, so that an unknown name takes as long as a known one
	salt     string
	failures *shared.Cache
	compare  func(hash, password []byte) error
}

type user struct {
	hash []byte
	// verified is the salted digest of the password that bcrypt accepted, which spares later requests its cost.
	verified atomic.Pointer[[sha256.Size]byte]
}

// NewGuard takes a result of Parse. It counts wrong passwords in failures, which prefork workers share.
func NewGuard(hashes map[string]string, failures *shared.Cache) *Guard {
	g := &Guard{users: map[string]*user{}, salt: rand.Text(), failures: failures, compare: bcrypt.CompareHashAndPassword}
	highest := 0
	for name, hash := range hashes {
		g.users[name] = &user{hash: []byte(hash)}
		if cost, _ := bcrypt.Cost([]byte(hash)); cost > highest {
			highest, g.decoy = cost, []byte(hash)
		}
	}
	return g
}

// Middleware is middleware.BasicAuth with a bound on guessing. logger is told when requests cannot be checked.
func (g *Guard) Middleware(logger *slog.Logger) middleware.Middleware {
	authenticate := middleware.BasicAuth(middleware.BasicAuthConfig{Check: g.check, Logger: logger})
	return func(next brisk.RequestHandler) brisk.RequestHandler {
		next = authenticate(next)
		return func(ctx *brisk.RequestCtx) {
			// The right password is refused too: it takes no bcrypt, so letting it in would allow guessing at full speed.
			if g.isBlocked(ctx) {
				ctx.Error("Too many wrong passwords", brisk.StatusTooManyRequests)
				ctx.Response.Header.Set(brisk.HeaderRetryAfter, strconv.Itoa(int(failureWindow.Seconds())))
				return
			}
			next(ctx)
		}
	}
}

func (g *Guard) check(ctx *brisk.RequestCtx, name, password string) (bool, error) {
	u, digest := g.users[name], sha256.Sum256([]byte(g.salt+password))
	right, known := u.recalls(&digest)
	if right {
		return true, nil
	}
	if known { // counted now, since the lack of a quick answer already tells the client that it was wrong
		g.countFailure(ctx)
	}
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-time.After(maxWait):
		return false, errBusy
	}
	if g.isBlocked(ctx) {
		return false, nil
	}
	if right, _ = u.recalls(&digest); right { // a request that came with this one has been checked meanwhile
		return true, nil
	}
	if u == nil {
		_ = g.compare(g.decoy, []byte(password))
	} else if g.compare(u.hash, []byte(password)) == nil {
		u.verified.Store(&digest)
		return true, nil
	}
	if !known {
		g.countFailure(ctx)
	}
	return false, nil
}

// recalls reports whether digest is that of the user's password, and whether that is known. u may be nil.
func (u *user) recalls(digest *[sha256.Size]byte) (right, known bool) {
	if u == nil {
		return false, false
	}
	verified := u.verified.Load()
	return verified != nil && subtle.ConstantTimeCompare(verified[:], digest[:]) == 1, verified != nil
}

func (g *Guard) countFailure(ctx *brisk.RequestCtx) {
	_, _, _ = g.failures.Increment(clientKey(ctx), 1, failureWindow) // it fails only for a key that is too long
}

func (g *Guard) isBlocked(ctx *brisk.RequestCtx) bool {
	var room [24]byte
	key := clientKey(ctx)
	if _, failed := g.failures.Get(room[:0], key); !failed {
		return false
	}
	count, _, _ := g.failures.Increment(key, 0, failureWindow)
	return count >= maxFailures
}

func clientKey(ctx *brisk.RequestCtx) string {
	addr, _ := netip.AddrFromSlice(ctx.RemoteIP())
	if addr = addr.Unmap(); addr.Is6() {
		addr = netip.PrefixFrom(addr, 64).Masked().Addr() // one customer has at least that many
	}
	return string(addr.AppendTo(append(make([]byte, 0, 64), "password:"...)))
}
