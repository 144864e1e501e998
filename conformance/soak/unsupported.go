//go:build !linux

package main

import "log"

func main() { log.Fatal("soak: it runs in a network namespace, which needs Linux") }
