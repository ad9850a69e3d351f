PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)-lowest
PYTEST_OPTIONS ?= -n auto

# CLONES is a folder of clones to use instead of GitHub; ROWS are row names; see `python -m corpus`.
CORPUS_OPTIONS = $(if $(CLONES),--clones '$(CLONES)') $(foreach row,$(ROWS),'$(row)')

.PHONY: demo test lint bench docs downloads corpus snapshots mutants generated corpus-packages
.PHONY: test-typed test-windows test-aarch64 test-lowest lint-workflows

demo: $(VENV)/.installed
	$(BIN)/ortgate verify examples/haskell/OrtRaw.hs

test: $(VENV)/.installed-test
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-typed: $(VENV)/.installed-test
	$(BIN)/pytest $(PYTEST_OPTIONS) tests/generate/whole_api.py

test-windows: $(VENV)/.installed-ci
	bash .ci/downloads releases
	UV=$(BIN)/uv .ci/wine -m pytest tests/platforms/windows

test-aarch64: $(VENV)/.installed-ci
	UV=$(BIN)/uv .ci/qemu -m pytest tests/platforms/aarch64

# Only what users install is lowered. The test tools, which come second, leave it as it is.
# The tests need the newest onnxruntime wheel, and run the extra's lowest, 1.19, from .downloads/.
# A newer check-jsonschema may need a newer click than it declares.
test-lowest: $(VENV)/.installed-ci
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	$(BIN)/uv pip freeze --quiet --python $(LOWEST) --exclude-editable > $(LOWEST)/installed.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/installed.txt \
		--editable '.[test]' pip 'check-jsonschema<0.36'
	$(LOWEST)/bin/pytest $(PYTEST_OPTIONS)

lint-workflows: $(VENV)/.installed-test
	bash .ci/downloads actionlint
	$(BIN)/pytest tests/platforms/test_workflows.py

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict ortgate corpus scripts/write_reference.py
	$(BIN)/lint-imports --no-cache
	$(BIN)/ortgate verify --strict

bench: $(VENV)/.installed-test downloads
	$(BIN)/python -m benchmarks

corpus: snapshots mutants

snapshots: $(VENV)/.installed
	$(BIN)/python -m corpus check $(CORPUS_OPTIONS) $(if $(UPDATE),--update)

mutants: $(VENV)/.installed
	$(BIN)/python -m corpus mutants $(CORPUS_OPTIONS) $(if $(SAMPLE),--sample $(SAMPLE))

generated: $(VENV)/.installed
	bash .ci/downloads trace
	$(BIN)/python -m corpus generated --seeds $(or $(SEEDS),1..2000)

corpus-packages: $(VENV)/.installed
	$(BIN)/python -m corpus check --packages
	$(BIN)/python -m corpus mutants --packages --sample 6

docs: $(VENV)/.installed
	$(BIN)/python scripts/write_reference.py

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
