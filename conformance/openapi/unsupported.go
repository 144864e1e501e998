//go:build !linux

package main

import "log"

func main() { log.Fatal("openapi: the checks run in a network namespace, which needs Linux") }
