PYTHON ?= python3.11
BIN := .venv/bin

.PHONY: run test lint faults endurance bench long-test

run: .venv/run
	$(BIN)/upsilon up --demo

test: lint .venv/programs
	$(BIN)/pytest --numprocesses 2 --dist loadfile

SEEDS ?= 1-3
faults: .venv/test
	$(BIN)/pytest -m long tests/faults
	$(BIN)/python -m tests.faults --seeds $(SEEDS)

endurance: .venv/test
	$(BIN)/python -m tests.faults.endurance

long-test: .venv/test .venv/programs
	$(BIN)/pytest -m long --ignore tests/faults

bench: .venv/bench
	$(BIN)/python -m compileall -q stream
	$(BIN)/python -m tests.benchmarks $(PARTS)

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[local]'
	touch $@

.venv/test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[local,test]'
	touch $@

.venv/bench: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[local,test,bench]'
	touch $@

.venv/programs: tests/programs.sh | .venv/test
	sh tests/programs.sh $(BIN)
	touch $@
