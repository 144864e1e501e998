//go:build linux

package workload

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// How long the handlers of the orders program take.
const (
	storeTime = time.Millisecond
	waitTime  = 5 * time.Millisecond
	slowTime  = 20 * time.Millisecond
)

// Authorization returns the field value that PlaceOrder accepts for a user: the name, and its HMAC-SHA256.
func Authorization(user string) string {
	mac := hmac.New(sha256.New, []byte("the benchmark's signing key"))
	mac.Write([]byte(user))
	return "Bearer " + user + "." + hex.EncodeToString(mac.Sum(nil))
}

// SmallOrderJSON returns an Order of 1 KB.
func SmallOrderJSON() []byte { return orderJSON(8) }

// PlaceOrder checks a token, decodes an Order, waits as if for a database, and returns a status and a receipt in JSON.
func PlaceOrder(authorization string, body []byte) (status int, answer []byte) {
	user, _, _ := strings.Cut(strings.TrimPrefix(authorization, "Bearer "), ".")
	if !hmac.Equal([]byte(authorization), []byte(Authorization(user))) {
		return http.StatusUnauthorized, nil
	}
	var order Order
	if err := json.Unmarshal(body, &order); err != nil {
		return http.StatusBadRequest, nil
	}
	receipt := struct {
		ID    int     `json:"id"`
		User  string  `json:"user"`
		Total float64 `json:"total"`
	}{ID: order.ID, User: user}
	for _, item := range order.Items {
		receipt.Total += float64(item.Count) * item.Price
	}
	time.Sleep(storeTime)
	answer, err := json.Marshal(receipt)
	check(err)
	return http.StatusOK, answer
}

// Delay does what a path of the tail-latency rows asks for.
func Delay(path string) {
	switch path {
	case "/wait":
		time.Sleep(waitTime)
	case "/compute":
		hashRounds(computeRounds() * int(slowTime/ComputeTime))
	case "/block":
		// Unlike time.Sleep this keeps its thread, as a read from a slow disk does.
		left := syscall.NsecToTimespec(slowTime.Nanoseconds())
		for syscall.Nanosleep(&left, &left) == syscall.EINTR {
		}
	}
}
