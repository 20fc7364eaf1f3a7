PYTHON ?= python3
BIN = .venv/bin
JS = tests/adapters/matrix/js

.PHONY: play test lint bench reference

play: .venv/.installed
	@$(BIN)/veneer play

# Without npm, the tests that need matrix-js-sdk are skipped and say so.
test: .venv/.installed-test $(if $(shell command -v npm),$(JS)/node_modules/.installed)
	$(BIN)/pytest -q -n 2

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.installed-test
	$(BIN)/python -m tests.benchmarks

reference: .venv/.installed
	$(BIN)/python -m tests.reference

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Veneer in .venv ..."
	@$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.installed

$(JS)/node_modules/.installed: $(JS)/package.json
	cd $(JS) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@
