//go:build linux

package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"
)

func (d *driver) printProgress(w io.Writer) {
	responses, faults := d.traffic.tally.totals()
	_, reloads, kills := d.chaos.status()
	fmt.Fprintf(w, "%6v  %d responses, %d faults, %d reloads, %d kills; heap in KB:", time.Since(d.began).Round(time.Second), responses, faults, reloads, kills)
	for _, h := range d.histories {
		fmt.Fprintf(w, " %s %d", h.role, h.last().Heap>>10)
	}
	fmt.Fprintln(w)
}

func (d *driver) printTables(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	t := d.traffic.tally
	for _, fault := range []bool{false, true} {
		fmt.Fprintf(w, "\n%s\tvisits\tright responses\n", map[bool]string{false: "traffic", true: "fault"}[fault])
		for _, k := range append(slices.Clip(d.traffic.kinds), reloadKind) {
			if k.fault == fault {
				fmt.Fprintf(w, "%s\t%d\t%d\n", k, t.visits[k], t.responses[k])
			}
		}
	}
	printCounts(w, "client", t.byClient)
	printCounts(w, "target", t.byRole)

	_, reloads, kills := d.chaos.status()
	fmt.Fprintf(w, "\nreloads\t%d\tand visits made again for one\t%d\n", reloads, t.verdicts[again])
	fmt.Fprintf(w, "kills\t%d\tand visits that died with one\t%d\n", kills, t.verdicts[excused])
	fmt.Fprintf(w, "of those, with a broken key\t%d\n", d.chaos.brokenKills)
	fmt.Fprintf(w, "\nthe machine kept the driver waiting for at most %v\n", d.pulse.longestPause())

	fmt.Fprint(w, "\nfirst and last rest\theap, KB\tresident, MB\tgoroutines\tdescriptors\ttemporary files\n")
	for _, h := range d.histories {
		if len(h.rests) == 0 {
			continue
		}
		a, b := h.first(), h.last()
		fmt.Fprintf(w, "%s\t%d → %d\t%d → %d\t%d → %d\t%d → %d\t%d → %d\n", h.role, a.Heap>>10, b.Heap>>10, a.Resident>>20, b.Resident>>20,
			a.Held.Goroutines, b.Held.Goroutines, a.Held.Descriptors, b.Held.Descriptors, a.Held.TempFiles, b.Held.TempFiles)
	}
	fmt.Fprintln(w)
	_ = w.Flush() // the exit status holds the verdict
}

func printCounts(w io.Writer, title string, counts map[string]int) {
	fmt.Fprintf(w, "\n%s\tright responses\n", title)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(w, "%s\t%d\n", name, counts[name])
	}
}
