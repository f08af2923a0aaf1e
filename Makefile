PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint benchmarks warm

demo: .venv/installed .venv/compiled
	$(BIN)/rigd demo

# Many tests wait on a live daemon, so more workers than cores still pay.
test: warm
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: warm
	$(BIN)/python -m benchmarks $(ONLY)

# Or each of the many commands that follow would compile for itself.
warm: .venv/installed-dev .venv/compiled
	$(BIN)/python -m compileall -q rigd
	$(BIN)/rigd run --compile-only

# Numba sees that a function's own file has changed, but not that one which it calls has.
.venv/compiled: $(shell grep -rl --include '*.py' compiled rigd) | $(BIN)/pip
	find rigd -name '*.nb[ic]' -delete
	touch $@

# Debian's Python comes without the means to make a virtual environment.
$(BIN)/pip:
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || \
		{ $(SUDO) apt-get update && $(SUDO) apt-get install --yes python3-venv; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
