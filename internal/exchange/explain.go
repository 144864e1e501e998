package exchange

import (
	"slices"

	"github.com/brisk/brisk/message"
)

// Whoever refuses a request writes a plain response, and then calls Explain, which lets Hooks.WriteError
// rewrite it. So a server without that hook does no more than write the plain one.

// A Refusal is what Hooks.WriteError is told. It has the fields of the root's StatusError.
type Refusal struct {
	Status  int
	Message string
	Field   string
	Err     error
}

// A keptField goes into an explained response, even if the middleware that gave it never returns.
// An empty value stands for the request's id.
type keptField struct{ name, value string }

// Explains reports whether Explain would call the hook.
func (x *Exchange) Explains() bool {
	return x.hooks != nil && x.hooks.WriteError != nil && !x.explaining
}

// Explain has the hook, if there is one, rewrite a response whose status is an error and whose body is its message.
func (x *Exchange) Explain(cause error) { x.ExplainField("", cause) }

// ExplainField is Explain for a fault in the named part of the request.
func (x *Exchange) ExplainField(field string, cause error) {
	if !x.Explains() {
		return
	}
	resp := x.Response
	why := Refusal{resp.StatusCode(), string(resp.Body()), field, cause}
	if why.Message == "" {
		why.Message = message.StatusMessage(why.Status)
	}
	resp.ResetBody()
	id, kept := x.identity()
	for _, f := range kept {
		switch {
		case f.value == "":
			resp.Header.SetBytesV(f.name, id)
		case f.name == message.HeaderVary:
			x.responseHead.VaryBy(f.value)
		default:
			resp.Header.Set(f.name, f.value)
		}
	}
	x.explaining = true
	defer func() { x.explaining = false }()
	x.hooks.WriteError(x, why)
}

// KeepField has a field set in any response that is explained. Call it only if Explains reports true.
func (x *Exchange) KeepField(name, value string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.kept = append(x.kept, keptField{name, value})
}

// identity returns copies of the request's id and kept fields, which an abandoned handler may be changing.
func (x *Exchange) identity() (id []byte, kept []keptField) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clone(x.requestID), slices.Clone(x.kept)
}

// StandIn makes the new exchange x describe the request of old, which is left to its handler.
// The header is not copied, since only the caller knows when that is safe.
func (x *Exchange) StandIn(old *Exchange) {
	x.requestID, x.kept = old.identity()
	old.mu.Lock()
	defer old.mu.Unlock()
	x.hooks, x.Remote, x.nc = old.hooks, old.Remote, old.nc
	x.connID, x.connTime, x.number = old.connID, old.connTime, old.number
}
