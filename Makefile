PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/runtime
	$(BIN)/yumina run examples/lighthouse/world.json examples/lighthouse/chat.json \
		--injections examples/lighthouse/injections.json --prompt --save .venv/demo-save.json

test: lint
	$(BIN)/pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/runtime
