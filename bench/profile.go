//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

func (env *environment) profilePath(r row, server, round string) string {
	return filepath.Join(env.cache, r.name+"."+server+"."+round+".pprof")
}

func (env *environment) topPath(r row, server string) string {
	return filepath.Join(env.cache, r.name+"."+server+".top.txt")
}

// profiles returns the files of all rounds and workers.
func (env *environment) profiles(r row, server string) []string {
	files, _ := filepath.Glob(env.profilePath(r, server, "*")) // writeTop reports finding none
	return files
}

func (env *environment) removeProfiles(r row, server string) {
	for _, file := range append(env.profiles(r, server), env.topPath(r, server)) {
		os.Remove(file)
	}
}

// writeTop merges a server's profiles, and lists the functions that took most of its time.
func (env *environment) writeTop(ctx context.Context, r row, server string) error {
	files := env.profiles(r, server)
	if len(files) == 0 {
		return fmt.Errorf("there is no profile %s", env.profilePath(r, server, "*"))
	}
	args := []string{"tool", "pprof", "-top", "-nodecount=30", "-symbolize=none", "-output", env.topPath(r, server)}
	if output, err := exec.CommandContext(ctx, "go", append(args, files...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("go tool pprof: %w\n%s", err, output)
	}
	log.Printf("  %s, from %s", env.topPath(r, server), filepath.Base(env.profilePath(r, server, "*")))
	return nil
}
