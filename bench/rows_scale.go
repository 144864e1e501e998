//go:build linux

package main

import (
	"fmt"
	"strconv"
	"time"
)

// scaleWorkers keeps each worker of the largest row under 20,000 descriptors. All rows have as many, so that they compare.
const scaleWorkers = 8

// scaleRows keep 512 connections busy among more and more that are idle.
func scaleRows() (rows []row) {
	// The extra time makes sure that a sweep of the idle connections falls in the window.
	busy := load{exchange: hello, connections: 512, extraTime: 2 * time.Second}
	for _, total := range []int{1500, 15000, 150000} {
		rows = append(rows, row{
			name: fmt.Sprint("scale", total), title: fmt.Sprintf("%s connections, %d of them busy", number(float64(total)), busy.connections),
			program: "crowd", args: []string{"-workers", strconv.Itoa(scaleWorkers)}, servers: []string{brisk, fasthttp, lean},
			work:      crowd{busy: busy, total: total, workers: scaleWorkers},
			targets:   noSlower,
			maxRounds: 2,
		})
	}
	return rows
}
