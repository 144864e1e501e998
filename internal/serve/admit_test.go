package serve

import (
	"testing"

	"github.com/brisk/brisk/internal/exchange"
)

func TestAConnectionThatIsClosedUnansweredCountsAsAccepted(t *testing.T) {
	s := &Server{open: 1, refusing: maxRefusals}
	if s.admit(new(conn), nil, &exchange.Config{Concurrency: 1}, nil) {
		t.Fatal("the connection was admitted, with no room to refuse it")
	}
	if stats := s.Stats(); stats.AcceptedConns != 1 || stats.RejectedConcurrency != 1 {
		t.Errorf("accepted %d and rejected %d, want 1 of each", stats.AcceptedConns, stats.RejectedConcurrency)
	}
}
