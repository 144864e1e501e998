//go:build linux

// Package operation is the Huma API that every server of the huma rows serves, with the same settings and codec.
package operation

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/brisk/brisk/bench/roundtrip/codec"
	"github.com/brisk/brisk/bench/workload"
)

var sonic = workload.Flags.Bool("sonic", false, "use sonic in place of encoding/json")

type input struct {
	ID     int  `path:"id" minimum:"1"`
	Notify bool `query:"notify"`
	Body   struct {
		Name string `json:"name" minLength:"1" maxLength:"80"`
		Age  int    `json:"age" minimum:"0" maximum:"150"`
	}
}

type user struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Age      int    `json:"age"`
	Notified bool   `json:"notified"`
}

type output struct{ Body user }

// Config leaves out the links to schemas, which would put the server's port in the body.
func Config() huma.Config {
	config := huma.DefaultConfig("Users", "1")
	config.CreateHooks = nil
	if *sonic {
		config.Formats = map[string]huma.Format{"application/json": {Marshal: codec.Encode, Unmarshal: codec.Lenient.Unmarshal}}
	}
	return config
}

// Register adds the operation.
func Register(api huma.API) {
	huma.Put(api, "/users/{id}", func(_ context.Context, in *input) (*output, error) {
		return &output{user{in.ID, in.Body.Name, in.Body.Age, in.Notify}}, nil
	})
}
