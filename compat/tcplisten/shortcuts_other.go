//go:build !linux

package tcplisten

// setShortcuts has nothing to set here. DeferAccept and FastOpen only save time, so a listener is right without them.
func (*Config) setShortcuts(int) error { return nil }
