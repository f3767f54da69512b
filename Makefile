PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint models reference lock

demo: .venv/local ## Answer a question with the local model
	$(BIN)/duract run "What is the salary of Evan?" --tools examples/employees.py

test: .venv/dev ## Run the tests
	$(BIN)/python -m compileall -q src graphs nodes tools
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

models: .venv/dev ## Download the two models that some tests use
	$(BIN)/python -c "from duract.models.local import load; load().prepare()"
	$(BIN)/python -c "from duract.models.local import load; load('HuggingFaceTB/SmolLM2-135M-Instruct').prepare()"

reference: .venv/dev ## Write docs/cli.md, and record what is newly public
	cd tests && ../$(BIN)/python -m support.cli_reference && ../$(BIN)/python -m support.surface

lock: .venv/uv ## Pin the development set anew
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements-dev.txt

.venv/uv:
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'duract needs Python 3.11 or later: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	touch $@

.venv/local: .venv/uv pyproject.toml requirements-dev.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv -c requirements-dev.txt -e ".[local]"
	touch $@

.venv/dev: .venv/uv pyproject.toml requirements-dev.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv -r requirements-dev.txt -e .
	touch $@
