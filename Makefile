PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin
BOTH_CORES = -n 2 --dist loadfile
export OMP_WAIT_POLICY = PASSIVE

.PHONY: demo test test-slow lint gate constraints

demo: $(VENV)/.base
	$(BIN)/hifibench run demo

test: $(VENV)/.dev
	$(BIN)/pytest $(BOTH_CORES) -m "not slow"

test-slow: $(VENV)/.dev
	$(BIN)/pytest $(BOTH_CORES) -m slow

constraints: $(VENV)/.dev
	$(BIN)/pip freeze --exclude-editable > constraints.txt

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

gate: demo
	$(BIN)/hifibench gate runs/demo --baseline reports/demo-baseline.json

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.base
