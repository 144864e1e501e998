package main

import (
	"context"
	"crypto/rand"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/brisk/brisk"
	"github.com/brisk/brisk/contrib/humabrisk"
)

const (
	maxFilesEach = 20
	maxFileName  = 255
)

var errNoFile = brisk.NewError(brisk.StatusNotFound, "the file was not found")

type file struct {
	ID   string `json:"id"`   // also its name on disk
	Name string `json:"name"` // the uploader chose it, so it is no part of any path
	Size int64  `json:"size"`
}

type fileID struct {
	ID string `path:"id"`
}

// shelves holds each user's files.
type shelves struct {
	dir     string
	mu      sync.Mutex
	byOwner map[string][]file
}

func (s *shelves) path(id string) string { return filepath.Join(s.dir, id) }

// find returns the user's file, or nil. It needs s.mu.
func (s *shelves) find(ctx context.Context, id string) *file {
	own := s.byOwner[userOf(ctx)]
	if i := slices.IndexFunc(own, func(f file) bool { return f.ID == id }); i >= 0 {
		return &own[i]
	}
	return nil
}

func (s *shelves) list(ctx context.Context, _ *struct{}) (*struct{ Body []file }, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &struct{ Body []file }{append([]file{}, s.byOwner[userOf(ctx)]...)}, nil // [] rather than null
}

type upload struct {
	RawBody huma.MultipartFormFiles[struct {
		File huma.FormFile `form:"file" required:"true"`
	}]
}

type uploaded struct {
	Location string `header:"Location"`
	Body     file
}

func (s *shelves) upload(ctx context.Context, in *upload) (*uploaded, error) {
	defer in.RawBody.Data().File.Close()
	part := in.RawBody.Form.File["file"][0]
	if len(part.Filename) > maxFileName {
		return nil, &brisk.StatusError{Status: brisk.StatusUnprocessableEntity, Field: "body.file", Message: "must have a name of at most 255 bytes"}
	}
	f := file{ID: rand.Text(), Name: part.Filename, Size: part.Size}
	if err := brisk.SaveMultipartFile(part, s.path(f.ID)); err != nil {
		os.Remove(s.path(f.ID))
		return nil, internal(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	owner := userOf(ctx)
	if len(s.byOwner[owner]) == maxFilesEach {
		os.Remove(s.path(f.ID))
		return nil, brisk.NewError(brisk.StatusConflict, "there is no room: delete a file first")
	}
	s.byOwner[owner] = append(s.byOwner[owner], f)
	return &uploaded{"/api/files/" + f.ID, f}, nil
}

func (s *shelves) download(ctx context.Context, in *fileID) (*huma.StreamResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.find(ctx, in.ID)
	if f == nil {
		return nil, errNoFile
	}
	// A browser must save it, not show it: an uploaded page would run as this site's own.
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": f.Name})
	return &huma.StreamResponse{Body: func(c huma.Context) {
		c.SetHeader("Content-Type", "application/octet-stream")
		c.SetHeader("Content-Disposition", disposition)
		request := humabrisk.Unwrap(c) // brisk has the kernel send the file
		request.Fail(request.Response.SendFile(s.path(in.ID)))
	}}, nil
}

type renaming struct {
	ID     string `path:"id" maxLength:"26"`
	DryRun bool   `query:"dry-run" doc:"Only show the result"`
	Body   struct {
		Name string `json:"name" minLength:"1" maxLength:"255"`
	}
}

func (s *shelves) rename(ctx context.Context, in *renaming) (*struct{ Body file }, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.find(ctx, in.ID)
	if f == nil {
		return nil, errNoFile
	}
	if !in.DryRun {
		f.Name = in.Body.Name
	}
	return &struct{ Body file }{file{f.ID, in.Body.Name, f.Size}}, nil
}

func (s *shelves) remove(ctx context.Context, in *fileID) (*struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.find(ctx, in.ID) == nil {
		return nil, errNoFile
	}
	if err := os.Remove(s.path(in.ID)); err != nil {
		return nil, internal(err)
	}
	owner := userOf(ctx)
	s.byOwner[owner] = slices.DeleteFunc(s.byOwner[owner], func(f file) bool { return f.ID == in.ID })
	return nil, nil
}
