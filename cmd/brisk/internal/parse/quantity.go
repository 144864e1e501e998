package parse

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var sizeAndUnit = regexp.MustCompile(`^(?i)([\d.]+) *([KMG])(?:i?B)?$`)

// Size takes units of 1,024, and wants one: a bare number could be meant as bytes or as megabytes.
func Size(text string) (int, error) {
	if parts := sizeAndUnit.FindStringSubmatch(text); parts != nil {
		n, err := strconv.ParseFloat(parts[1], 64)
		n *= math.Pow(1024, float64(1+strings.Index("KMG", strings.ToUpper(parts[2]))))
		if err == nil && n >= 1 && n < 1<<50 {
			return int(n), nil
		}
	}
	return 0, errors.New("give a size such as 256MB or 2GB")
}

var numberAndUnit = regexp.MustCompile(`^[\d.]+ *([a-zA-Z]+)$`)

// Duration takes a positive time, and a bare number as seconds.
func Duration(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	switch unit := numberAndUnit.FindStringSubmatch(text); {
	case err != nil && unit != nil && strings.Contains(err.Error(), "unknown unit"):
		return 0, fmt.Errorf("%s is not a unit: use ms, s, m or h, as in 90s or 24h", unit[1])
	case err != nil:
		return 0, errors.New("give a time such as 500ms, 10s or 2m")
	case d <= 0:
		return 0, errors.New("give a time above zero")
	}
	return d, nil
}
