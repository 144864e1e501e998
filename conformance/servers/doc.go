// Package servers tests brisk's client against servers that are not brisk: net/http and nginx.
package servers
