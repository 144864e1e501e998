// Package router sends each request to the handler whose pattern fits it best.
//
// Patterns and their precedence are those of [net/http.ServeMux]:
//
//	[METHOD ][HOST]/[PATH]
//
// In the path, {name} matches one segment, {name...} or a final slash matches all the rest, and
// {$} matches the end after a slash. GET also matches HEAD. Of the patterns that match a request,
// one with a host wins, and then the one that matches the fewest requests.
//
// Routing allocates nothing. The package imports brisk and what lies below it.
package router
