package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A manual is what help says of a command, apart from its flags.
type manual struct {
	name, arguments string
	summary, detail string
	examples        []example
}

type example struct{ arguments, effect string }

func printOverview(out io.Writer) {
	w := columns(out)
	defer func() { _ = w.Flush() }()
	fmt.Fprint(w, "brisk is a fast HTTP server, reverse proxy and load generator.\n\nUsage:\n")
	for _, cmd := range commands() {
		m := cmd.manual()
		fmt.Fprintf(w, "  brisk %s %s\t%s\n", m.name, m.arguments, m.summary)
	}
	fmt.Fprint(w, "  brisk help COMMAND\tshow a command's flags\n  brisk -version\tshow the version\n\nExamples:\n")
	for _, cmd := range commands() {
		m := cmd.manual()
		m.examples[0].print(w, m.name)
	}
}

func printManual(out io.Writer, m manual, flags *flagSet) {
	w := columns(out)
	defer func() { _ = w.Flush() }()
	fmt.Fprintf(w, "Usage: brisk %s %s\n\n%s\n\nExamples:\n", m.name, m.arguments, m.detail)
	for _, e := range m.examples {
		e.print(w, m.name)
	}
	fmt.Fprint(w, "\nFlags, before or after the arguments:\n")
	for _, f := range flags.listed {
		fmt.Fprintf(w, "  -%s\t%s\n", f.synopsis, strings.ReplaceAll(f.help, "\n", "\n\t"))
	}
}

func (e example) print(w io.Writer, command string) {
	fmt.Fprintf(w, "  # %s\n  %s\n", e.effect, strings.TrimSpace("brisk "+command+" "+e.arguments))
}

func columns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }
