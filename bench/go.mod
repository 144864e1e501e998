module github.com/brisk/brisk/bench

go 1.26.0

require (
	github.com/valyala/fasthttp v1.81.0
	golang.org/x/sys v0.50.0
)

require (
	github.com/gofiber/schema v1.9.3 // indirect
	github.com/gofiber/utils/v2 v2.6.4 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/mattn/go-colorable v0.1.16 // indirect
	github.com/mattn/go-isatty v0.0.24 // indirect
	github.com/molecule-man/go-brrr v1.3.1 // indirect
	github.com/philhofer/fwd v1.2.1 // indirect
	github.com/savsgio/gotils v0.0.0-20240704082632-aef3928b8a38 // indirect
	github.com/tinylib/msgp v1.6.5 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
	golang.org/x/crypto v0.59.0 // indirect
	golang.org/x/net v0.63.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

require (
	github.com/coder/websocket v1.8.16
	github.com/fasthttp/websocket v1.5.12
	github.com/gofiber/fiber/v3 v3.7.0
	github.com/brisk/brisk v0.0.0
)

replace github.com/brisk/brisk => ../
