BINARY := bin/kubectl-vks

.PHONY: build demo test test-unit test-integration lint generate bench dist clean

build:
	go build -o $(BINARY) ./cmd/kubectl-vks

# The example is blocked on purpose, so 3 is the exit code to expect.
demo: build
	$(BINARY) preflight -f examples/supervisor; test $$? -eq 3

test: test-unit test-integration

test-unit:
	go test -race -timeout 30m ./...

# Go's test cache cannot see the binary under test, hence -count=1.
test-integration:
	cd integration && go test -count=1 -parallel 4 -timeout 70m ./...

MODULES := . integration integration/managers/capi18

lint:
	tools=$$(hack/conda-tool golangci-lint) && for module in $(MODULES); do \
		(cd $$module && go vet ./... && "$$tools/golangci-lint" run ./...) || exit 1; \
	done

# Rewrites the example, the generated docs and the tests' expected output.
generate:
	go test ./pkg/plugin -count=1 -update

# Release archives for every platform, and the krew manifest. Settings: RELEASE_URL, VERSION.
dist:
	hack/dist

clean:
	rm -rf bin dist integration/.build

bench:
	cd integration && go test -count=1 -run '^$$' -bench Fleet -benchtime 1x -timeout 60m .
