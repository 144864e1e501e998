//go:build linux && standard

// Package app holds programs that were written for net/http. Both servers run them unchanged.
package app

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"runtime"

	"connectrpc.com/connect"
	"github.com/gin-gonic/gin"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/brisk/brisk/bench/workload"
)

var name = workload.Flags.String("app", "mux", "mux, gin or connect")

// Handler returns the program that the flags name.
func Handler() http.Handler {
	switch *name {
	case "mux":
		return newMux()
	case "gin":
		return newGin()
	case "connect":
		return newConnect()
	}
	log.Fatalf("there is no app %q", *name)
	return nil
}

// Protocols returns HTTP/1 and HTTP/2 in cleartext.
func Protocols() *http.Protocols {
	var p http.Protocols
	p.SetHTTP1(true)
	p.SetUnencryptedHTTP2(true)
	return &p
}

type item struct {
	Name    string `json:"name"`
	Price   int    `json:"price"`
	InStock bool   `json:"inStock"`
}

// find gives every id an item of the same size, so that the load generator can check the bytes.
func find(id string) *item { return &item{Name: "a brass lamp", Price: 42, InStock: id != ""} }

func allocations(w http.ResponseWriter, _ *http.Request) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Fprint(w, stats.Mallocs)
}

func newMux() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /allocations", allocations)
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, workload.Hello) })
	mux.HandleFunc("GET /hello/items/{id}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(find(r.PathValue("id"))) // the load generator reports what fails to arrive
	})
	return mux
}

func newGin() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.Use(gin.Recovery())
	engine.GET("/allocations", gin.WrapF(allocations))
	engine.GET("/hello/items/:id", func(c *gin.Context) { c.JSON(http.StatusOK, find(c.Param("id"))) })
	return engine
}

// newConnect mounts a unary procedure as generated code does.
func newConnect() http.Handler {
	const procedure = "/shop.v1.ItemService/Name"
	mux := http.NewServeMux()
	mux.HandleFunc("GET /allocations", allocations)
	mux.Handle(procedure, connect.NewUnaryHandlerSimple(procedure, func(_ context.Context, id *wrapperspb.StringValue) (*wrapperspb.StringValue, error) {
		return wrapperspb.String(find(id.GetValue()).Name), nil
	}))
	return mux
}
