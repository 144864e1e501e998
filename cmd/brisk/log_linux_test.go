package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brisk/brisk/internal/dev/testwait"
)

func TestServingGoesOnWhateverBecomesOfTheLog(t *testing.T) {
	t.Parallel()
	for fate, cause := range map[string]string{"full": "no space left", "closed": "broken pipe", "stalled": "stalled"} {
		t.Run(fate, func(t *testing.T) {
			t.Parallel()
			reader, writer, err := os.Pipe()
			must(t, err)
			defer reader.Close()
			defer writer.Close()
			args := strings.Fields("serve -log -addr 127.0.0.1:0")
			switch fate {
			case "full":
				args = append(args, "-log-file", "/dev/full")
			case "closed":
				reader.Close()
			}
			p := startWithOutput(t, writer, folder(t, "a", "here"), args...).awaitBanner(t)
			for range 100 { // more than a pipe holds
				get(t, p.url+"/"+strings.Repeat("long/", 400)).is(t, 404, "")
			}
			get(t, p.url+"/a").is(t, 200, "here")
			p.interrupt(t)
			contains(t, p.exits(t, 0).err, "lines lost from the access log: ", cause, "Stopped.")
		})
	}
}

func TestSIGHUPDoesNotEndAServer(t *testing.T) {
	t.Parallel()
	p := startServer(t, folder(t, "a", "here"), "serve")
	must(t, p.Process.Signal(syscall.SIGHUP))
	get(t, p.url+"/a").is(t, 200, "here")
	p.interrupt(t)
	p.exits(t, 0)
}

func TestARotatedLogIsReopenedByEveryProcess(t *testing.T) {
	for name, c := range map[string]struct {
		flags  string
		signal bool
	}{"SIGHUP": {"", true}, "prefork, no signal": {"-workers 1", false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			log := filepath.Join(dir, "access.log")
			has := func(file, part string) bool {
				text, _ := os.ReadFile(file)
				return strings.Contains(string(text), part)
			}
			p := startServer(t, dir, strings.Fields("serve -log-file access.log "+c.flags)...)
			get(t, p.url+"/before")
			testwait.Until(t, "the first line", func() bool { return has(log, "/before") })
			must(t, os.Rename(log, log+".1"))
			if c.signal {
				must(t, p.Process.Signal(syscall.SIGHUP))
			}
			testwait.Until(t, "the old file is closed", func() bool {
				for _, pid := range append(p.children(t), p.Process.Pid) {
					links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
					for _, link := range links {
						if target, _ := os.Readlink(link); strings.HasSuffix(target, "access.log.1") {
							return false
						}
					}
				}
				return true
			})
			get(t, p.url+"/after")
			p.interrupt(t)
			p.exits(t, 0)
			equal(t, "the new file has the next line", has(log, "/after"), true)
		})
	}
}
