# The modules whose tests need nothing but Go. conformance/ and bench/ have targets of their own.
MODULES := . compat contrib http3 examples/api
ALL_MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod */go.mod examples/*/go.mod))
FUZZTIME ?= 10s
FUZZ ?= ^Fuzz
CASES ?= *

.PHONY: test lint generate api bench growth conformance thirdparty thirdparty-nethttp http3-behaviour autobahn conformance-full conformance-refresh soak fuzz

# make test ARGS=-race
test:
	@set -e; for m in $(MODULES); do go test -C $$m $(ARGS) ./...; done

lint:
	@command -v golangci-lint >/dev/null || { echo "golangci-lint is missing: see https://golangci-lint.run/docs/welcome/install/"; exit 1; }
	@status=0; for m in $(ALL_MODULES); do echo "lint $$m"; (cd $$m && golangci-lint run ./...) || status=1; done; exit $$status

generate:
	go run ./internal/dev/gen

# Rewrites the listings of the exported API, which a test holds the code to.
api:
	go test ./api -update-api
	go test -C contrib ./api -update-api
	go test -C http3 ./api -update-api

# make bench ARGS='-rows keepalive,pipeline16 -servers brisk,fasthttp -rounds 3 -time 1s'
bench:
	@go run -C bench . $(ARGS)

# make growth ARGS='-bench Growth/cookies'
growth:
	go test ./test -run '^$$' -bench Growth -benchtime 200ms $(ARGS)

# The suites that fit in CI's time.
conformance:
	go test -C conformance -skip Chromium $(ARGS) ./acme ./apicheck ./differential ./gateway ./http2
	go test -C conformance -run 'TestCompat|TestNoWrapper' $(ARGS) ./dropin
	go test -C contrib -tags conformance $(ARGS) ./redisstore ./redishub
	go run -C conformance ./cachetests

# The tests of test/, built in the module that has QUIC, with an overlay that makes HTTP/3 their only transport.
http3-behaviour:
	go test -C http3 -vet=off -overlay testdata/behaviour/overlay.json $(ARGS) github.com/brisk/brisk/test

# make autobahn CASES='6.*,12.1.*'
autobahn:
	go run -C conformance ./autobahn -cases '$(CASES)'

# make thirdparty SUITES='-packages fiber3/client -tests Redirect'
thirdparty:
	go run -C conformance ./thirdparty $(SUITES)

# make thirdparty-nethttp SUITES='-packages connect -tests Stream'
thirdparty-nethttp:
	go run -C conformance ./thirdparty -nethttp $(SUITES)

# All the other suites. `bash .ci/run full` installs what they need.
conformance-full: thirdparty http3-behaviour
	go test -C conformance -timeout 15m $(ARGS) $$(go list -C conformance ./... | grep -vE '/(acme|apicheck|differential|gateway)$$')
	go run -C conformance ./autobahn
	go run -C conformance ./openapi -schemathesis
	go run -C conformance ./thirdparty -nethttp -full
	go run -C conformance ./thirdparty -nethttp -full -portable

conformance-refresh:
	go run -C conformance ./thirdparty -refresh $(SUITES)

# make soak ARGS='-time 1m' RACE=1
soak:
	@go run -C conformance $(if $(filter-out 0,$(RACE)),-race) ./soak $(ARGS)

# make fuzz FUZZTIME=1m FUZZ=Cookie
fuzz:
	@set -e; for m in . http3; do for p in $$(go list -C $$m ./...); do \
		list=$$(go test -C $$m -list '^Fuzz' $$p); \
		for f in $$(echo "$$list" | grep '^Fuzz' | grep -E '$(FUZZ)'); do \
			echo "fuzz $$p $$f"; go test -C $$m -run '^$$' -fuzz "^$$f\$$" -fuzztime $(FUZZTIME) $(ARGS) $$p; \
		done; \
	done; done
