//go:build linux && connect

package app

import (
	"context"
	"net/http"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// Handler returns a connect service. It mounts its procedure as generated code does.
func Handler() http.Handler {
	const procedure = "/shop.v1.ItemService/Name"
	mux := http.NewServeMux()
	mux.HandleFunc("GET /allocations", allocations)
	mux.Handle(procedure, connect.NewUnaryHandlerSimple(procedure, func(_ context.Context, id *wrapperspb.StringValue) (*wrapperspb.StringValue, error) {
		return wrapperspb.String(find(id.GetValue()).Name), nil
	}))
	return mux
}
