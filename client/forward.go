package client

import (
	"bytes"

	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// appendHead appends the head of a request in the form that c's peer takes, and leaves head as it was.
func (c *conn) appendHead(dst []byte, head *fields.RequestHeader) []byte {
	if c.proxy == nil {
		return http1.AppendRequestHead(dst, head)
	}
	target := head.Target
	if bytes.HasPrefix(target, []byte("/")) {
		head.Target = append([]byte(c.proxy.Origin), target...)
	} else if string(target) == "*" { // RFC 9112, 3.2.4
		head.Target = []byte(c.proxy.Origin)
	}
	dst = http1.AppendRequestHead(dst, head)
	head.Target = target

	const name, end = message.HeaderProxyAuthorization, "\r\n"
	if c.proxy.Credentials == "" || head.Get(&head.Fields, fields.Other, name) != nil {
		return dst
	}
	return append(dst[:len(dst)-len(end)], name+": "+c.proxy.Credentials+end+end...)
}
