PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench docs downloads

demo: $(VENV)/.installed
	$(BIN)/ortgate verify examples/haskell/OrtRaw.hs

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict ortgate
	$(BIN)/lint-imports --no-cache
	$(BIN)/ortgate verify --strict

bench: $(VENV)/.installed-test downloads
	$(BIN)/python -m benchmarks

docs: $(VENV)/.installed
	$(BIN)/python -m ortgate.report.rules_page > docs/rules.md

downloads:
	bash .ci/downloads

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
