PYTHON ?= python3
VENV ?= .venv
DATA ?= coloseek-data
BIN := $(VENV)/bin
BUF := .tools/node_modules/.bin/buf
BUF_VERSION := 1.75.0
GRPCURL := .tools/grpcurl/bin/grpcurl
NODE_EXAMPLE := examples/node/node_modules/.installed
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL = $(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends
PROTOS := $(wildcard protos/coloseek/v1/*.proto)
PROTOC = PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m grpc_tools.protoc -I protos $(PROTOS) \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet,only_sync:$(1)

.PHONY: demo floor test lint protos stack redis npm

demo: $(VENV)/.demo
	$(BIN)/coloseek demo $(if $(PHOTOS),"$(PHOTOS)")

test: $(VENV)/.test redis $(NODE_EXAMPLE) $(GRPCURL)
	PATH="$$PATH:$(abspath $(dir $(GRPCURL)))" $(BIN)/pytest

floor: $(VENV)/.test
	$(BIN)/python -m benchmarks.floor $(SUITE)

lint: $(VENV)/.test $(VENV)/.lint $(BUF)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BUF) lint
	$(BUF) format --diff --exit-code
	rm -rf build/protos && mkdir -p build/protos
	$(call PROTOC,build/protos)
	diff -r -x __init__.py -x __pycache__ build/protos/coloseek/v1 shared/coloseek/v1

protos: $(VENV)/.lint
	$(call PROTOC,shared)

# Redis and the four services as processes of their own, on loopback, until Ctrl-C.
stack: $(VENV)/.demo redis
	$(BIN)/python deploy/stack.py $(DATA)

redis:
	@command -v redis-server >/dev/null || { $(APT_INSTALL) redis-server; }

npm:
	@command -v npm >/dev/null || { $(APT_INSTALL) npm; }

$(NODE_EXAMPLE): examples/node/package.json | npm
	cd $(<D) && npm install --silent --no-audit
	touch $@

# Debian does not package it. With neither grpcurl nor micromamba, its tests are skipped.
$(GRPCURL):
	@if ! command -v grpcurl >/dev/null && command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes -p "$(CURDIR)/.tools/grpcurl" -c conda-forge grpcurl; fi

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# One stamp for each optional group of pyproject.toml.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[$*]"
	touch $@

$(BUF): | npm
	npm install --silent --prefix .tools @bufbuild/buf@$(BUF_VERSION)
