//go:build linux

// Command bench measures brisk beside its peers. README.md says how.
// It runs in its own folder, and imports none of the libraries that it measures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	rowsFlag    = flag.String("rows", "*", "rows to run, with commas between; * matches anything, and headline means those of the docs' table")
	serversFlag = flag.String("servers", "*", "servers to run: "+strings.Join(allServers, ","))
	rounds      = flag.Int("rounds", 0, "measurements of each server in each row; by default as many as make the close ratios good to 5%")
	rowTime     = flag.Duration("rowtime", time.Minute, "without -rounds, the time after which a row starts no further round")
	duration    = flag.Duration("time", time.Second, "length of one measurement")
	profile     = flag.Bool("profile", false, "take a CPU profile of each Go server; this slows them a little")
	list        = flag.Bool("list", false, "list the rows and stop")
	buildOnly   = flag.Bool("build", false, "build the servers and stop")
	publish     = flag.Bool("publish", false, "put the results in RESULTS.md and the docs; on by default unless -rows, -servers or -profile is given")
	redraw      = flag.Bool("redraw", false, "write those pages and the chart again from "+recordsFile+", and stop")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context) error {
	if flag.NArg() > 0 || *rounds < 0 || *duration <= 0 {
		return errors.New("bench takes only flags, and -rounds and -time must be positive: see -help")
	}
	rows, err := choose(*rowsFlag, *serversFlag)
	if err != nil {
		return err
	}
	if *list {
		for _, r := range rows {
			fmt.Printf("%-24s %s (%s)\n", r.name, r.title, strings.Join(r.servers, ", "))
		}
		return nil
	}
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	publishing, err := publishes(given, *publish)
	if err != nil {
		return err
	}
	if *redraw {
		return docs.update()
	}
	if publishing {
		if _, err := docs.render(); err != nil { // better now than after the measuring
			return err
		}
	}
	env, err := prepare(ctx, rows)
	if err != nil || *buildOnly {
		return err
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return len(r.servers) == 0 })
	return runRows(ctx, env, rows, publishing)
}

// publishes decides whether a run's results go into the docs, from the flags that were given and the value of -publish.
func publishes(given map[string]bool, asked bool) (bool, error) {
	unfit := given["servers"] || given["profile"] || given["build"]
	switch {
	case !given["publish"]:
		return !unfit && !given["rows"], nil
	case asked && unfit:
		return false, errors.New("-publish needs all of a row's servers at full speed: leave out -servers, -profile and -build")
	}
	return asked, nil
}

// runRows goes on after a row fails. It publishes row by row, so an interrupted run keeps what it has measured.
func runRows(ctx context.Context, env *environment, rows []row, publishing bool) error {
	var results []result
	var failures []error
	for i, r := range rows {
		log.Printf("\n[%d/%d] %s: %s", i+1, len(rows), r.name, r.title)
		res, err := runRow(ctx, env, r)
		if ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted"))
			break
		}
		if err != nil {
			log.Print("  failed: ", err)
			failures = append(failures, err)
			continue
		}
		for _, v := range res.verdicts() {
			log.Printf("  %s: %s, %s", v.target, v.measured, v.outcome)
		}
		results = append(results, res)
		if publishing {
			failures = append(failures, docs.update(res))
		}
	}
	fmt.Printf("\n%s; medians, -time %v. † marks req/s that the load generator limited.\n\n", describeMachine(), *duration)
	printTables(os.Stdout, results)
	return errors.Join(failures...)
}

// choose returns the rows that the flags ask for, each with only the servers asked for.
func choose(rowPatterns, serverPatterns string) ([]row, error) {
	rows, err := matchingRows(allRows(), rowPatterns)
	if err != nil {
		return nil, err
	}
	servers, err := matching(allServers, func(s string) string { return s }, serverPatterns)
	if err != nil {
		return nil, err
	}
	var chosen []row
	for _, r := range rows {
		r.servers = slices.DeleteFunc(slices.Clone(r.servers), func(s string) bool { return !slices.Contains(servers, s) })
		if len(r.servers) > 0 {
			chosen = append(chosen, r)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("none of these rows runs on these servers: see -list")
	}
	return chosen, nil
}

func matching[T any](all []T, name func(T) string, patterns string) ([]T, error) {
	var found []T
	taken := map[string]bool{}
	for pattern := range strings.SplitSeq(patterns, ",") {
		matched := false
		for _, item := range all {
			if ok, _ := path.Match(pattern, name(item)); ok {
				if matched = true; !taken[name(item)] {
					found, taken[name(item)] = append(found, item), true
				}
			}
		}
		if !matched {
			return nil, fmt.Errorf("no row or server is called %q: see -list", pattern)
		}
	}
	return found, nil
}
