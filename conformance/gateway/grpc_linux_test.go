package gateway

import (
	"context"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// shout answers each string with its capitals, and "fail" with an error. It says on ended how each call ended.
func shout(ended chan<- error) grpc.StreamHandler {
	return func(_ any, stream grpc.ServerStream) (err error) {
		defer func() { ended <- err }()
		sent, _ := metadata.FromIncomingContext(stream.Context())
		stream.SetTrailer(metadata.MD{"token-bin": sent["token-bin"]})
		for {
			var text wrapperspb.StringValue
			switch err := stream.RecvMsg(&text); {
			case err == io.EOF:
				return nil
			case err != nil:
				return err
			case text.Value == "fail":
				return status.Error(codes.NotFound, "no such word")
			}
			if err := stream.SendMsg(wrapperspb.String(strings.ToUpper(text.Value))); err != nil {
				return err
			}
		}
	}
}

func TestGRPCPasses(t *testing.T) {
	const method, token = "/Shouter/Shout", "\x00\xff"
	ended, ln := make(chan error, 1), listen(t)
	server := grpc.NewServer(grpc.UnknownServiceHandler(shout(ended)))
	go server.Serve(ln)
	defer server.Stop()
	conn, err := grpc.NewClient("passthrough:///"+start(t, "h2c://"+ln.Addr().String()).addr,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	must(t, err)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(t.Context(), "token-bin", token), patience)
	defer cancel()

	var answer wrapperspb.StringValue
	expect := func(t *testing.T, want codes.Code, err error, trailer metadata.MD) {
		t.Helper()
		if status.Code(err) != want || strings.Join(trailer["token-bin"], "") != token {
			t.Fatalf("the client got %v with %q, want %v", err, trailer, want)
		}
		if served := <-ended; status.Code(served) != want {
			t.Fatalf("the server's call ended with %v, want %v", served, want)
		}
	}
	converse := func(t *testing.T, ctx context.Context, texts ...string) grpc.ClientStream {
		stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
		must(t, err)
		for _, text := range texts {
			must(t, stream.SendMsg(wrapperspb.String(text)))
			if must(t, stream.RecvMsg(&answer)); answer.Value != strings.ToUpper(text) {
				t.Fatalf("got %.40q for %.40q", answer.Value, text)
			}
		}
		return stream
	}

	t.Run("unary, and an error that is only a header", func(t *testing.T) {
		for range 200 {
			for text, code := range map[string]codes.Code{"hello": codes.OK, "fail": codes.NotFound} {
				var trailer metadata.MD
				answer.Reset()
				err := conn.Invoke(ctx, method, wrapperspb.String(text), &answer, grpc.Trailer(&trailer))
				if expect(t, code, err, trailer); code == codes.OK && answer.Value != "HELLO" {
					t.Fatalf("got %q", answer.Value)
				}
			}
		}
	})
	t.Run("a stream that the client ends", func(t *testing.T) {
		stream := converse(t, ctx, append(strings.Fields(strings.Repeat("one two ", 200)), strings.Repeat("large", 600_000))...)
		must(t, stream.CloseSend())
		if err := stream.RecvMsg(&answer); err != io.EOF {
			t.Fatalf("the stream ended with %v", err)
		}
		expect(t, codes.OK, nil, stream.Trailer())
	})
	t.Run("a stream that the server ends", func(t *testing.T) {
		for i := range 100 {
			stream := converse(t, ctx, []string{"one"}[:i%2]...)
			must(t, stream.SendMsg(wrapperspb.String("fail")))
			err := stream.RecvMsg(&answer)
			expect(t, codes.NotFound, err, stream.Trailer())
		}
	})
	t.Run("a stream that is cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(ctx)
		converse(t, ctx, "one")
		cancel()
		if err := <-ended; status.Code(err) != codes.Canceled {
			t.Errorf("the server's call ended with %v", err)
		}
	})
}
