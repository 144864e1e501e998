package proxy

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/brisk/brisk"
)

// The protocol is at https://github.com/grpc/grpc/blob/master/doc/health-checking.md. Each of its two messages has one field.
const (
	grpcHealthMethod = "/grpc.health.v1.Health/Check"
	grpcPrefixSize   = 5 // before a message: whether it is compressed, and its length

	serviceTag = 1<<3 | protoBytes  // HealthCheckRequest.service
	statusTag  = 1<<3 | protoVarint // HealthCheckResponse.status
	serving    = 1

	maxGRPCHealthAnswer = 4 << 10
)

// The wire types of Protocol Buffers, which are the low three bits of a tag.
const protoVarint, protoFixed64, protoBytes, protoFixed32 = 0, 1, 2, 5

var (
	servingStatuses = map[uint64]string{0: "UNKNOWN", 2: "NOT_SERVING", 3: "SERVICE_UNKNOWN"}
	grpcAdvice      = map[string]string{"5": "it does not know that service", "12": "it has no grpc.health.v1 service"}

	errBadHealthAnswer = errors.New("brisk: the answer to the gRPC health check is malformed")
)

// askGRPCHealth makes req a call of Health.Check.
func askGRPCHealth(req *brisk.Request, service string) {
	body := make([]byte, grpcPrefixSize)
	if service != "" {
		body = append(binary.AppendUvarint(append(body, serviceTag), uint64(len(service))), service...)
	}
	binary.BigEndian.PutUint32(body[1:], uint32(len(body)-grpcPrefixSize))
	req.Header.SetMethod(brisk.MethodPost)
	req.SetRequestURI(grpcHealthMethod)
	req.Header.SetContentType("application/grpc")
	req.Header.Set(brisk.HeaderTE, "trailers")
	req.SetBodyRaw(body)
}

// judgeGRPCHealth returns nil if resp says SERVING.
func judgeGRPCHealth(resp *brisk.Response) error {
	if resp.StatusCode() != brisk.StatusOK || !resp.IsBodyStream() {
		return fmt.Errorf("brisk: the gRPC health check got HTTP status %d", resp.StatusCode())
	}
	body, err := io.ReadAll(io.LimitReader(resp.BodyStream(), maxGRPCHealthAnswer))
	if err != nil {
		return err
	}
	switch code := string(resp.Header.Peek("Grpc-Status")); { // a trailer, unless the answer is only a header
	case code == "":
		return errBadHealthAnswer
	case grpcAdvice[code] != "":
		return fmt.Errorf("brisk: the gRPC health check failed with code %s: %s", code, grpcAdvice[code])
	case code != "0":
		return fmt.Errorf("brisk: the gRPC health check failed with code %.10s: %.200s", code, resp.Header.Peek("Grpc-Message"))
	}
	switch status, ok := parseServingStatus(body); {
	case !ok:
		return errBadHealthAnswer
	case status != serving:
		return fmt.Errorf("brisk: the gRPC health check answered %s", cmp.Or(servingStatuses[status], fmt.Sprint(status)))
	}
	return nil
}

// parseServingStatus reads a body of one uncompressed HealthCheckResponse. It skips fields that later versions may add.
func parseServingStatus(body []byte) (status uint64, ok bool) {
	if len(body) < grpcPrefixSize || body[0] != 0 || int(binary.BigEndian.Uint32(body[1:])) != len(body)-grpcPrefixSize {
		return 0, false
	}
	for rest := body[grpcPrefixSize:]; len(rest) > 0; {
		tag, n := binary.Uvarint(rest)
		if n <= 0 {
			return 0, false
		}
		rest = rest[n:]
		value, size := binary.Uvarint(rest)
		switch wireType := tag & 7; {
		case wireType == protoFixed64:
			size = 8
		case wireType == protoFixed32:
			size = 4
		case wireType == protoBytes && size > 0 && value <= uint64(len(rest)):
			size += int(value)
		case wireType != protoVarint:
			return 0, false
		}
		if size <= 0 || size > len(rest) {
			return 0, false
		}
		if rest = rest[size:]; tag == statusTag {
			status = value
		}
	}
	return status, true
}
