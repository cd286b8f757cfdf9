# Every target does its own set-up, into node_modules/ and .tools/. See docs/lab.md.
.PHONY: build tools lint quick-lint test e2e fuzz torture bench demo lab crds dist clean
.NOTPARALLEL:

BIN := node_modules/.bin
INSTALLED := node_modules/.package-lock.json
MOCHA := $(BIN)/mocha --forbid-only --exit --reporter ./test/lab/reporter.js
tests_in = $(foreach folder,$(1),$(sort $(shell find test -path 'test/$(folder)/*.test.js')))

build: $(INSTALLED)
	npm run --silent build

$(INSTALLED): package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

tools:
	@scripts/tools.sh

# ESLint takes as long as the rest together.
lint: $(INSTALLED)
	@scripts/tools.sh shellcheck
	$(BIN)/eslint . & eslint=$$!; $(MAKE) --no-print-directory quick-lint; rest=$$?; wait $$eslint && exit $$rest

quick-lint:
	$(BIN)/prettier --check .
	find . -type d \( -name node_modules -o -name dist -o -name .tools -o -name .git \) -prune -o -name '*.sh' \
	  -exec .tools/bin/shellcheck --external-sources .ci/run {} +
	$(BIN)/tsc --noEmit

# The two downloads overlap, and the lab's images are built on whatever CPU the first tests leave idle.
test:
	@scripts/tools.sh & tools=$$!; $(MAKE) --no-print-directory $(INSTALLED) && wait $$tools
	@$(MAKE) --no-print-directory lint build
	@nice -n 19 node test/lab/prepare.js & \
	  $(MOCHA) --fgrep @e2e --invert $(call tests_in,unit fuzz replay loopback systemd); tests=$$?; wait; exit $$tests

# A file with a test that is tagged @e2e is run whole, since its tests build on each other.
e2e: tools build
	@files=$$({ ls $(call tests_in,e2e); grep -lE '@e2e|forEachTransport' $(call tests_in,loopback systemd); } | grep -E -- "$$ONLY") \
	  || { echo "make e2e: no test file's path matches ONLY=$$ONLY" >&2; exit 2; }; $(MOCHA) $$files

fuzz: build
	@SEED=$${SEED:-$$(date +%s)} RUNS=$${RUNS:-2000} $(MOCHA) $(call tests_in,fuzz)

torture: tools build
	@node test/torture/main.js

bench: tools build
	@node test/bench/main.js

demo: tools build
	@node test/demo/main.js

lab: tools build
	@node test/lab/main.js

crds: build
	node dist/starter/cli/main.js crds >deploy/helm/refloat/crds/crds.yaml

dist: build
	@scripts/tools.sh temporal
	@node scripts/dist.js

clean:
	rm -rf dist .tools node_modules refloat-*.tgz refloat-*.tar.gz refloat-*.sha256
