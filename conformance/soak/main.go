//go:build linux

// Soak sends mixed traffic and faulty peers at brisk for a long time, and fails on a lost, crossed or
// corrupt response, a data race or a leak. conformance/README.md describes it.
//
// The one program is all of the processes: the driver, which holds the clients, and the servers in roles.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/brisk/brisk/conformance/isolate"
)

const (
	// roleVariable tells a process which one it is. The process that the user starts has none.
	roleVariable = "BRISK_SOAK_ROLE"

	minDuration = 30 * time.Second
	maxRate     = 100_000
)

var (
	duration = flag.Duration("time", 20*time.Minute, "how long to run")
	rate     = flag.Int("rate", defaultRate, "visits a second; a visit is a request, a batch of them or a fault")
	only     = flag.String("kinds", "", "a regular expression: run only the kinds of visit that it matches")
)

func main() {
	isolate.Main()
	log.SetFlags(0)
	log.SetPrefix("soak: ")
	flag.Parse()

	var err error
	switch role := os.Getenv(roleVariable); role {
	case "":
		err = launch()
	case driverRole:
		err = drive()
	default:
		err = play(role)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func checkFlags() error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case *duration < minDuration:
		return fmt.Errorf("-time must be at least %v", minDuration)
	case *rate < 1 || *rate > maxRate:
		return fmt.Errorf("-rate must be from 1 to %d", maxRate)
	}
	_, err := selectKinds(*only)
	return err
}

// launch runs the driver in a network namespace, where every port is free and no other program is in reach.
// The verdict is given here because the race detector reports on the driver by its exit status.
func launch() error {
	if err := checkFlags(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	driver := isolate.Command(append([]string{self}, os.Args[1:]...)...)
	driver.Env = append(os.Environ(), roleVariable+"="+driverRole)
	driver.Stdout, driver.Stderr = os.Stdout, os.Stderr

	interrupted, stop := untilInterrupt()
	defer stop()
	if err := driver.Start(); err != nil {
		return fmt.Errorf("cannot enter a network namespace, which takes root or user namespaces: %w", err)
	}
	context.AfterFunc(interrupted, func() { _ = driver.Process.Signal(syscall.SIGTERM) }) // it may have ended
	if err := driver.Wait(); err != nil {
		return errors.New("FAILED: " + err.Error())
	}
	fmt.Println("soak: passed")
	return nil
}

func untilInterrupt() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}
