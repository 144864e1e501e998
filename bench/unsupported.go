//go:build !linux

// Command bench runs only on Linux.
package main

import "log"

func main() { log.Fatal("bench: this needs Linux, to pin processes and read their CPU time") }
