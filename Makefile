PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint setup bundle validate benchmark

demo: $(VENV)/.runtime
	$(BIN)/flightwatch demo

test: setup
	$(BIN)/pytest -n 2 -q

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

setup: $(VENV)/.dev

# These three read the labelled flights under $FLIGHTWATCH_DATA.
bundle: setup
	$(BIN)/python -m flightwatch_training.train.bundles

validate: setup
	$(BIN)/python -m flightwatch_training.evaluate --folds build/folds --settings --jobs 2

benchmark: setup
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e .
	touch $@

# torch is pinned to the release that trained the shipped bundle.
$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check torch==2.13.0
	$(BIN)/pip install -q --disable-pip-version-check -e '.[dev]'
	touch $@ $(VENV)/.runtime
