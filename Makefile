PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-wheel test-bounds bench

demo: .venv/has-core
	$(BIN)/rosenblatt train examples/iris.csv
	$(BIN)/rosenblatt trace examples/three_points.csv
	$(BIN)/rosenblatt check examples/xor.csv

test: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

test-wheel: .venv/has-dev
	rm -rf dist
	$(BIN)/python -m build
	$(BIN)/python tests/installed/run_jobs.py dist/*.whl

test-bounds: .venv/has-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 tests/estimators tests/variants tests/reading tests/pipeline tests/sequences

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
