// Package dropin has only tests: that programs get brisk, and run on it, in the ways that the docs describe.
package dropin
