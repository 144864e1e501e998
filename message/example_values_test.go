package message_test

import (
	"fmt"

	"github.com/brisk/brisk/message"
)

func ExampleURI() {
	var u message.URI
	if err := u.Parse(nil, []byte("https://Example.com/docs/../a%20b?page=2")); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s %q %d\n", u.Host(), u.Path(), u.QueryArgs().GetUintOrZero("page"))

	u.Update("search")
	u.QueryArgs().Set("q", "fish & chips")
	fmt.Println(u.String())
	// Output:
	// example.com "/a b" 2
	// https://example.com/search?q=fish+%26+chips
}

func ExampleArgs() {
	args := message.AcquireArgs()
	defer message.ReleaseArgs(args)

	args.Parse("tag=go&tag=http&title=Hello%2C+world")
	for key, value := range args.All() {
		fmt.Printf("%s: %s\n", key, value)
	}
	// Output:
	// tag: go
	// tag: http
	// title: Hello, world
}

func ExampleCookie() {
	var c message.Cookie
	c.SetKey("theme")
	c.SetValue("dark")
	c.SetMaxAge(3600)
	c.SetHTTPOnly(true)
	c.SetSameSite(message.CookieSameSiteLaxMode)
	fmt.Println(c.String())
	// Output: theme=dark; max-age=3600; HttpOnly; SameSite=Lax
}

func ExampleParseByteRange() {
	fmt.Println(message.ParseByteRange([]byte("bytes=-100"), 1000))
	// Output: 900 999 <nil>
}

func ExampleVisitHeaderParams() {
	message.VisitHeaderParams([]byte(`text/html; charset="utf-8"; q=0.9`), func(key, value []byte) bool {
		fmt.Printf("%s is %s\n", key, value)
		return true
	})
	// Output:
	// charset is utf-8
	// q is 0.9
}
