//go:build !unix

package main

import "log"

func main() { log.Fatal("reloads: it sends SIGHUP, which needs Unix") }
