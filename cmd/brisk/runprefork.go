package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/cmd/brisk/internal/gateway"
	"github.com/brisk/brisk/prefork"
)

func (r *runCommand) prefork(c console) *prefork.Prefork {
	return &prefork.Prefork{Logger: newLogger(c.err), ShutdownGracePeriod: r.host.drain}
}

func (r *runCommand) runMaster(ctx context.Context, first *config.Config, c console) error {
	p := r.prefork(c)
	p.Workers, p.RecoverThreshold = first.Workers, 2*first.Workers
	p.OnMasterReady = func(pids []int) error {
		r.announce(first, fmt.Sprintf(" (workers: %d)", len(pids)), c)
		return nil
	}
	stopped := make(chan error, 1)
	go func() { stopped <- p.Run(&gatewayService{first: first, bound: r.bound}) }()
	return r.host.awaitWorkers(ctx, stopped, c)
}

// A gatewayService is a prefork.Service, whose settings are a config.Config as JSON.
type gatewayService struct {
	*gateway.Gateway // in a worker

	// In the master.
	first *config.Config
	bound map[config.Address]net.Addr
}

func (s *gatewayService) Load(current []byte, bind func(network, addr string) (net.Addr, error)) (_ []byte, err error) {
	next := s.first
	if current != nil {
		var served config.Config
		if err = json.Unmarshal(current, &served); err == nil {
			next, err = reload(&served)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, l := range next.Listeners {
		local, failure := bind(l.Address.Network(), l.Address.String())
		if s.bound[l.Address] = local; failure != nil {
			err = errors.Join(err, bindMistake(next, l, failure))
		}
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(next)
}

func (s *gatewayService) Apply(settings []byte, listen func(network, addr string) (net.Listener, error)) error {
	var next config.Config
	if err := json.Unmarshal(settings, &next); err != nil {
		return err
	}
	return s.Gateway.Apply(&next, func(l config.Listener) (net.Listener, error) {
		return listen(l.Address.Network(), l.Address.String())
	})
}
