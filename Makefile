PYTHON ?= python3
BIN := .venv/bin
# A Python that has vLLM and this project with its dev extra.
VLLM_PYTHON ?= $(BIN)/python
# d4rl's pinned MuJoCo has wheels for Python 3.11 and earlier.
D4RL_PYTHON ?= $(PYTHON)

.PHONY: run test setup lint test-slow test-cluster test-vllm check-d4rl

run: setup
	$(BIN)/vanta collect MiniGrid-DoorKey-8x8-v0 --episodes 1000 --out runs/quickstart-data
	$(BIN)/vanta run runs/quickstart-data --steps 5000 --episodes 100 --out runs/quickstart

test: setup
	$(BIN)/python -m pytest

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("vanta needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-slow: setup
	$(BIN)/python -m pytest -m slow

test-cluster: setup
	$(BIN)/python -m pytest -m cluster

test-vllm: $(if $(filter $(BIN)/python,$(VLLM_PYTHON)),setup)
	$(VLLM_PYTHON) -m pytest -m vllm tests/test_backends.py

check-d4rl: setup .venv-d4rl/.installed
	$(BIN)/python -m benchmarks.d4rl.check .venv-d4rl/bin/python $(or $(RUN),$(error Give RUN=DIR, a finished kitchen run)) $(EPISODES)

.venv-d4rl/.installed: benchmarks/d4rl/requirements.txt
	$(D4RL_PYTHON) -m venv .venv-d4rl
	.venv-d4rl/bin/python -m pip install --quiet --no-deps --requirement $<
	touch $@
