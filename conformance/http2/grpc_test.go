//go:build linux

package http2

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/brisk/brisk"
)

// shouter is a gRPC service that answers each string with its capitals.
func shouter(ctx *brisk.RequestCtx) {
	ctx.SetContentType("application/grpc")
	in, header := ctx.RequestBodyStream(), &ctx.Response.Header
	header.Set("Grpc-Status", "0")
	switch string(ctx.Path()) {
	case "/Shouter/Once":
		_ = header.SetTrailer("Grpc-Status")
		shout(ctx, in)
	case "/Shouter/Each":
		_ = header.SetTrailer("Grpc-Status")
		ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
			for shout(w, in) && w.Flush() == nil {
			}
		})
	default:
		header.Set("Grpc-Status", "12")
	}
}

// shout answers one message, and reports whether there was one.
func shout(w io.Writer, r io.Reader) bool {
	var prefix [5]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return false
	}
	var text wrapperspb.StringValue
	encoded, err := io.ReadAll(io.LimitReader(r, int64(binary.BigEndian.Uint32(prefix[1:]))))
	if err != nil || proto.Unmarshal(encoded, &text) != nil {
		return false
	}
	if encoded, err = proto.Marshal(wrapperspb.String(strings.ToUpper(text.Value))); err == nil {
		_, err = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(encoded))), encoded...))
	}
	return err == nil
}

func TestGRPCClient(t *testing.T) {
	eachSite(t, true, shouter, func(t *testing.T, s site) {
		security := insecure.NewCredentials()
		if s.tls {
			security = credentials.NewTLS(s.clientTLS())
		}
		conn, err := grpc.NewClient("passthrough:///"+s.addr.String(), grpc.WithTransportCredentials(security), grpc.WithNoProxy())
		must(t, err)
		defer conn.Close()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()

		var answer wrapperspb.StringValue
		must(t, conn.Invoke(ctx, "/Shouter/Once", wrapperspb.String("hello"), &answer))
		expectText(t, answer.Value, "HELLO")
		if err := conn.Invoke(ctx, "/Shouter/Whisper", &answer, &answer); status.Code(err) != codes.Unimplemented {
			t.Errorf("an unknown method gave %v", err)
		}

		stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/Shouter/Each")
		must(t, err)
		for _, text := range append(strings.Fields(strings.Repeat("one two ", 500)), upload) {
			must(t, stream.SendMsg(wrapperspb.String(text)))
			must(t, stream.RecvMsg(&answer))
			expectText(t, answer.Value, strings.ToUpper(text))
		}
		must(t, stream.CloseSend())
		if err := stream.RecvMsg(&answer); err != io.EOF {
			t.Errorf("the stream ended with %v", err)
		}
	})
}
