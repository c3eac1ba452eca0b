PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder
unexport PYTHONDONTWRITEBYTECODE  # Or each process that a test starts would compile the code anew.

.PHONY: run test test-postgres lint bench drills

run: .venv/.installed  ## Start the web server, the worker and the scheduler.
	@$(BIN)/agentplatform serve --port $(PORT)

test: .venv/.installed-dev  ## Run the tests. Browser tests need Chromium on the PATH.
	$(PYTEST)

test-postgres: .venv/.installed-dev  ## Run the same tests on PostgreSQL and Redis, which it installs and starts.
	.ci/install-services
	$(BIN)/python -m tests.support.services $(PYTEST)

lint: .venv/.installed-dev  ## Check style, types and the direction of imports.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev  ## Measure the cost of a turn beside the peers, the idle server, start-up, and every page, route and command.
	$(BIN)/python -m benchmarks.turns
	$(BIN)/python -m benchmarks.footprint
	$(BIN)/python -m benchmarks.startup
	$(BIN)/python -m benchmarks.breadth

drills: .venv/.installed-dev  ## Crash, freeze and flood real servers, and count the damage. DRILLS="node disk" picks some.
	.ci/install-services
	$(BIN)/python -m benchmarks.drills $(DRILLS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "agentplatform needs Python 3.15 or newer.")'
	@$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. This takes a minute or two."
	@$(PIP) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --no-compile --editable '.[dev]'
	@touch .venv/.installed $@
