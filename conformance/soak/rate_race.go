//go:build linux && race

package main

// The race detector makes a visit several times dearer.
const defaultRate = 40
