package redishub_test

import (
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/redishub"
	"github.com/brisk/brisk/hub"
	"github.com/brisk/brisk/sse"
)

// What is posted to any server reaches the event streams of all.
func Example() {
	client := redis.NewClient(&redis.Options{Addr: "localhost:6379"})
	news := hub.New(hub.Config{Relay: redishub.New(client, redishub.Config{Channel: "shop:hub"})})
	log.Fatal(brisk.ListenAndServe("localhost:8080", func(ctx *brisk.RequestCtx) {
		if !ctx.IsPost() {
			_ = news.Subscribe(sse.Open(ctx), "news")
		} else if err := news.Publish("news", ctx.PostBody()); err != nil {
			ctx.Error("The news was not published.", brisk.StatusServiceUnavailable)
		}
	}))
}
