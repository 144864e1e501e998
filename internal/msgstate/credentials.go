package msgstate

import (
	"encoding/base64"
	"net/url"
)

// BasicCredentials returns the value of an Authorization field for the user of a URL (RFC 7617, 2).
func BasicCredentials(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
