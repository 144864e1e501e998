//go:build linux

package main

import (
	"fmt"
	"time"
)

const uploadBudget = 256 << 20

var (
	budgetArgs    = []string{"-budget", fmt.Sprint(uploadBudget)}
	withinBudget  = []target{atMost(megabytes, 1.5*uploadBudget/(1<<20), ""), atMost(slowest, 50, "")}
	overloadTitle = "a handler of 2 ms of CPU, offered three times what it can serve"
)

// overloadRows ask more of a server than it can do.
var overloadRows = []row{
	{
		name: "uploads", title: "2,000 slow uploads of 3.9 MB with a budget of 256 MB; the peers get 200",
		program: "overload", args: budgetArgs, servers: withLean, maxRounds: 1, unranked: true,
		work: slowUploads{}, targets: withinBudget,
	},
	{
		name: "uploads-h2", title: "the same over 20 HTTP/2 connections",
		program: "overload", args: budgetArgs, servers: []string{brisk, nethttp}, maxRounds: 1, unranked: true,
		work: slowUploads{http2: true}, targets: withinBudget,
	},
	{
		name: "shed", title: overloadTitle + ", with a MaxQueueWait of 50 ms",
		program: "overload", args: []string{"-queuewait", "50ms"}, servers: libraries, maxRounds: 2, unranked: true,
		work:    overload{patience: patience},
		targets: []target{atLeast(ofCapacity, 85, ""), atMost(p99, 150, ""), atMost(refusedAfter, 0, "")},
	},
	{
		name: "giveup", title: overloadTitle + ", by clients that give up after 1 s",
		program: "overload", servers: libraries, maxRounds: 2, unranked: true,
		work:    overload{patience: time.Second},
		targets: []target{atLeast(skipped, 90, "")},
	},
}
