package client

import (
	"context"
	"time"

	"github.com/brisk/brisk/message"
)

var defaultClient Client

// Do is Client.Do on a shared Client with the default settings.
func Do(req *message.Request, resp *message.Response) error { return defaultClient.Do(req, resp) }

// DoTimeout is Client.DoTimeout on the shared Client.
func DoTimeout(req *message.Request, resp *message.Response, timeout time.Duration) error {
	return defaultClient.DoTimeout(req, resp, timeout)
}

// DoDeadline is Client.DoDeadline on the shared Client.
func DoDeadline(req *message.Request, resp *message.Response, deadline time.Time) error {
	return defaultClient.DoDeadline(req, resp, deadline)
}

// DoContext is Client.DoContext on the shared Client.
func DoContext(ctx context.Context, req *message.Request, resp *message.Response) error {
	return defaultClient.DoContext(ctx, req, resp)
}

// DoRedirects is Client.DoRedirects on the shared Client.
func DoRedirects(req *message.Request, resp *message.Response, maxRedirectsCount int) error {
	return defaultClient.DoRedirects(req, resp, maxRedirectsCount)
}

// Get is Client.Get on the shared Client.
func Get(dst []byte, url string) (statusCode int, body []byte, err error) {
	return defaultClient.Get(dst, url)
}

// GetTimeout is Client.GetTimeout on the shared Client.
func GetTimeout(dst []byte, url string, timeout time.Duration) (statusCode int, body []byte, err error) {
	return defaultClient.GetTimeout(dst, url, timeout)
}

// GetDeadline is Client.GetDeadline on the shared Client.
func GetDeadline(dst []byte, url string, deadline time.Time) (statusCode int, body []byte, err error) {
	return defaultClient.GetDeadline(dst, url, deadline)
}

// Post is Client.Post on the shared Client.
func Post(dst []byte, url string, postArgs *message.Args) (statusCode int, body []byte, err error) {
	return defaultClient.Post(dst, url, postArgs)
}
