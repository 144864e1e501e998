package shared_test

import (
	"fmt"
	"log"
	"time"

	"github.com/brisk/brisk/shared"
)

func ExampleCounter() {
	queued, err := shared.OpenCounter("queued jobs")
	if err != nil {
		log.Fatal(err)
	}
	queued.Store(10)
	fmt.Println(queued.Add(-3))
	// Output: 7
}

func ExampleCache_Increment() {
	attempts, err := shared.OpenCache("login attempts", shared.CacheConfig{MaxEntrySize: 100})
	if err != nil {
		log.Fatal(err)
	}
	defer attempts.Delete("ada")
	for range 3 {
		n, left, err := attempts.Increment("ada", 1, time.Hour)
		if err != nil {
			log.Fatal(err)
		}
		if n > 2 {
			fmt.Println("try again in", left.Round(time.Hour))
		}
	}
	// Output: try again in 1h0m0s
}
