package expvarhandler_test

import (
	"encoding/json"
	"expvar"
	"fmt"
	"strings"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/expvarhandler"
)

const oddName = "odd \"name\"\x01"

func init() {
	expvar.NewInt("orders").Set(3)
	expvar.NewString(oddName).Set("kept")
}

func get(target string) *brisk.Response {
	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI(target)
	expvarhandler.ExpvarHandler(&ctx)
	return &ctx.Response
}

func variables(t *testing.T, target string) (vars map[string]any) {
	t.Helper()
	if err := json.Unmarshal(get(target).Body(), &vars); err != nil {
		t.Fatal(err)
	}
	return vars
}

func TestEveryVariableIsServedAsJSON(t *testing.T) {
	if vars := variables(t, "/"); vars[oddName] != "kept" || vars["memstats"] == nil {
		t.Errorf("got %v", vars)
	}
	if vars := variables(t, "/?r=^none$"); len(vars) != 0 {
		t.Errorf("an unmatched filter gave %v", vars)
	}
}

func TestABadFilterIsRefusedAndCounted(t *testing.T) {
	before := variables(t, "/")["expvarRegexpErrors"].(float64)
	for _, filter := range []string{"(", strings.Repeat("a", 1025)} {
		if status := get("/?r=" + filter).StatusCode(); status != 400 {
			t.Errorf("%.10s: status %d", filter, status)
		}
	}
	if after := variables(t, "/")["expvarRegexpErrors"]; after != before+2 {
		t.Errorf("the count went from %v to %v", before, after)
	}
}

func ExampleExpvarHandler() {
	var ctx brisk.RequestCtx
	ctx.Request.SetRequestURI("/debug/vars?r=^orders")
	expvarhandler.ExpvarHandler(&ctx)
	fmt.Printf("%s", ctx.Response.Body())
	// Output:
	// {
	// 	"orders": 3
	// }
}
