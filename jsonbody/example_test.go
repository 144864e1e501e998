package jsonbody_test

import (
	"fmt"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/jsonbody"
)

func ExampleBind() {
	handler := func(ctx *brisk.RequestCtx) {
		var order struct {
			Items []struct{ Name string }
		}
		if err := jsonbody.Bind(ctx, &order); err != nil {
			jsonbody.Fail(ctx, err)
			return
		}
		jsonbody.Reply(ctx, brisk.StatusCreated, order)
	}

	var ctx brisk.RequestCtx
	ctx.Request.Header.SetContentType("application/json")
	ctx.Request.SetBodyString(`{"items": [{"name": "tea"}, {"name": 7}]}`)
	handler(&ctx)
	fmt.Printf("%d %s", ctx.Response.StatusCode(), ctx.Response.Body())
	// Output: 400 {"error":"must be a string","field":"items[1].name"}
}
