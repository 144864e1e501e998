//go:build !linux

package main

import "log"

func main() { log.Fatal("cachetests: the suite runs in a network namespace, which needs Linux") }
