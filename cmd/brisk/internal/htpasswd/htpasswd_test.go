package htpasswd

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/shared"
)

var hash = func() string {
	h, _ := bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)
	return strings.Replace(string(h), "$2a$", "$2y$", 1) // as htpasswd writes it
}()

func parse(text string) (hashes map[string]string, faults string) {
	hashes = Parse(text, func(line int, fault string) { faults += fmt.Sprintf("%d: %s\n", line, fault) })
	return hashes, faults
}

func TestEachLineIsReadOrRefusedWithItsCause(t *testing.T) {
	hashes, faults := parse("# staff\r\n\r\n ann : " + hash + " \r\nzoë:" + hash + ":a comment")
	if faults != "" || !maps.Equal(hashes, map[string]string{"ann": hash, "zoë": hash}) {
		t.Errorf("got %q and %s", hashes, faults)
	}
	for text, want := range map[string]string{
		"": "1: there is no user", "\nann:secret": "2: \"ann\" has no whole bcrypt", "secret": "1: a line is USER:HASH",
		"ann:" + hash[:59]: "no whole bcrypt", "ann:$2y$31" + hash[6:]: "cost of 31", "zo\xeb:" + hash: "UTF-8",
		"\u200bann:" + hash: "invisible", "ann:" + hash + "\rbob:" + hash: "line ends",
		"ann:" + hash + "\nann:$2y$05" + hash[6:]: "2: \"ann\" is here twice",
	} {
		if _, faults := parse(text); !strings.Contains(faults, want) || strings.Contains(faults, "secret") {
			t.Errorf("%q: got %q, want %q", text, faults, want)
		}
	}
}

// checkParse holds that a file is refused, or gives users who are the same when they are written out again.
func checkParse(t *testing.T, text string) {
	hashes, faults := parse(text)
	if faults != "" {
		return
	}
	var written strings.Builder
	for user, hash := range hashes {
		fmt.Fprintf(&written, "%s:%s\n", user, hash)
	}
	if again, faults := parse(written.String()); faults != "" || !maps.Equal(again, hashes) {
		t.Fatalf("%q gives %q, and then %q %s", text, hashes, again, faults)
	}
}

func TestRandomFilesAreReadOrRefused(t *testing.T) {
	pieces, random := []string{"ann", "bob:" + hash, ":" + hash, ":", "\n", "\n", "\r", " ", "#"}, rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var text strings.Builder
		for range random.IntN(7) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkParse(t, text.String())
	}
}

func FuzzPasswordFile(f *testing.F) {
	f.Add("# a\nann:" + hash + ":b\n")
	f.Fuzz(checkParse)
}

var guardsMade atomic.Int32

// newGuard returns a function that logs in from 192.0.2.client, and how often bcrypt has run.
func newGuard(t *testing.T) (logIn func(client byte, pair string) int, hashed *atomic.Int32) {
	failures, err := shared.OpenCache(fmt.Sprint("failures ", guardsMade.Add(1)), shared.CacheConfig{MaxEntries: 100})
	if err != nil {
		t.Fatal(err)
	}
	g, hashed := NewGuard(map[string]string{"ann": hash}, failures), new(atomic.Int32)
	g.compare = func(hash, password []byte) error {
		hashed.Add(1)
		return bcrypt.CompareHashAndPassword(hash, password)
	}
	handler := g.Middleware(nil)(func(*brisk.RequestCtx) {})
	return func(client byte, pair string) int {
		var req brisk.Request
		req.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
		ctx := new(brisk.RequestCtx)
		ctx.Init(&req, &net.TCPAddr{IP: net.IPv4(192, 0, 2, client)}, nil)
		handler(ctx)
		return ctx.Response.StatusCode()
	}, hashed
}

func TestABusyClientPaysForBcryptOnceAndIsNeverBlocked(t *testing.T) {
	logIn, hashed := newGuard(t)
	var requests sync.WaitGroup
	for range 10 * maxFailures {
		requests.Go(func() {
			if status := logIn(1, "ann:right"); status != 200 {
				t.Errorf("got %d", status)
			}
		})
	}
	if requests.Wait(); int(hashed.Load()) > cap(hashing) {
		t.Errorf("bcrypt ran %d times", hashed.Load())
	}
}

func TestGuessingIsBoundedForEachClient(t *testing.T) {
	for _, guess := range []string{"ann:wrong", "bob:right"} {
		for _, verified := range []bool{false, true} {
			logIn, hashed := newGuard(t)
			if verified {
				logIn(2, "ann:right")
			}
			for i := range 2 * maxFailures {
				if status, want := logIn(1, guess), map[bool]int{true: 401, false: 429}[i < maxFailures]; status != want {
					t.Fatalf("%s, try %d: got %d, want %d", guess, i, status, want)
				}
			}
			if own, other := logIn(1, "ann:right"), logIn(2, "ann:right"); own != 429 || other != 200 || hashed.Load() > maxFailures+1 {
				t.Errorf("%s: then %d, and %d for another client, after %d hashes", guess, own, other, hashed.Load())
			}
		}
	}
}
