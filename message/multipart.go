package message

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"os"
	"slices"
	"strings"
)

var (
	// ErrNoMultipartForm is the error for a form that is asked of a request whose type is not multipart/form-data with a boundary.
	ErrNoMultipartForm = errors.New("brisk: request content-type has bad boundary or is not multipart/form-data")

	// ErrMissingFile is the error for a file that is asked of a form that has none by that name.
	ErrMissingFile = errors.New("brisk: there is no uploaded file associated with the given key")

	errBoundaryInPart = errors.New("a line of it starts with the boundary")
)

// MultipartForm returns the form in a multipart/form-data body, which it parses on first use.
//
// The form may have 1,000 parts and 10,000 header fields. Files that don't fit in memory go to the temporary
// directory, until the body is changed or the request is reset. A compressed body may expand to 256 MB.
func (req *Request) MultipartForm() (*multipart.Form, error) { return req.MultipartFormWithLimit(0) }

// MultipartFormWithLimit is MultipartForm for a body of at most maxBodySize bytes, if that is positive, before and after
// it is decompressed. For more, its error wraps ErrBodyTooLarge. A form that is parsed already is returned as it is.
func (req *Request) MultipartFormWithLimit(maxBodySize int) (*multipart.Form, error) {
	if form := req.body().Form(); form != nil {
		return form, nil
	}
	boundary := req.Header.MultipartFormBoundary()
	if len(boundary) == 0 {
		return nil, ErrNoMultipartForm
	}
	coding, err := declaredCoding(&req.head().Header)
	if err != nil {
		return nil, err
	}
	return req.body().ParseForm(string(boundary), coding, maxBodySize)
}

// RemoveMultipartFormFiles forgets the parsed form, and removes its temporary files. Reset does so too.
func (req *Request) RemoveMultipartFormFiles() { req.body().RemoveForm() }

// SaveMultipartFile copies an uploaded file to path. If that fails, it leaves no partial file.
// The path is used as it is: never build it from fh.Filename, which the peer chose, without checking that.
func SaveMultipartFile(fh *multipart.FileHeader, path string) (err error) {
	src, err := fh.Open()
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	if err = cmp.Or(err, dst.Close()); err != nil {
		if info, statErr := os.Lstat(path); statErr == nil && info.Mode().IsRegular() {
			os.Remove(path)
		}
	}
	return err
}

// WriteMultipartForm writes f as a multipart body: the values and then the files, each in the order of their names.
// A part with a line that starts with "--" and the boundary is an error, as it would end the part early.
func WriteMultipartForm(w io.Writer, f *multipart.Form, boundary string) error {
	form := multipart.NewWriter(w)
	if err := form.SetBoundary(boundary); err != nil {
		return fmt.Errorf("brisk: cannot use the form boundary %q: %w", boundary, err)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Value)) {
		for _, value := range f.Value[name] {
			if err := writeFormValue(form, name, value); err != nil {
				return fmt.Errorf("brisk: cannot write the form value %q: %w", name, err)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.File)) {
		for _, file := range f.File[name] {
			if err := writeFormFile(form, name, file); err != nil {
				return fmt.Errorf("brisk: cannot write the form file %q: %w", name, err)
			}
		}
	}
	return form.Close()
}

func writeFormValue(form *multipart.Writer, name, value string) error {
	part, err := form.CreateFormField(name)
	if err == nil {
		_, err = io.WriteString(newPartWriter(part, form.Boundary()), value)
	}
	return err
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ", "\x00", " ")

func writeFormFile(form *multipart.Writer, name string, file *multipart.FileHeader) error {
	header := map[string][]string{}
	for field, values := range file.Header {
		for _, value := range values {
			field = lineBreaks.Replace(field)
			header[field] = append(header[field], lineBreaks.Replace(value))
		}
	}
	if header[HeaderContentDisposition] == nil {
		header[HeaderContentDisposition] = []string{multipart.FileContentDisposition(name, file.Filename)}
	}
	src, err := file.Open()
	if err != nil {
		return err
	}
	defer src.Close()
	part, err := form.CreatePart(header)
	if err == nil {
		_, err = io.Copy(newPartWriter(part, form.Boundary()), src)
	}
	return err
}

// A partWriter refuses content that holds the delimiter of parts, even across writes.
type partWriter struct {
	part      io.Writer
	delimiter []byte
	recent    []byte // the end of what was written
}

func newPartWriter(part io.Writer, boundary string) *partWriter {
	return &partWriter{part: part, delimiter: []byte("\n--" + boundary), recent: []byte("\n")}
}

func (w *partWriter) Write(p []byte) (int, error) {
	w.recent = append(w.recent, p...)
	if bytes.Contains(w.recent, w.delimiter) {
		return 0, errBoundaryInPart
	}
	w.recent = slices.Delete(w.recent, 0, max(0, len(w.recent)-len(w.delimiter)))
	return w.part.Write(p)
}
