//go:build linux

package main

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	briskModule     = "github.com/brisk/brisk"
	fasthttpModule  = "github.com/valyala/fasthttp"
	fasthttpVersion = "v1.81.0"
)

// command is the program of a row in which brisk is cmd/brisk. The row's work starts it.
const command = "command"

// sourceFolders names each server's folder within a program's. brisk and fasthttp share their source.
var sourceFolders = map[string]string{brisk: "fast", fasthttp: "fast", nethttp: "std", hertz: "../hertz", floor: "floor", fastws: "fastws", coder: "coder", gws: "gws", nbio: "nbio", fastrouter: "fastrouter", fiber: "fiber", bare: "../hello/fast",
	quicgo: "quicgo", briskH2: "fast", generator: "load"}

func onBrisk(server string) bool { return server == brisk || server == bare || server == briskH2 }

func (env *environment) build(ctx context.Context, program, server string) error {
	if server == lean {
		server = fasthttp
	}
	log.Printf("building %s on %s", program, server)
	binary := env.binary(program, server)
	if program == command && server == brisk {
		return goBuild(ctx, "-C", env.checkout, "-o", binary, "./cmd/brisk")
	}
	args := []string{"-o", binary}
	if server == hertz {
		args = append(args, "-tags", "hertz")
	}
	folder, tag, tagged := strings.Cut(program, "+")
	if tagged {
		args = append(args, "-tags", tag+",nomsgpack") // gin's MessagePack takes long to compile, and is not used
	}
	if onBrisk(server) {
		modfile, err := env.writeBriskModfile()
		if err != nil {
			return err
		}
		args = append(args, "-mod=mod", "-modfile", modfile)
	}
	if err := goBuild(ctx, append(args, "./"+folder+"/"+sourceFolders[server])...); err != nil {
		return err
	}
	return checkLibrary(binary, server)
}

func goBuild(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"build"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// writeBriskModfile writes this module's go.mod with fasthttp replaced by compat. It replaces brisk itself already.
func (env *environment) writeBriskModfile() (string, error) {
	mod, err1 := os.ReadFile("go.mod")
	sums, err2 := os.ReadFile("go.sum")
	briskSums, err3 := os.ReadFile(filepath.Join(env.checkout, "go.sum"))
	if err := errors.Join(err1, err2, err3); err != nil {
		return "", err
	}
	mod = fmt.Appendf(mod, "\nreplace %s => %q\n", fasthttpModule, filepath.Join(env.checkout, "compat"))
	base := filepath.Join(env.cache, "brisk")
	return base + ".mod", errors.Join(os.WriteFile(base+".mod", mod, 0o644), os.WriteFile(base+".sum", append(sums, briskSums...), 0o644))
}

// checkLibrary makes sure that a binary holds the library that its figures will be credited to, and not the other.
func checkLibrary(binary, server string) error {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return err
	}
	var hasBrisk, hasFasthttp bool
	for _, dep := range info.Deps {
		hasBrisk = hasBrisk || dep.Path == briskModule
		if dep.Path == fasthttpModule && dep.Replace == nil {
			if hasFasthttp = true; dep.Version != fasthttpVersion {
				return fmt.Errorf("it holds fasthttp %s, but the targets are set against %s", dep.Version, fasthttpVersion)
			}
		}
	}
	if hasBrisk != onBrisk(server) || hasFasthttp != (server == fasthttp || server == fastws || server == fastrouter || server == fiber) {
		return fmt.Errorf("it holds the wrong library: brisk %v, fasthttp %v", hasBrisk, hasFasthttp)
	}
	return nil
}
