// Package browser tests the chat example's page in headless Chromium, which must be on PATH.
package browser
