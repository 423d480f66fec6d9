PYTHON ?= python3
VENV ?= .venv
DATA ?= coloseek-data
BIN := $(VENV)/bin
BUF := .tools/node_modules/.bin/buf
BUF_VERSION := 1.75.0
# What the tests run, as PROGRAM=PACKAGE. Debian keeps PostgreSQL's own programs off the PATH.
FROM_DEBIAN := redis-server=redis-server pg_ctlcluster=postgresql promtool=prometheus curl=curl openssl=openssl \
	chromium-headless-shell=chromium-headless-shell
FROM_CONDA_FORGE := weed=seaweedfs grpcurl=grpcurl kubectl=kubernetes-client docker-compose=docker-compose \
	actionlint=actionlint
CONDA_TOOLS := $(CURDIR)/.tools/conda
export PATH := $(PATH):$(CONDA_TOOLS)/bin
# Modules are compiled when first imported, and only then: the tests start hundreds of processes, and use little of PyTorch.
unexport PYTHONDONTWRITEBYTECODE
MISSING = $$(for pair in $(1); do command -v $${pair%=*} >/dev/null || echo $${pair\#*=}; done)
NODE_EXAMPLE := examples/node/node_modules/.installed
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL = $(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends
# Files stay in their order, so that those of a folder share its fixtures.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
PROTOS := $(wildcard protos/coloseek/v1/*.proto)
PROTOC = PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m grpc_tools.protoc -I protos $(PROTOS) \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet,only_sync:$(1)

.PHONY: demo kernels floor test test-all lint protos stack cluster programs redis npm

demo: $(VENV)/.demo
	$(BIN)/coloseek demo $(if $(PHOTOS),"$(PHOTOS)")

# Installs nothing outside .venv, and lists the tests that it skips for lack of a program.
test: $(VENV)/.test
	$(PYTEST)

test-all: $(VENV)/.test $(VENV)/.network programs $(NODE_EXAMPLE)
	$(PYTEST) --no-skips

# From the sources themselves, since pip may be installing them again meanwhile.
kernels: $(VENV)/.test
	PYTHONPATH=$(CURDIR)/shared $(BIN)/python -c "from coloseek_engine.warmup import warm_up; warm_up()"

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
	$(BIN)/python -m deploy.stack $(DATA)

# The same with PostgreSQL, an S3 server and several replicas.
cluster: $(VENV)/.demo programs
	$(BIN)/python -m deploy.stack --cluster $(DATA)

programs:
	@missing="$(call MISSING,$(FROM_DEBIAN))"; [ -z "$$missing" ] || { $(APT_INSTALL) $$missing; }
	@missing="$(call MISSING,$(FROM_CONDA_FORGE))"; [ -z "$$missing" ] || { \
		command -v micromamba >/dev/null || { echo "Install micromamba, or else:" $$missing >&2; exit 1; }; \
		micromamba $$([ -d "$(CONDA_TOOLS)" ] && echo install || echo create) \
			--quiet --yes --prefix "$(CONDA_TOOLS)" --channel conda-forge $$missing; }

redis:
	@command -v redis-server >/dev/null || { $(APT_INSTALL) redis-server; }

npm:
	@command -v npm >/dev/null || { $(APT_INSTALL) npm; }

$(NODE_EXAMPLE): examples/node/package.json | npm
	cd $(<D) && npm install --silent --no-audit
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# One stamp for each optional group of pyproject.toml.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt --editable ".[$*]"
	touch $@

$(BUF): | npm
	npm install --silent --prefix .tools @bufbuild/buf@$(BUF_VERSION)
