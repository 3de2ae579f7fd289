PYTHON ?= python3
BIN := .venv/bin

FUZZ_SECONDS ?= 360
FUZZ_TARGETS ?= reply stream known template match extension formula rules file
GAME ?= lighthouse-en

.PHONY: demo test lint docs coverage fuzz bench vscode

demo: .venv/runtime
	$(BIN)/yumina run examples/$(GAME)/world.json examples/$(GAME)/chat.json \
		--injections examples/$(GAME)/injections.json --prompt --save .venv/demo-save.json

test: lint
	$(BIN)/pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pyright --pythonpath $(BIN)/python tests/typed_use.py
	$(BIN)/lint-imports

docs: .venv/docs
	$(BIN)/mkdocs build --strict

coverage: .venv/dev
	$(BIN)/coverage run -m pytest -q
	$(BIN)/coverage report

fuzz: .venv/dev
	FUZZ_PROFILE=long $(BIN)/pytest -q -n auto fuzz
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[fuzz]'
	for target in $(FUZZ_TARGETS); do \
		PYTHONPATH=examples/tavern $(BIN)/python -m fuzz.harness $$target \
			-max_total_time=$(FUZZ_SECONDS) || exit 1; \
	done

bench: .venv/dev
	$(BIN)/python -m benchmarks

vscode:
	mkdir -p dist
	cd editors/vscode && npm install && npx vsce package --skip-license \
		--allow-missing-repository --out ../../dist/yumina.vsix

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/docs: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[docs,models,testing]'
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/runtime
