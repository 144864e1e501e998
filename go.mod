module github.com/brisk/brisk

go 1.26.0

require (
	github.com/klauspost/compress v1.20.5
	github.com/molecule-man/go-brrr v1.3.1
)

require golang.org/x/sys v0.50.0

require (
	github.com/maypok86/otter/v2 v2.4.0
	github.com/pelletier/go-toml/v2 v2.4.3
	golang.org/x/crypto v0.59.0
	golang.org/x/net v0.63.0
	golang.org/x/term v0.48.0
	golang.org/x/text v0.44.0
)
