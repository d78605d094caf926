PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
QUICK ?= tests/oracles tests/crawler/theory tests/crawler/test_api.py -k "not real"

.PHONY: demo test test-lowest lint

demo: .venv/installed
	$(BIN)/walkcensus demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

# The quick tests, with each dependency at its declared lower bound. QUICK=tests runs them all.
test-lowest: $(LOWEST)/installed
	NUMBA_CACHE_DIR=$(CURDIR)/$(LOWEST)/numba $(LOWEST)/bin/pytest -q -n auto $(QUICK)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry crawler oracles

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -o '"[^" ]*>=[0-9.]*"' $< | sed -n 's/\[.*\]//; s/"\(..*\)>=\(.*\)"/\1==\2/p' > $(LOWEST)/pins
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/pins --editable '.[test]'
	touch $@
