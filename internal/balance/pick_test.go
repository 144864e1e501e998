package balance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type server struct {
	Health
	name string
	load int
}

// pool returns servers named a, b, c and so on.
func pool(weights ...int32) (all []*server) {
	for i, weight := range weights {
		s := &server{name: string(rune('a' + i))}
		s.Weight, s.ID = weight, Hash([]byte(s.name))
		all = append(all, s)
	}
	return all
}

func picks(all []*server, n int) (names string) {
	for range n {
		names += Pick(all, nil, func(s *server) int { return s.load }).name
	}
	return names
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRotationFollowsTheWeights(t *testing.T) {
	expect(t, picks(pool(0, 0, 0), 6), "abcabc")
	expect(t, picks(pool(4, 2, 1), 14), "aabaabcaabaabc")
	if n := strings.Count(picks(pool(MaxWeight, 17), 10*(MaxWeight+17)), "b"); n < 169 || n > 171 {
		t.Errorf("b was picked %d times, want 170", n)
	}
}

func TestRotationSurvivesTheEndOfVirtualTime(t *testing.T) {
	all := pool(2, 1)
	for _, s := range all {
		s.picked.Store(math.MaxInt64 - round)
	}
	expect(t, picks(all, 9), "aabaabaab")
}

func TestABackendThatComesBackGetsNoBurst(t *testing.T) {
	all := pool(1, 1, 1)
	all[2].Disabled.Store(true)
	expect(t, picks(all, 100), strings.Repeat("ab", 50))
	all[2].Disabled.Store(false)
	expect(t, picks(all, 7), "cabcabc")
}

func TestLoadCountsForLessWithMoreWeight(t *testing.T) {
	all := pool(3, 1)
	for range 40 {
		Pick(all, nil, func(s *server) int { return s.load }).load++
	}
	expect(t, fmt.Sprint(all[0].load, all[1].load), "30 10")
}

func TestAnEjectedBackendGetsOneTrialAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := pool(1, 1)
		b := all[1]
		b.SingleTrial, b.MinEjection, b.MaxEjection = true, time.Second, time.Second
		b.Failed(time.Now(), true)
		expect(t, picks(all, 4), "aaaa")
		time.Sleep(time.Second)
		expect(t, picks(all, 4), "baaa")
		b.Succeeded()
		expect(t, picks(all, 4), "baba")
	})
}

const keys = 12_000

func owners(all, tried []*server) (names []byte) {
	for key := range keys {
		names = append(names, PickByKey(all, tried, Hash(fmt.Append(nil, "10.0.", key))).name[0])
	}
	return names
}

func TestKeysSpreadByWeightInAnyOrder(t *testing.T) {
	all := pool(1, 2, 3)
	names := string(owners(all, nil))
	for _, s := range all {
		if got, want := strings.Count(names, s.name), keys*int(s.Weight)/6; got < want*19/20 || got > want*21/20 {
			t.Errorf("%s has %d keys, want about %d", s.name, got, want)
		}
	}
	if slices.Reverse(all); string(owners(all, nil)) != names {
		t.Error("the order of the backends changes their keys")
	}
}

func TestLosingABackendMovesOnlyItsKeys(t *testing.T) {
	all := pool(1, 2, 1, 1)
	before, removed, retried := owners(all, nil), owners(all[1:], nil), owners(all, all[:1])
	all[0].Disabled.Store(true)
	if !slices.Equal(removed, retried) || !slices.Equal(removed, owners(all, nil)) {
		t.Error("keys go to different places when a backend is removed, has been tried, or is down")
	}
	heirs := map[byte]bool{}
	for key, owner := range before {
		if owner == 'a' {
			heirs[removed[key]] = true
		} else if removed[key] != owner {
			t.Fatalf("key %d moved from %c to %c", key, owner, removed[key])
		}
	}
	expect(t, fmt.Sprint(len(heirs)), "3")
}
