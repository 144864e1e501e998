package message

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"slices"
	"strings"
)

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

var errBoundaryInPart = errors.New("a line of it starts with the boundary")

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
