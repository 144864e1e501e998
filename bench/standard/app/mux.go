//go:build linux && !gin && !connect

package app

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/brisk/brisk/bench/workload"
)

// Handler returns a ServeMux.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /allocations", allocations)
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, workload.Hello) })
	mux.HandleFunc("GET /hello/items/{id}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(find(r.PathValue("id"))) // the load generator reports what fails to arrive
	})
	return mux
}
