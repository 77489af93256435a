PYTHON ?= python3
BIN := .venv/bin
# One process more than two cores, as tests also wait for servers.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile
export OPENSEARCH_HOME ?= $(CURDIR)/build/opensearch/libexec/opensearch
# The build compiles the gazetteer and the ontology, so it runs again when what they are made from changes.
BUILD_INPUTS := pyproject.toml requirements.txt package-lock.json hatch_build.py geonames/build.py geonames/places.py \
	geonames/toponyms_build.py geonames/sphere.py mobile_client/icons.py mobile_client/icons.txt \
	server/language/usage.py server/language/usage_build.py \
	server/language/ontology_build.py server/language/tokens.py server/language/offers.txt server/language/wordnet_build.py

.PHONY: run test test-slow test-cluster bytecode encoder lint benchmark screenshots lock

run: .venv/installed
	@$(BIN)/hereabouts serve $(ARGS)

# In the tree's order. By default the files with few tests, which start servers and wait, would all come last.
test: bytecode
	$(PYTEST) --no-loadscope-reorder -m "not cluster and not slow" $(ARGS)

test-slow: bytecode node_modules/.package-lock.json
	$(PYTEST) -m "not cluster and slow" $(ARGS)

test-cluster: bytecode $(OPENSEARCH_HOME)/lib
	$(BIN)/python -m tests.cluster $(ARGS)

# Tests start hundreds of processes. With PYTHONDONTWRITEBYTECODE set, each would compile the source again.
bytecode: .venv/installed-dev
	$(BIN)/python -m compileall -q geonames server tests/support

# The package alone, as conda-forge has no Java to go with it on some processors.
$(CURDIR)/build/opensearch/libexec/opensearch/lib:
	micromamba create --quiet --yes --always-copy -p $(CURDIR)/build/opensearch "$$(micromamba search --json -c conda-forge \
		opensearch=2.19.1 | $(PYTHON) -c 'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])')"

# Tests never download. This puts the sentence encoder in the model hub's cache, where they look for it.
encoder: .venv/installed-dev
	HEREABOUTS_DATA=$$(mktemp -d) && export HEREABOUTS_DATA && $(BIN)/hereabouts reindex; rm -r "$$HEREABOUTS_DATA"

lint: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" npm run --silent lint

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/installed-dev
	$(BIN)/python docs/take_screenshots.py

lock:
	echo "-e ." | $(BIN)/uv pip compile - --quiet --universal --python-version 3.11 --no-header -o requirements.txt
	grep -v '^-e' requirements.txt | $(BIN)/uv pip compile pyproject.toml --extra cluster --constraint - --quiet \
		--universal --python-version 3.11 --no-header --no-annotate | grep -vxFf requirements.txt > requirements-cluster.txt
	grep -hv '^-e' requirements.txt requirements-cluster.txt | $(BIN)/uv pip compile --group dev --constraint - --quiet --universal \
		--python-version 3.11 --no-header --no-annotate -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Hereabouts needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILD_INPUTS) | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(BIN)/python -m pip install --disable-pip-version-check --quiet -r requirements.txt
	@touch $@

.venv/installed-dev: requirements-dev.txt requirements-cluster.txt .venv/installed
	$(BIN)/python -m pip install --disable-pip-version-check --quiet -r requirements-dev.txt -r requirements-cluster.txt
	@touch $@

node_modules/.package-lock.json: package-lock.json | .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" npm ci --ignore-scripts --no-audit --no-fund
