package redisstore_test

import (
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/redisstore"
	"github.com/brisk/brisk/middleware"
)

func Example() {
	client := redis.NewClient(&redis.Options{
		Addr:        "localhost:6379",
		DialTimeout: time.Second,
		ReadTimeout: time.Second,
		MaxRetries:  -1, // a request that is sent again may be counted twice
	})
	store := redisstore.New(client, redisstore.Config{Prefix: "shop:"})

	handler := middleware.Wrap(func(ctx *brisk.RequestCtx) { ctx.SetBodyString(middleware.SessionOf(ctx).Get("user")) },
		middleware.RateLimit(middleware.RateLimitConfig{Limit: 100, Store: store}),
		middleware.Sessions(middleware.SessionsConfig{Store: store}),
	)
	log.Fatal(brisk.ListenAndServe("localhost:8080", handler))
}
