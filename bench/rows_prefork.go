//go:build linux

package main

import "time"

// preforkRows put one process beside one for each core. Server and wrk share all the cores.
func preforkRows() (rows []row) {
	for _, mode := range []struct{ flag, name, title string }{
		{"single", "prefork-off", "one process"},
		{"inherited", "prefork", "prefork"},
		{"reuseport", "prefork-reuseport", "prefork with Reuseport"},
	} {
		empty := row{
			name: mode.name, title: mode.title + ", an empty handler, 512 connections",
			program: "prefork", args: []string{"-mode", mode.flag}, servers: []string{brisk, fasthttp},
			work: load{exchange: exchange{path: "/"}, connections: 512, unpinned: true},
		}
		sleeping := empty
		sleeping.name, sleeping.title = mode.name+"-sleep", mode.title+", the handler sleeps 100 ms, 512 connections"
		sleeping.work = load{exchange: exchange{path: "/sleep"}, connections: 512, unpinned: true, extraTime: 1500 * time.Millisecond}
		if mode.flag != "single" {
			empty.targets = noSlowerEitherWay
		}
		rows = append(rows, empty, sleeping)
	}
	return append(rows,
		sharedRow("count", "add to a shared counter", 50),
		sharedRow("read", "read 100 bytes from a shared cache of 1,000 keys", 300))
}

func sharedRow(operation, title string, limit float64) row {
	return row{
		name: "shared-" + operation, title: title,
		program: "shared", args: []string{"-operation", operation}, servers: []string{brisk},
		work:    timedOperation{},
		targets: []target{atMost(nanoseconds, limit, ""), noAllocations},
	}
}

// timedOperation is selfMeasured work that is no request, and so is given as a time.
type timedOperation struct{ selfMeasured }

func (o timedOperation) measure(t *trial) (sample, error) {
	s, err := o.selfMeasured.measure(t)
	if err != nil {
		return nil, err
	}
	return sample{nanoseconds: 1e9 / s[perSecond], allocations: s[allocations]}, nil
}
