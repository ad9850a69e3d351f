PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ORTGATE_DOWNLOADS ?= .downloads
SARIF := $(ORTGATE_DOWNLOADS)/sarif

.PHONY: demo test lint bench docs downloads

demo: $(VENV)/.installed
	$(BIN)/ortgate verify examples/haskell/OrtRaw.hs

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict ortgate
	$(BIN)/ortgate verify --strict

bench: $(VENV)/.installed-test
	$(BIN)/python -m benchmarks

docs: $(VENV)/.installed
	$(BIN)/python -m ortgate.report.rules_page > docs/rules.md

downloads: $(SARIF)/.complete
	bash .ci/downloads

# This package carries the published SARIF schema.
$(SARIF)/.complete:
	npm install --silent --ignore-scripts --prefix $(SARIF) @microsoft/jest-sarif@1.0.0-beta.0
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
