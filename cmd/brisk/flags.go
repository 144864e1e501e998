package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// A flagSet takes flags on both sides of the arguments, and lists them in the order of their definition.
// A flag is defined by its synopsis, such as "addr HOST:PORT". What its variable holds is the default.
type flagSet struct {
	set    *flag.FlagSet
	listed []listedFlag
}

type listedFlag struct{ synopsis, help string }

func newFlagSet() *flagSet {
	set := flag.NewFlagSet("brisk", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return &flagSet{set: set}
}

// parse returns the arguments. All that follows "--" is one.
func (f *flagSet) parse(words []string) (args []string, err error) {
	for {
		if err := f.set.Parse(words); err != nil {
			if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: "); ok {
				return nil, fmt.Errorf("there is no flag %s", name)
			}
			return nil, err
		}
		rest := f.set.Args()
		if taken := len(words) - len(rest); len(rest) == 0 || taken > 0 && words[taken-1] == "--" {
			return append(args, rest...), nil
		}
		args, words = append(args, rest[0]), rest[1:]
	}
}

func (f *flagSet) toggle(v *bool, name, help string) {
	f.listed = append(f.listed, listedFlag{name, help})
	f.set.BoolVar(v, name, *v, help)
}

func (f *flagSet) value(synopsis, help string, take func(string) error) {
	f.listed = append(f.listed, listedFlag{synopsis, help})
	name, _, _ := strings.Cut(synopsis, " ")
	f.set.Func(name, help, take)
}

// text refuses an empty value, which is mostly a shell variable that was not set.
func (f *flagSet) text(v *string, synopsis, help string) {
	f.value(synopsis, help, func(s string) error {
		*v = s
		if s == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// list takes items with commas between, and may be repeated.
func (f *flagSet) list(v *[]string, synopsis, help string) {
	f.value(synopsis, help, func(s string) error {
		items := strings.Fields(strings.ReplaceAll(s, ",", " "))
		*v = append(*v, items...)
		if len(items) == 0 {
			return errors.New("it is empty")
		}
		return nil
	})
}

func (f *flagSet) count(v *int, most int, synopsis, help string) {
	f.value(synopsis, help, func(s string) (err error) {
		if *v, err = strconv.Atoi(s); err != nil || *v < 1 || *v > most {
			return fmt.Errorf("give a whole number from 1 to %d", most)
		}
		return nil
	})
}

// duration takes a bare number as seconds.
func (f *flagSet) duration(v *time.Duration, synopsis, help string) {
	f.value(synopsis, help, func(s string) (err error) {
		if _, err := strconv.ParseFloat(s, 64); err == nil {
			s += "s"
		}
		if *v, err = time.ParseDuration(s); err != nil || *v <= 0 {
			return errors.New("give a time above zero, such as 500ms, 10s or 2m")
		}
		return nil
	})
}
