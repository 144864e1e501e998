package client

// A Logger receives log lines, from several goroutines at once. A *log.Logger is one.
type Logger interface {
	// Printf formats its arguments as fmt.Printf does.
	Printf(format string, args ...any)
}
