package main

import (
	"crypto/rand"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/jsonbody"
	"github.com/brisk/brisk/router"
)

const (
	maxFilesEach = 20
	maxFileName  = 255
)

type file struct {
	ID   string `json:"id"`   // also its name on disk
	Name string `json:"name"` // the uploader chose it, so it is no part of any path
	Size int64  `json:"size"`
}

// shelves holds each user's files.
type shelves struct {
	dir     string
	mu      sync.Mutex
	byOwner map[string][]file
}

func (s *shelves) path(f file) string { return filepath.Join(s.dir, f.ID) }

func (s *shelves) list(ctx *brisk.RequestCtx) {
	s.mu.Lock()
	defer s.mu.Unlock()
	jsonbody.Reply(ctx, brisk.StatusOK, append([]file{}, s.byOwner[userOf(ctx)]...)) // [] rather than null
}

func (s *shelves) upload(ctx *brisk.RequestCtx) error {
	// The server has bounded what was sent. This bounds what it decompresses to.
	form, err := ctx.MultipartFormWithLimit(maxUploadBytes)
	if err != nil || len(form.File["file"]) != 1 || len(form.File["file"][0].Filename) > maxFileName {
		return &jsonbody.Error{Field: "file", Message: "must be one file in a multipart form, with a name of at most 255 bytes"}
	}
	part := form.File["file"][0]
	f := file{ID: rand.Text(), Name: part.Filename, Size: part.Size}
	if err = brisk.SaveMultipartFile(part, s.path(f)); err == nil {
		err = s.add(userOf(ctx), f)
	}
	if err != nil {
		os.Remove(s.path(f))
		return err
	}
	ctx.Response.Header.Set(brisk.HeaderLocation, "/api/files/"+f.ID)
	jsonbody.Reply(ctx, brisk.StatusCreated, f)
	return nil
}

func (s *shelves) add(owner string, f file) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byOwner[owner]) == maxFilesEach {
		return &jsonbody.Error{Status: brisk.StatusConflict, Message: "there is no room: delete a file first"}
	}
	s.byOwner[owner] = append(s.byOwner[owner], f)
	return nil
}

// find returns the file that the path names, if it is the user's. It needs s.mu.
func (s *shelves) find(ctx *brisk.RequestCtx) (file, error) {
	for _, f := range s.byOwner[userOf(ctx)] {
		if f.ID == router.Param(ctx, "id") {
			return f, nil
		}
	}
	return file{}, statusError(brisk.StatusNotFound)
}

func (s *shelves) download(ctx *brisk.RequestCtx) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, err := s.find(ctx)
	if err == nil {
		err = ctx.Response.SendFile(s.path(f))
	}
	if err != nil {
		return err
	}
	// A browser must save it, not show it: an uploaded page would run as this site's own.
	ctx.SetContentType("application/octet-stream")
	ctx.Response.Header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	return nil
}

func (s *shelves) remove(ctx *brisk.RequestCtx) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, err := s.find(ctx)
	if err == nil {
		err = os.Remove(s.path(f))
	}
	if err != nil {
		return err
	}
	owner := userOf(ctx)
	s.byOwner[owner] = slices.DeleteFunc(s.byOwner[owner], func(other file) bool { return other == f })
	ctx.SetStatusCode(brisk.StatusNoContent)
	return nil
}
