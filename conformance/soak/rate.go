//go:build linux && !race

package main

const defaultRate = 150
