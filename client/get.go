package client

import "github.com/brisk/brisk/message"

func get(d doer, call call, dst []byte, url string) (statusCode int, body []byte, err error) {
	req := message.AcquireRequest()
	defer message.ReleaseRequest(req)
	return fetch(d, call, req, dst, url)
}

func post(d doer, dst []byte, url string, args *message.Args) (statusCode int, body []byte, err error) {
	req := message.AcquireRequest()
	defer message.ReleaseRequest(req)
	req.Header.SetMethod(message.MethodPost)
	req.Header.SetContentType("application/x-www-form-urlencoded")
	if args != nil {
		args.CopyTo(req.PostArgs())
	}
	return fetch(d, unbounded(), req, dst, url)
}

// fetch sends req to url, follows redirects, and copies the body to dst.
func fetch(d doer, call call, req *message.Request, dst []byte, url string) (statusCode int, body []byte, err error) {
	resp := message.AcquireResponse()
	defer message.ReleaseResponse(resp)
	req.SetRequestURI(url)
	call.buffered = true
	err = follow(d, call, req, resp, DefaultMaxRedirectsCount)
	switch err {
	case nil, ErrTooManyRedirects, ErrMissingLocation:
		return resp.StatusCode(), append(dst[:0], resp.Body()...), err
	}
	return 0, dst[:0], err
}
