package message

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"os"
)

var (
	// ErrNoMultipartForm is the error for a form that is asked of a request whose type is not multipart/form-data with a boundary.
	ErrNoMultipartForm = errors.New("brisk: request content-type has bad boundary or is not multipart/form-data")

	// ErrMissingFile is the error for a file that is asked of a form that has none by that name.
	ErrMissingFile = errors.New("brisk: there is no uploaded file associated with the given key")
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
