package nethttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/h2c" //nolint:staticcheck // programs use it
)

func TestWhatAHandlerKeepsStaysValid(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		kept := make(chan *http.Request, 3)
		addr := r.serve(t, func(_ http.ResponseWriter, r *http.Request) { kept <- r })
		for _, id := range "abc" {
			req := must(http.NewRequest("POST", fmt.Sprintf("http://%s/%c?%[2]c", addr, id), strings.NewReader("body")))
			req.Header.Set("X-"+string(id), string(id))
			bodyOf(client.Do(req))
		}
		for _, id := range []string{"a", "b", "c"} {
			req := receive(t, kept)
			equal(t, "the request", req.URL.String()+req.Header.Get("X-"+id)+req.Host, "/"+id+"?"+id+id+addr)
			receive(t, req.Context().Done())
			equal(t, "the cause", context.Cause(req.Context()), context.Canceled)
			if rest, _ := io.ReadAll(req.Body); !strings.HasPrefix("body", string(rest)) {
				t.Errorf("a late read got %q", rest)
			}
		}
	})
}

func TestALateWriterReachesNoOtherRequest(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		var first http.ResponseWriter
		turn := make(chan struct{}, 1)
		addr, client := engine.serve(t, func(w http.ResponseWriter, _ *http.Request) {
			turn <- struct{}{}
			defer func() { <-turn }()
			if first == nil {
				first = w
				return
			}
			first.Header().Set("X", "late")
			first.WriteHeader(500)
			_, err := io.WriteString(first, "late")
			control := http.NewResponseController(first)
			fmt.Fprint(w, err != nil, control.Flush() != nil, control.SetWriteDeadline(time.Now()) != nil)
		}), newClient(t, http2)
		bodyOf(client.Get("http://" + addr))
		resp := must(client.Get("http://" + addr))
		equal(t, "the second response", resp.Status+resp.Header.Get("X")+bodyOf(resp, nil), "200 OKtrue true true")
	}
}

func TestPeerLeavingReachesChildContextsAndCloseNotify(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		ctx, leave := context.WithCancel(t.Context())
		cause := make(chan error)
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			child, cancel := context.WithTimeout(r.Context(), patience)
			defer cancel()
			leave()
			<-w.(http.CloseNotifier).CloseNotify() //nolint:staticcheck // frameworks use it
			<-child.Done()
			cause <- context.Cause(child)
		})
		bodyOf(client.Do(must(http.NewRequestWithContext(ctx, "GET", "http://"+addr, nil))))
		equal(t, "the cause", receive(t, cause), context.Canceled)
	})
}

func TestContinueIsSentAtTheFirstRead(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/read" {
				w.Write(must(io.ReadAll(r.Body)))
			}
		})
		const rest = " HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
		_, in := send(t, addr, "PUT /"+rest)
		resp := must(http.ReadResponse(in, nil))
		equal(t, "without a read", fmt.Sprint(resp.StatusCode, resp.Close), "200 true")
		c, in := send(t, addr, "PUT /read"+rest)
		equal(t, "with a read", must(http.ReadResponse(in, nil)).StatusCode, 100)
		io.WriteString(c, "hi")
		equal(t, "the body", bodyOf(http.ReadResponse(in, nil)), "hi")
	})
}

func TestFullDuplexEchoesPieceByPiece(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			equal(t, "EnableFullDuplex", control.EnableFullDuplex(), nil)
			for piece := make([]byte, 1); control.Flush() == nil; w.Write(piece) {
				if n, _ := r.Body.Read(piece); n == 0 {
					return
				}
			}
		})
		body, upload := io.Pipe()
		resp := must(client.Post("http://"+addr, "", body))
		equal(t, "the type after an early flush", len(resp.Header["Content-Type"]), 0)
		for _, piece := range []string{"a", "b"} {
			io.WriteString(upload, piece)
			equal(t, "the echo", string(must(io.ReadAll(io.LimitReader(resp.Body, 1)))), piece)
		}
		upload.Close()
		equal(t, "the rest", bodyOf(resp, nil), "")
	}, adapted)
}

func TestClosingAStreamsBodyEndsItsReadButNotItsContext(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			failed := make(chan error)
			go func() {
				_, err := r.Body.Read(make([]byte, 1))
				failed <- err
			}()
			r.Context().Done()
			runtime.Gosched()
			r.Body.Close()
			fmt.Fprint(w, <-failed != nil, r.Context().Err())
		})
		body, upload := io.Pipe()
		defer upload.Close()
		equal(t, "the body", bodyOf(newClient(t, true).Post("http://"+addr, "", body)), "true <nil>")
	})
}

func TestWritesPastTheDeadlineFail(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		failed := make(chan error, 1)
		addr := r.serve(t, func(w http.ResponseWriter, _ *http.Request) {
			control := http.NewResponseController(w)
			control.Flush()
			err := control.SetWriteDeadline(time.Now().Add(-time.Second))
			for i := 0; err == nil && i < 1000; i++ {
				_, err = io.WriteString(w, filler[:5000])
			}
			failed <- err
		})
		resp, err := client.Get("http://" + addr)
		if err == nil {
			_, err = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		equal(t, "the client fails", err != nil, true)
		if err := receive(t, failed); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the write returned %v", err)
		}
	}, adapted)
}

func TestWriteTimeoutResetsAStreamWhoseHandlerIsNotWriting(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.NewResponseController(w).SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
			<-r.Context().Done()
		})
		equal(t, "the reset", strings.Contains(bodyOf(newClient(t, true).Get("http://"+addr)), "INTERNAL_ERROR"), true)
	})
}

func TestAnAbortedHandlerSendsNoStatus(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		addr := r.serve(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/exit" {
				runtime.Goexit()
			}
			panic(http.ErrAbortHandler)
		})
		for _, path := range []string{"/abort", "/exit"} {
			if r == adapted && path == "/exit" {
				continue // there it counts as any other panic
			}
			if resp, err := client.Get("http://" + addr + path); err == nil {
				t.Errorf("%s: got %s", path, resp.Status)
			}
		}
	}, adapted)
}

func TestLargeWritesReachThePeerWithoutAFlush(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			io.WriteString(w, filler[:10_000])
			<-r.Context().Done()
		})
		resp := must(client.Get("http://" + addr))
		defer resp.Body.Close()
		must(io.ReadFull(resp.Body, make([]byte, 4000)))
	})
}

func TestHijackGivesTheConnectionItselfAndWhatWasReadAhead(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			r.Context().Done()
			w.Header().Set("Connection", "Upgrade")
			w.Header().Set("Upgrade", "echo")
			w.WriteHeader(http.StatusSwitchingProtocols)
			c, buffered, err := http.NewResponseController(w).Hijack()
			_, late := w.Write(nil)
			ahead := must(buffered.Peek(buffered.Reader.Buffered()))
			fmt.Fprintln(must(c, err).(*net.TCPConn), string(ahead), late)
			go func() {
				defer c.Close()
				io.Copy(c, c)
			}()
		})
		c, in := send(t, addr, get+"early")
		equal(t, "the status", must(http.ReadResponse(in, nil)).StatusCode, 101)
		equal(t, "the first line", must(in.ReadString('\n')), "early "+http.ErrHijacked.Error()+"\n")
		io.WriteString(c, "later\n")
		equal(t, "the echo", must(in.ReadString('\n')), "later\n")
	})
}

func TestAHandlerCanSpeakHTTP2Itself(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr, _ := r.start(t, &http.Server{Protocols: protocols(true, false), Handler: h2c.NewHandler(http.HandlerFunc(hello), new(http2.Server))}) //nolint:staticcheck // programs use it
		equal(t, "the protocol", bodyOf(newClient(t, true).Get("http://"+addr)), "HTTP/2.0")
	})
}

func TestFilesAreSentAndLeftAtTheirEnd(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	os.WriteFile(name, []byte(filler), 0o600)
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		copied := make(chan string, 1)
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/copy" {
				http.ServeFile(w, r, name)
				return
			}
			file := must(os.Open(name))
			defer file.Close()
			w.Header().Set("Content-Length", strconv.Itoa(len(filler)))
			n, err := io.Copy(w, file)
			copied <- fmt.Sprint(n, err, must(file.Seek(0, io.SeekCurrent)))
		})
		equal(t, "the copy", bodyOf(client.Get("http://"+addr+"/copy")) == filler, true)
		equal(t, "its result", receive(t, copied), fmt.Sprint(len(filler), nil, len(filler)))
		req := must(http.NewRequest("GET", "http://"+addr+"/file", nil))
		equal(t, "the file", bodyOf(client.Do(req)) == filler, true)
		req.Header.Set("Range", "bytes=10-99999")
		equal(t, "the range", bodyOf(client.Do(req)) == filler[10:100_000], true)
	})
}

func TestMaxBytesReaderEndsTheConnectionOnlyPastItsLimit(t *testing.T) {
	eachRig(t, func(t *testing.T, r rig) {
		addr := r.serve(t, func(w http.ResponseWriter, r *http.Request) {
			limited := http.MaxBytesReader(w, r.Body, 10)
			status := http.StatusRequestEntityTooLarge
			if r.URL.Path == "/assigned" {
				r.Body, status = limited, http.StatusBadRequest
			}
			if _, err := io.ReadAll(limited); err != nil {
				w.WriteHeader(status)
			}
		})
		for _, path := range []string{"/assigned", "/local"} {
			for _, size := range []int{10, 11, 100} {
				resp := must(newClient(t, false).Post("http://"+addr+path, "", strings.NewReader(filler[:size])))
				equal(t, fmt.Sprint(path, size), resp.Close, size > 10)
				resp.Body.Close()
			}
		}
	})
}

func TestStandardHandlersWork(t *testing.T) {
	eachRigAndProtocol(t, func(t *testing.T, r rig, client *http.Client) {
		backend := r.serve(t, func(w http.ResponseWriter, r *http.Request) { w.Write(must(io.ReadAll(r.Body))) })
		mux := http.NewServeMux()
		mux.HandleFunc("GET /users/{id}", func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Pattern+r.PathValue("id")) })
		mux.Handle("/slow", http.TimeoutHandler(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-t.Context().Done() }), time.Millisecond, "late"))
		mux.Handle("/proxy", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend}))
		site := "http://" + r.serve(t, mux.ServeHTTP)
		equal(t, "ServeMux", bodyOf(client.Get(site+"/users/a%2Fb")), "GET /users/{id}a/b")
		equal(t, "TimeoutHandler", bodyOf(client.Get(site+"/slow")), "late")
		equal(t, "ReverseProxy", bodyOf(client.Post(site+"/proxy", "", struct{ io.Reader }{strings.NewReader(filler)})) == filler, true)
	})
}
