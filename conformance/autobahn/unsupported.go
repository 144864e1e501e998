//go:build !linux

package main

import "log"

func main() { log.Fatal("autobahn: the suite runs in a network namespace, which needs Linux") }
