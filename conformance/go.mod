module github.com/brisk/brisk/conformance

go 1.26.0

require (
	github.com/go-chi/chi/v5 v5.5.0
	github.com/brisk/brisk v0.0.0
	github.com/valyala/fasthttp v1.81.0
	golang.org/x/sys v0.50.0
)

require (
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/molecule-man/go-brrr v1.3.1 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
)

replace github.com/brisk/brisk => ../
