module github.com/brisk/brisk/contrib

go 1.26.0

require (
	github.com/redis/go-redis/v9 v9.24.1
	github.com/brisk/brisk v0.0.0
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/molecule-man/go-brrr v1.3.1 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/brisk/brisk => ../
