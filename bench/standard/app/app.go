//go:build linux

// Package app holds programs that were written for net/http. Both servers run them unchanged.
// A build tag chooses one, so that no program's collector has to scan another's framework.
package app

import (
	"fmt"
	"net/http"
	"runtime"
)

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
