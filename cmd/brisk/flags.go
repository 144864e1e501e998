package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk/cmd/brisk/internal/parse"
)

// A flagSet takes flags on both sides of the arguments, and lists them in the order of their definition.
// A flag is defined by its synopsis, such as "addr HOST:PORT". What its variable holds is the default.
type flagSet struct {
	set    *flag.FlagSet
	listed []listedFlag
	// hints says what to write in place of other programs' flags, by their names.
	hints map[string]string
}

type listedFlag struct{ synopsis, help string }

func newFlagSet() *flagSet {
	set := flag.NewFlagSet("brisk", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return &flagSet{set: set, hints: map[string]string{}}
}

// joinedValue matches a one-letter flag with its value, as in -c10 or -H'Name: value'.
var joinedValue = regexp.MustCompile(`^-([a-zA-Z])(\d.*|[A-Z]+|[\w-]+:.*)$`)

// parse returns the arguments. All that follows "--" is one.
func (f *flagSet) parse(words []string) (args []string, err error) {
	for {
		err := f.set.Parse(words)
		rest := f.set.Args()
		taken := words[:len(words)-len(rest)]
		switch {
		case err != nil:
			name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
			if !unknown {
				return nil, err
			}
			joined := joinedValue.FindStringSubmatch(taken[len(taken)-1])
			if joined == nil {
				return nil, f.unknown(name)
			}
			if f.set.Lookup(joined[1]) == nil {
				return nil, f.unknown(joined[1])
			}
			words = append([]string{"-" + joined[1], joined[2]}, rest...)
		case len(rest) == 0 || len(taken) > 0 && taken[len(taken)-1] == "--":
			return append(args, rest...), nil
		default:
			args, words = append(args, rest[0]), rest[1:]
		}
	}
}

func (f *flagSet) unknown(name string) error {
	if hint := f.hints[name]; hint != "" {
		return fmt.Errorf("there is no flag -%s: %s", name, hint)
	}
	return fmt.Errorf("there is no flag -%s", name)
}

// hint gives advice for the flags in names, which have spaces between.
func (f *flagSet) hint(names, advice string) {
	for name := range strings.FieldsSeq(names) {
		f.hints[name] = advice
	}
}

func (f *flagSet) toggle(v *bool, name, help string) {
	f.listed = append(f.listed, listedFlag{name, help})
	f.set.BoolVar(v, name, *v, help)
}

// value defines a flag that has one value. A second, different one is an error, since one of the two would be ignored.
func (f *flagSet) value(synopsis, help string, take func(string) error) {
	var first *string
	f.repeatable(synopsis, help, func(s string) error {
		if first != nil && *first != s {
			return fmt.Errorf("it takes one value, and was already given %q", *first)
		}
		first = &s
		return take(s)
	})
}

func (f *flagSet) repeatable(synopsis, help string, take func(string) error) {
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
	f.repeatable(synopsis, help, func(s string) error {
		if strings.ContainsAny(s, ";|") {
			return errors.New("put commas between its items")
		}
		items := strings.Fields(strings.ReplaceAll(s, ",", " "))
		*v = append(*v, items...)
		if len(items) == 0 {
			return errors.New("it is empty")
		}
		return nil
	})
}

func (f *flagSet) count(v *int, most int, synopsis, help string) {
	f.value(synopsis, help, func(s string) error {
		n, err := parseNumber(s)
		if err != nil || n < 1 || n > float64(most) || n != math.Trunc(n) {
			return fmt.Errorf("give a whole number from 1 to %d", most)
		}
		*v = int(n)
		return nil
	})
}

// parseNumber takes k for thousands and M for millions, as wrk does.
func parseNumber(text string) (float64, error) {
	return strconv.ParseFloat(strings.NewReplacer("k", "e3", "K", "e3", "M", "e6").Replace(text), 64)
}

func (f *flagSet) size(v *int, synopsis, help string) {
	f.value(synopsis, help, func(s string) (err error) {
		*v, err = parse.Size(s)
		return err
	})
}

func (f *flagSet) duration(v *time.Duration, synopsis, help string) {
	f.value(synopsis, help, func(s string) (err error) {
		*v, err = parse.Duration(s)
		return err
	})
}
