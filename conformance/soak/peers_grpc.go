//go:build linux

package main

import (
	"context"
	"io"
	"math/rand/v2"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// A grpcStream is a bidirectional call, on a connection of its own that is closed when its context ends.
type grpcStream struct{ grpc.ClientStream }

func (t *traffic) openGRPC(ctx context.Context, to *target, method string) (grpcStream, error) {
	security := insecure.NewCredentials()
	if to.tls {
		security = credentials.NewTLS(t.tls)
	}
	conn, err := grpc.NewClient("passthrough:///"+to.addr(), grpc.WithTransportCredentials(security), grpc.WithNoProxy(), grpc.WithDisableRetry())
	if err != nil {
		return grpcStream{}, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	return grpcStream{stream}, err
}

// send leaves a failure to the next expect, which learns its cause.
func (s grpcStream) send(message []byte) { _ = s.SendMsg(wrapperspb.Bytes(message)) }

func (s grpcStream) expect(want []byte) error {
	var got wrapperspb.BytesValue
	if err := s.RecvMsg(&got); err != nil {
		return err
	}
	return compare("a gRPC message", got.Value, want)
}

// converseByGRPC exchanges a few messages, and expects the status OK in the trailers.
func converseByGRPC(v *visit) error {
	v.client = "gRPC"
	s, err := v.openGRPC(v.ctx, v.to, echoMethod)
	if err != nil {
		return err
	}
	for range 1 + rand.IntN(maxBatch) {
		message := newToken().upload(someSize(128 << 10))
		s.send(message)
		if err := s.expect(message); err != nil {
			return err
		}
		v.count()
	}
	_ = s.CloseSend() // it never fails
	if err := s.RecvMsg(new(wrapperspb.BytesValue)); err != io.EOF {
		return wrong("a gRPC stream ended with %v", err)
	}
	return nil
}

// watchByGRPC keeps a stream open until stop is called, with a client that is silent after its first message.
func (t *traffic) watchByGRPC(to *target) (stop func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		message := []byte(newToken())
		s, err := t.openGRPC(ctx, to, tickMethod)
		if err == nil {
			s.send(message)
		}
		for err == nil {
			err = s.expect(message)
		}
		if ctx.Err() == nil {
			t.fail(wrong("the gRPC stream that should last the whole run has ended: %v", err))
		}
	})
	return func() { cancel(); watching.Wait() }
}
