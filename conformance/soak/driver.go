//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A run has a rest after each round of traffic: at least minRounds, and one a minute.
const (
	minRounds = 4
	roundTime = time.Minute
)

// A driver is the process that starts the servers, sends the traffic and judges both.
type driver struct {
	ctx   context.Context
	fail  context.CancelCauseFunc // the first failure ends the run
	dir   string
	began time.Time

	pulse     pulse
	traffic   *traffic
	chaos     *chaos
	children  []*child
	histories []*history
}

func drive() error {
	dir, err := os.MkdirTemp("", "brisk-soak-")
	if err != nil {
		return err
	}
	interrupted, stop := untilInterrupt()
	defer stop()
	d := &driver{dir: dir, began: time.Now()}
	d.ctx, d.fail = context.WithCancelCause(interrupted)
	go d.pulse.run(interrupted)

	if err = d.start(); err == nil {
		err = d.runRounds()
		d.printTables(os.Stdout)
	}
	if err != nil {
		d.fail(err)
	}
	profiled := d.ctx.Err() != nil && interrupted.Err() == nil && d.writeProfiles("last") == nil
	d.stop()

	if profiled {
		return fmt.Errorf("%w\nprofiles of the processes are in %s", context.Cause(d.ctx), dir)
	}
	return errors.Join(context.Cause(d.ctx), os.RemoveAll(dir))
}

func (d *driver) start() error {
	selected, err := selectKinds(*only)
	if err := errors.Join(err, fillFolder(d.dir)); err != nil {
		return err
	}
	config, err := trust(d.dir)
	if err != nil {
		return err
	}
	d.traffic = newTraffic(d.ctx, d.fail, selected, config)
	d.chaos = &chaos{traffic: d.traffic, dir: d.dir}
	stretchRuntime()

	for _, role := range []string{serverRole, backendRole, proxyRole, preforkRole} {
		c, err := startChild(role, d.dir, d.chaos.heard, d.fail)
		if err != nil {
			return err
		}
		d.children = append(d.children, c)
		if role != backendRole { // which has none of brisk
			d.histories = append(d.histories, &history{role: role, measure: c.measure})
		}
		if role == preforkRole {
			d.chaos.master = c.cmd.Process.Pid
		}
		if _, err := c.measure(); err != nil { // it answers once it is listening
			return err
		}
	}
	d.histories = append(d.histories, &history{role: driverRole, measure: func() (usage, error) {
		d.traffic.letGo()
		return measure(filepath.Join(d.dir, driverRole))
	}})
	return nil
}

func (d *driver) runRounds() error {
	defer d.traffic.watchByGRPC(targets[slices.IndexFunc(targets, duplex)])()
	d.traffic.warmUp()
	rounds := max(minRounds, int(*duration/roundTime))
	for n := 1; n <= rounds && d.ctx.Err() == nil; n++ {
		end := d.began.Add(*duration / time.Duration(rounds) * time.Duration(n))
		if err := d.round(end.Add(-settleTime)); err != nil {
			return err
		}
		if err := rest(d.ctx, d.histories, patience); err != nil {
			return err
		}
		d.printProgress(os.Stdout)
		if n == 1 {
			if err := d.writeProfiles("first"); err != nil {
				return err
			}
		}
	}
	return nil
}

// round sends traffic until the given time, or for as long as one pass of chaos takes.
func (d *driver) round(until time.Time) error {
	var flowing sync.WaitGroup
	defer flowing.Wait()
	stop := make(chan struct{})
	defer close(stop)
	flowing.Go(func() { d.traffic.flow(*rate, stop) })

	if err := d.chaos.run(d.ctx, until); err != nil {
		return err
	}
	return sleep(d.ctx, time.Until(until))
}

func (d *driver) writeProfiles(when string) error {
	for _, c := range d.children {
		_, _ = c.ask(orderProfile + when) // one that has died has failed the run already
	}
	return writeProfiles(d.dir, driverRole, when)
}

func (d *driver) stop() {
	if d.traffic != nil {
		d.traffic.close()
	}
	for _, c := range slices.Backward(d.children) {
		c.stop()
	}
}
