// Package positive gives a default to the settings for which zero or less means none was chosen. It imports nothing.
package positive

// Or returns setting if it is positive, and otherwise fallback.
func Or[N ~int | ~int64](setting, fallback N) N {
	if setting > 0 {
		return setting
	}
	return fallback
}
