// Package redisstore keeps rate limits and sessions in Redis, so that a fleet of machines shares them.
//
// It may import middleware, and github.com/redis/go-redis/v9.
package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brisk/brisk/middleware"
)

// Config configures [New].
type Config struct {
	// Prefix goes before every key, by default "brisk:". Services that share a Redis each need their own.
	Prefix string
}

// New returns a store on client, which may be for one server, for Sentinel or for a cluster.
// The client's timeouts and retries bound each operation, and closing it is up to the caller.
// Redis need not be up yet, and may go away and come back.
func New(client redis.UniversalClient, config Config) middleware.Store {
	if client == nil {
		panic(errors.New("brisk: redisstore.New: the client is nil"))
	}
	return &store{client, cmp.Or(config.Prefix, "brisk:")}
}

type store struct {
	client redis.UniversalClient
	prefix string
}

// A script touches one key, so it is atomic in a cluster too. No value is empty, so "" stands for none.
var (
	compareAndSwap = redis.NewScript(`
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1`)

	increment = redis.NewScript(`
local count = redis.call('INCR', KEYS[1])
if redis.call('PTTL', KEYS[1]) < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return {count, redis.call('PTTL', KEYS[1])}`)
)

func (s *store) Get(key string) ([]byte, error) {
	value, err := s.client.Get(context.Background(), s.prefix+key).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil {
		return nil, failure(err)
	}
	return value, nil
}

func (s *store) CompareAndSwap(key string, old, value []byte, ttl time.Duration) (bool, error) {
	swapped, err := s.run(compareAndSwap, key, old, value, milliseconds(ttl)).Bool()
	return swapped, failure(err)
}

func (s *store) Delete(key string) error {
	return failure(s.client.Del(context.Background(), s.prefix+key).Err())
}

func (s *store) Increment(key string, ttl time.Duration) (int64, time.Duration, error) {
	reply, err := s.run(increment, key, milliseconds(ttl)).Int64Slice()
	if err == nil && len(reply) != 2 {
		err = fmt.Errorf("%d numbers in a reply of two", len(reply))
	}
	if err != nil {
		return 0, 0, failure(err)
	}
	return reply[0], time.Duration(reply[1]) * time.Millisecond, nil
}

// run sends the script's text again if a restarted server has forgotten it.
func (s *store) run(script *redis.Script, key string, args ...any) *redis.Cmd {
	return script.Run(context.Background(), s.client, []string{s.prefix + key}, args...)
}

// milliseconds is never zero, which Redis refuses.
func milliseconds(ttl time.Duration) int64 { return max(1, ttl.Milliseconds()) }

func failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("brisk: redis: %w", err)
}
