PYTHON ?= python3
BIN = .venv/bin

.PHONY: play test lint bench

play: .venv/.installed
	@$(BIN)/veneer play

test: .venv/.installed-test
	$(BIN)/pytest -q -n 2

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.installed-test
	$(BIN)/python -m tests.benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Veneer in .venv ..."
	@$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.installed
