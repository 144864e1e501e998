//go:build linux

package workload

import (
	"fmt"
	"log"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// A Route is one of a REST API, with a request for it.
type Route struct {
	Method, Path string
	Params       []string
	Example      string // Path with Value in place of each parameter
}

// Value is that of every parameter in an Example.
const Value = "a7f3c09e"

// Routes returns the 200 routes of a code-hosting service: for each of 40 collections, the usual five.
func Routes() (routes []Route) {
	collections := map[string]string{
		"/api/v1":                               "users orgs repos gists notifications licenses apps topics",
		"/api/v1/users/{id}":                    "keys emails followers tokens stars",
		"/api/v1/orgs/{id}":                     "members teams hooks invitations projects secrets packages",
		"/api/v1/repos/{id}":                    "issues pulls branches commits releases tags labels milestones deployments collaborators hooks workflows",
		"/api/v1/repos/{id}/issues/{issue}":     "comments events reactions assignees",
		"/api/v1/repos/{id}/pulls/{pull}":       "reviews files",
		"/api/v1/repos/{id}/releases/{release}": "assets",
		"/api/v1/orgs/{id}/teams/{team}":        "discussions",
	}
	param := regexp.MustCompile(`\{(\w+)\}`)
	add := func(method, path string) {
		r := Route{Method: method, Path: path, Example: param.ReplaceAllString(path, Value)}
		for _, match := range param.FindAllStringSubmatch(path, -1) {
			r.Params = append(r.Params, match[1])
		}
		routes = append(routes, r)
	}
	for _, parent := range slices.Sorted(maps.Keys(collections)) {
		for _, name := range strings.Fields(collections[parent]) {
			id := strings.TrimSuffix(name, "s")
			if parent == "/api/v1" {
				id = "id"
			}
			list, item := parent+"/"+name, fmt.Sprintf("%s/%s/{%s}", parent, name, id)
			add("GET", list)
			add("POST", list)
			add("GET", item)
			add("PATCH", item)
			add("DELETE", item)
		}
	}
	return routes
}

// MeasureRouting goes round the routes. serve routes the example of one, and reports
// whether it reached its own handler, and that found each parameter to be Value.
func MeasureRouting(routes []Route, serve func(i int) bool) error {
	if len(routes) != 200 {
		return fmt.Errorf("there are %d routes", len(routes))
	}
	var done atomic.Int64
	go func() {
		for ; ; done.Add(int64(len(routes))) {
			for i := range routes {
				if !serve(i) {
					log.Fatalf("%s %s went astray", routes[i].Method, routes[i].Example)
				}
			}
		}
	}()
	return Measure(func() float64 { return float64(done.Load()) }, 0)
}
