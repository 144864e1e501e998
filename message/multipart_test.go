package message_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/brisk/brisk/compress"
	"github.com/brisk/brisk/message"
)

const (
	partStart   = "--b\r\nContent-Disposition: form-data; "
	browserForm = partStart + "name=\"tag\"\r\n\r\none\r\n" +
		partStart + "name=\"tag\"\r\n\r\n\r\n" +
		partStart + "name=\"doc\"; filename=\"résumé \\\"1\\\".txt\"\r\nContent-Type: text/plain\r\n\r\ntext\r\n" +
		partStart + "name=doc; filename*=UTF-8''%E2%82%AC.txt\r\n\r\n\r\n--b--\r\n"
	browserSummary = `tag=["one" ""] doc="résumé \"1\".txt":"text" doc="€.txt":"" `
	formHead       = postHead + "Content-Type: multipart/form-data; boundary=b\r\n"
)

func formRequest(body string) *message.Request {
	req := new(message.Request)
	req.Header.SetMultipartFormBoundary("b")
	req.SetBodyString(body)
	return req
}

func summary(t *testing.T, form *multipart.Form) (text string) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(form.Value)) {
		text += fmt.Sprintf("%s=%q ", name, form.Value[name])
	}
	for _, name := range slices.Sorted(maps.Keys(form.File)) {
		for _, header := range form.File[name] {
			file, err := header.Open()
			wantError(t, "Open", err, nil)
			content, _ := io.ReadAll(file)
			file.Close()
			text += fmt.Sprintf("%s=%q:%q ", name, header.Filename, content)
		}
	}
	return text
}

func TestFormIsParsedAndTheBodyStaysAsSent(t *testing.T) {
	for _, body := range []string{
		browserForm, "preamble\r\n" + browserForm + "epilogue",
		strings.TrimSuffix(browserForm, "\r\n"), strings.ReplaceAll(browserForm, "\r\n", "\n"),
		string(compress.AppendGzipBytes(nil, []byte(browserForm))),
	} {
		for _, streamed := range []bool{false, true} {
			req := formRequest(body)
			if body[0] == 0x1f {
				req.Header.SetContentEncoding("gzip")
			}
			if streamed {
				req.SetBodyStream(trickle(body), -1)
			}
			form, err := req.MultipartForm()
			wantError(t, body, err, nil)
			wantText(t, "form", summary(t, form), browserSummary)
			wantText(t, "body", req.Body(), body)
			if streamed {
				replayed, _ := io.ReadAll(req.BodyStream())
				wantText(t, "stream", replayed, body)
			}
			if again, _ := req.MultipartForm(); again != form {
				t.Error("the form was parsed twice")
			}
		}
	}
}

func TestBadFormsAreErrors(t *testing.T) {
	_, err := new(message.Request).MultipartForm()
	wantError(t, "no type", err, message.ErrNoMultipartForm)
	for size := range len(browserForm) - len("\r\n") {
		if _, err := formRequest(browserForm[:size]).MultipartForm(); err == nil {
			t.Errorf("%q passed for a whole form", browserForm[:size])
		}
	}
	for limit := 1; limit < len(browserForm); limit++ {
		_, err = formRequest(browserForm).MultipartFormWithLimit(limit)
		wantError(t, fmt.Sprint("limit ", limit), err, message.ErrBodyTooLarge)
	}
	_, err = formRequest(browserForm).MultipartFormWithLimit(len(browserForm))
	wantError(t, "exact limit", err, nil)
	_, err = formRequest(strings.Repeat(partStart+"name=a\r\n\r\n\r\n", 1001) + "--b--").MultipartForm()
	wantError(t, "1,001 parts", err, multipart.ErrMessageTooLarge)
}

// upload returns a request with one part of the given size, which is made as it is read.
func upload(disposition string, size int) *bufio.Reader {
	start, end := partStart+disposition+"\r\n\r\n", "\r\n--b--\r\n"
	head := fmt.Sprintf("%sContent-Length: %d\r\n\r\n", formHead, len(start)+size+len(end))
	zeros := readerFunc(func(p []byte) (int, error) { clear(p); return len(p), nil })
	return bufio.NewReader(io.MultiReader(strings.NewReader(head+start), io.LimitReader(zeros, int64(size)), strings.NewReader(end)))
}

// watchTempFiles moves the temporary directory, and returns a count of what is in it or, on Linux, is open there.
func watchTempFiles(t *testing.T) (count func() int) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	return func() int {
		files, _ := os.ReadDir(dir)
		n := len(files)
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, dir) {
				n++
			}
		}
		return n
	}
}

func TestLargeUploadStaysOutOfMemoryAndLeavesNoFile(t *testing.T) {
	const size = 48 << 20
	saved := filepath.Join(t.TempDir(), "saved")
	tempFiles := watchTempFiles(t)
	for _, read := range []func(*message.Request, *bufio.Reader, int, ...bool) error{
		(*message.Request).ContinueReadBody, (*message.Request).ContinueReadBodyStream,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		var req message.Request
		r := upload(`name="f"; filename="big"`, size)
		wantError(t, "header", req.Header.Read(r), nil)
		wantError(t, "body", read(&req, r, 0), nil)
		form, err := req.MultipartForm()
		wantError(t, "form", err, nil)
		wantError(t, "save", message.SaveMultipartFile(form.File["f"][0], saved), nil)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/2 {
			t.Errorf("an upload of %d bytes allocated %d", size, allocated)
		}
		if info, err := os.Stat(saved); err != nil || info.Size() != size || tempFiles() == 0 {
			t.Errorf("saved %v, %v, from %d temporary files", info, err, tempFiles())
		}
		if req.Reset(); tempFiles() != 0 {
			t.Errorf("Reset left %d temporary files", tempFiles())
		}
	}
}

func TestSpooledBodyIsCopiedWrittenAndLoaded(t *testing.T) {
	tempFiles := watchTempFiles(t)
	text, _ := io.ReadAll(upload(`name="long"`, 12<<20))
	_, body, _ := bytes.Cut(text, []byte("\r\n\r\n"))
	var req, copied message.Request
	wantError(t, "Read", req.Read(wire(string(text))), nil)
	req.CopyTo(&copied)
	req.Reset()
	form, err := copied.MultipartForm()
	wantError(t, "form", err, nil)
	if len(form.Value["long"][0]) != 12<<20 || copied.String() != string(text) || !bytes.Equal(copied.Body(), body) {
		t.Error("the copy is not the request that was sent")
	}
	if tempFiles() != 0 {
		t.Error("the spool outlived its loading")
	}
}

func TestCutOffUploadLeavesNoFile(t *testing.T) {
	tempFiles := watchTempFiles(t)
	cutOff := func() *bufio.Reader {
		return bufio.NewReader(io.LimitReader(upload(`name="f"; filename="big"`, 6<<20), 5<<20))
	}
	var req message.Request
	wantError(t, "Read", req.Read(cutOff()), io.ErrUnexpectedEOF)
	r := cutOff()
	wantError(t, "header", req.Header.Read(r), nil)
	wantError(t, "stream", req.ContinueReadBodyStream(r, 0), nil)
	for range 2 {
		_, err := req.MultipartForm()
		wantError(t, "form", err, io.ErrUnexpectedEOF)
	}
	if tempFiles() != 0 {
		t.Errorf("%d temporary files are left", tempFiles())
	}
}

func TestWriteMultipartFormKeepsTextAsText(t *testing.T) {
	for value, ok := range map[string]bool{"x--b": true, "--b": false, "x\r\n--b--": false, "x\n--bb": false} {
		err := message.WriteMultipartForm(io.Discard, &multipart.Form{Value: map[string][]string{"k": {value}}}, "b")
		if (err == nil) != ok {
			t.Errorf("value %q gives error %v", value, err)
		}
	}
	form, _ := formRequest(browserForm).MultipartForm()
	form.File["doc"][0].Header.Set("Note", "a\r\n\r\nb")
	var text strings.Builder
	wantError(t, "write", message.WriteMultipartForm(&text, form, "b"), nil)
	again, err := formRequest(text.String()).MultipartForm()
	wantError(t, "read", err, nil)
	wantText(t, "form", summary(t, again), browserSummary)
}

// FuzzMultipartForm wants one outcome from memory and from a stream, and the body unchanged by it.
func FuzzMultipartForm(f *testing.F) {
	f.Add(browserForm)
	f.Add("--b--")
	f.Fuzz(func(t *testing.T, body string) {
		form, err := formRequest(body).MultipartForm()
		streamed := formRequest("")
		streamed.SetBodyStream(trickle(body), -1)
		streamedForm, streamedErr := streamed.MultipartForm()
		if err == nil && streamedErr == nil {
			wantText(t, "streamed form", summary(t, streamedForm), summary(t, form))
			wantText(t, "streamed body", streamed.Body(), body)
		}
		if err == nil && !strings.Contains(body, "--b--") {
			t.Errorf("%q has no end, and was accepted", body)
		}
	})
}
