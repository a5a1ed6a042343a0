# Each target does its own set-up in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel

demo: .venv/core
	$(BIN)/lowtone demo --overwrite

test: .venv/dev
	bash scripts/install-test-tools.sh
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/dev
	bash scripts/check-wheel.sh

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ .venv/core
