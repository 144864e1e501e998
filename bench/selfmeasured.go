//go:build linux

package main

import "github.com/brisk/brisk/bench/workload"

// selfMeasured is work that a program does and measures by itself, on one core, with [workload.Measure].
type selfMeasured struct{}

func (selfMeasured) measure(t *trial) (sample, error) {
	// With no kernel and no second process in it, a third of the time gives a steady figure.
	p, err := t.startProgram(t.serverCore, "-time", (*duration / 3).String())
	if err != nil {
		return nil, err
	}
	var r workload.Result
	if err := t.result(p, *duration+patience, &r); err != nil {
		return nil, err
	}
	return sample{
		perSecond: r.Requests / r.Seconds, perCPUSecond: r.Requests / r.CPUSeconds,
		allocations: r.Allocations / r.Requests, responseBytes: float64(r.ResponseBytes),
	}, nil
}
