module github.com/brisk/brisk/conformance

go 1.26.0

require (
	github.com/brisk/brisk v0.0.0
	github.com/valyala/fasthttp v1.81.0
)

replace github.com/brisk/brisk => ../
