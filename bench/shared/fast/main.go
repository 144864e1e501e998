//go:build linux

// Command fast repeats one operation of brisk's package shared, on the kind of memory that workers map.
package main

import (
	"log"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/bench/workload"
	"github.com/brisk/brisk/shared"
)

const (
	keyCount  = 1000
	valueSize = 100
)

var operation = workload.Flags.String("operation", "count", "count or read")

func count() (func(i int), error) {
	counter, err := shared.OpenCounter("bench")
	return func(int) { counter.Add(1) }, err
}

// read goes round many keys, each with an expiry, as a store of sessions has them.
func read() (func(i int), error) {
	cache, err := shared.OpenCache("bench", shared.CacheConfig{})
	keys, value := make([]string, keyCount), make([]byte, valueSize)
	for i := 0; i < keyCount && err == nil; i++ {
		keys[i] = "session:0123456789ab" + strconv.Itoa(i)
		err = cache.Set(keys[i], value, time.Hour)
	}
	return func(i int) {
		if got, _ := cache.Get(value[:0], keys[i]); len(got) != valueSize {
			log.Fatalf("%s has %d bytes", keys[i], len(got))
		}
	}, err
}

func main() {
	workload.Main(func() error {
		prepare := count
		if *operation == "read" {
			prepare = read
		}
		operate, err := prepare()
		if err != nil {
			return err
		}
		var done atomic.Int64
		go func() {
			for ; ; done.Add(keyCount) {
				for i := range keyCount {
					operate(i)
				}
			}
		}()
		return workload.Measure(func() float64 { return float64(done.Load()) }, 0)
	})
}
