//go:build linux

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// isRust reports whether a server is a package of the workspace in the folder rust.
func isRust(server string) bool { return server == actix || server == may || server == hyper }

// buildRust returns the path of a server's binary. That is kept in the user's cache folder under a hash of its sources,
// since compiling takes minutes and cargo would link it again for each checkout.
func buildRust(ctx context.Context, server string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sources := sha256.New()
	for _, name := range []string{"Cargo.toml", "Cargo.lock", server + "/Cargo.toml", server + "/src/main.rs"} {
		text, err := os.ReadFile(filepath.Join("rust", name))
		if err != nil {
			return "", err
		}
		sources.Write(text)
	}
	cache = filepath.Join(cache, "brisk-bench")
	binary := filepath.Join(cache, fmt.Sprintf("%s-%.8x", server, sources.Sum(nil)))
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	log.Printf("building %s, which takes some minutes the first time", serverTitle(server))
	target, name := filepath.Join(cache, "cargo"), "peer-"+server
	cargo := exec.CommandContext(ctx, "cargo", "build", "--release", "--locked", "--quiet", "--target-dir", target, "--package", name)
	cargo.Dir = "rust"
	if output, err := cargo.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return binary, os.Rename(filepath.Join(target, "release", name), binary)
}
