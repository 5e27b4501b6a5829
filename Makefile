PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
CPP := $(shell find csrc -name '*.cc' -o -name '*.h')
DATA ?= ../shared/data

.PHONY: help demo test lint format sanitize install-check benchmark clean

help: ## List the chores
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-14s %s\n", $$1, $$2}' Makefile

demo: .venv/engine ## Set up, and label the synthetic scenes
	@$(BIN)/geovis demo

test: .venv/tools ## Set up, and run the tests
	$(BIN)/pytest

lint: .venv/tools ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/lint-imports
	$(BIN)/mypy

format: .venv/tools ## Format Python and C++
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CPP)

# -S keeps out the editable install, which would win over the sanitized one.
sanitize: .venv/tools ## Run the engine's tests under AddressSanitizer and UBSan
	$(PIP) --no-deps --upgrade --target build/sanitized -C cmake.define.GEOVIS_SANITIZE=ON .
	PYTHONPATH=build/sanitized:$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])') \
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -S -m pytest --capture=sys tests/runtime tests/nn/test_parity.py

install-check: ## Install the last commit as users do, outside the checkout, and run it
	PYTHON=$(PYTHON) bash .ci/install-check $(DATA)

benchmark: .venv/tools ## Time a frame, beside the peers
	$(PIP) openvino
	$(BIN)/python -m benchmarks.latency

clean: ## Remove the environment and the builds
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'

.venv/engine: pyproject.toml CMakeLists.txt $(CPP) | $(BIN)/python
	$(PIP) --editable . -C build-dir=build/editable
	touch $@

.venv/tools: pyproject.toml | .venv/engine
	$(PIP) --group dev --editable '.[train,video,serve,datasets]' -C build-dir=build/editable
	touch $@
