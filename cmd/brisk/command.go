package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/brisk/brisk/internal/errs"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

var errInterrupted = errors.New("interrupted")

// A console is the standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// A command is one of the words that may follow "brisk".
type command interface {
	manual() manual
	define(flags *flagSet)
	// run gets the arguments that are not flags. It winds down when ctx ends.
	run(ctx context.Context, args []string, c console) error
}

func commands() []command {
	return []command{new(serveCommand), new(proxyCommand), new(runCommand), new(checkCommand), new(benchCommand)}
}

// A usageError is a fault in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run returns the exit code.
func run(ctx context.Context, args []string, c console) int {
	if len(args) == 0 {
		printOverview(c.err)
		return exitUsage
	}
	name, args := args[0], args[1:]
	switch strings.TrimLeft(name, "-") {
	case "version", "v":
		fmt.Fprintln(c.out, version())
		return 0
	case "help", "h":
		if len(args) == 0 || args[0] == "help" {
			printOverview(c.out)
			return 0
		}
		name, args = args[0], []string{"-help"}
	}
	for _, cmd := range commands() {
		if cmd.manual().name == name {
			return conclude(execute(ctx, cmd, args, c), "brisk help "+name, c)
		}
	}
	return conclude(usagef("%q is not a command: start with serve, proxy, run, check or bench", name), "brisk help", c)
}

func execute(ctx context.Context, cmd command, args []string, c console) error {
	flags := newFlagSet()
	cmd.define(flags)
	wantsVersion := flags.set.Bool("version", false, "")
	args, err := flags.parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		printManual(c.out, cmd.manual(), flags)
		return nil
	case err != nil:
		return usageError{err}
	case *wantsVersion:
		fmt.Fprintln(c.out, version())
		return nil
	}
	return cmd.run(ctx, args, c)
}

// conclude reports err and returns the exit code for it.
func conclude(err error, help string, c console) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	}
	fmt.Fprintln(c.err, "brisk:", errs.Text(err))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(c.err, "Run '%s' for usage.\n", help)
		return exitUsage
	}
	return exitFailure
}

func version() string {
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		release = info.Main.Version
	}
	return fmt.Sprintf("brisk %s %s %s/%s", release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
