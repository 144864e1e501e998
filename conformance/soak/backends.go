//go:build linux

package main

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// The backend role is two servers of other projects, which the proxy reaches by a request's path.
const (
	grpcAddr, grpcPrefix       = "127.0.0.1:8040", "/Soak/"
	retiringAddr, retiringPage = "127.0.0.1:8041", "retiring"

	// retireEvery is how many requests the retiring backend answers between two GOAWAYs.
	retireEvery = 10

	echoMethod = grpcPrefix + "Echo" // returns each message
	tickMethod = grpcPrefix + "Tick" // returns the first message again and again, and reads no other
	// tickPause is longer than settleTime, since each tick starts a goroutine in the proxy for a moment.
	tickPause = 10 * time.Second
)

func playBackends() error {
	grpcListener, grpcErr := net.Listen("tcp4", grpcAddr)
	retiringListener, err := net.Listen("tcp4", retiringAddr)
	if err := errors.Join(grpcErr, err); err != nil {
		return err
	}
	retiring := &http.Server{Handler: new(retiringBackend), Protocols: new(http.Protocols)}
	retiring.Protocols.SetUnencryptedHTTP2(true)
	go func() { log.Fatal(retiring.Serve(retiringListener)) }()
	go func() { log.Fatal(grpc.NewServer(grpc.UnknownServiceHandler(serveGRPC)).Serve(grpcListener)) }()
	obey(backendRole, func() {})
	return nil
}

// A retiringBackend echoes requests, and refuses one that it has seen before. net/http retires a connection
// with a single GOAWAY, so the requests that are on their way are dropped, and the proxy must send them again.
type retiringBackend struct {
	requests atomic.Int64
	seen     sync.Map // of tokens
}

func (b *retiringBackend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(tokenField, r.Header.Get(tokenField))
	body, err := readBody(r.Body)
	if _, twice := b.seen.LoadOrStore(r.Header.Get(tokenField), true); twice {
		err = errors.New("the request was delivered twice")
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if b.requests.Add(1)%retireEvery == 0 {
		w.Header().Set("Connection", "close")
	}
	_, _ = w.Write(body) // the driver notices a failure
}

func serveGRPC(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	for {
		var message wrapperspb.BytesValue
		err := stream.RecvMsg(&message)
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = stream.SendMsg(&message)
		}
		for method == tickMethod && err == nil {
			time.Sleep(tickPause)
			err = stream.SendMsg(&message)
		}
		if err != nil {
			return err
		}
	}
}
