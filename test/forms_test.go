package test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"mime/multipart"
	"path/filepath"
	"testing"

	"github.com/brisk/brisk"
)

// describeUpload answers with a form's note, the name and hash of its file, and the hash of the body.
func describeUpload(ctx *brisk.RequestCtx) {
	header, err := ctx.FormFile("doc")
	if err != nil {
		ctx.Error(err.Error(), brisk.StatusBadRequest)
		return
	}
	file, err := header.Open()
	if err != nil {
		ctx.Error(err.Error(), brisk.StatusInternalServerError)
		return
	}
	defer file.Close()
	sum := sha256.New()
	io.Copy(sum, file)
	fmt.Fprintf(ctx, "%s %s %x %x", ctx.FormValue("note"), header.Filename, sum.Sum(nil), sha256.Sum256(ctx.PostBody()))
}

func TestUploadedFormsArriveWholeAndLeaveNoFiles(t *testing.T) {
	const name = `résumé "1".txt`
	uploads := map[string]string{} // requests, by the answer to each
	for _, size := range []int{0, 5 << 20} {
		var body bytes.Buffer
		content, form := noise(size), multipart.NewWriter(&body)
		part, err := form.CreateFormFile("doc", name)
		must(t, err)
		part.Write(content)
		form.WriteField("note", "last")
		form.Close()
		answer := fmt.Sprintf("last %s %x %x", name, sha256.Sum256(content), sha256.Sum256(body.Bytes()))
		uploads[answer] = post("/", body.String(), "Content-Type: "+form.FormDataContentType())
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	inTurn(t, everyTransport, func(t *testing.T, tr transport) {
		for _, streamed := range []bool{false, true} {
			p := tr.start(t, &brisk.Server{Handler: describeUpload, MaxRequestBodySize: 8 << 20, StreamRequestBody: streamed}).dial()
			for answer, request := range uploads {
				p.send(request).reply().is(200, answer)
			}
			eventually(t, "the temporary files are gone", func() bool {
				files, _ := filepath.Glob(filepath.Join(dir, "multipart-*"))
				return len(files) == 0
			})
		}
	})
}
