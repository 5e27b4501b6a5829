PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
CPP := $(shell find csrc tests -name '*.cc' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh')
BUILT_FROM := pyproject.toml CMakeLists.txt $(wildcard cmake/*) $(filter csrc/%,$(CPP))
BIOME := npx --yes @biomejs/biome@2.6.12
DATA ?= ../shared/data

.PHONY: help demo test lint format sanitize install-check benchmark gpu-check clean \
	aarch64-check python310-check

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
	$(BIOME) ci --error-on-warnings
	$(BIN)/lint-imports
	$(BIN)/mypy

format: .venv/tools ## Format Python, C++ and the page
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CPP)
	$(BIOME) check --write

# -S keeps out the editable install, which would win over the sanitized one.
sanitize: .venv/tools ## Run the engine's tests under AddressSanitizer and UBSan
	$(PIP) --no-deps --upgrade --target build/sanitized -C cmake.define.GEOVIS_SANITIZE=ON \
		-C cmake.define.CMAKE_PROJECT_INCLUDE=$(CURDIR)/.ci/quick-build.cmake .
	PYTHONPATH=$(CURDIR)/build/sanitized:$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])') \
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -S -m pytest --capture=sys tests/runtime \
		tests/nn/test_parity.py tests/nn/test_precisions.py

install-check: ## Install the last commit as users do, outside the checkout, and run it
	PYTHON=$(PYTHON) bash .ci/install-check $(DATA)

aarch64-check: .venv/tools ## Cross-compile the engine, and test its NEON kernels under qemu
	bash .ci/aarch64-check

python310-check: .venv/tools ## Install on Python 3.10 beside numpy 1.23, and test the runtime
	bash .ci/python310-check

benchmark: .venv/tools ## Time a frame, beside the peers
	$(PIP) openvino
	$(BIN)/python benchmarks/latency.py

gpu-check: ## With no network: build for this GPU, test, sanitize, time, and write a report
	$(firstword $(wildcard $(BIN)/python) $(PYTHON)) -m benchmarks.gpu.check $(REPORT)

clean: ## Remove the environment and the builds
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'

.venv/engine: $(BUILT_FROM) | $(BIN)/python
	$(PIP) --editable . -C build-dir=build/editable
	touch $@

.venv/tools: $(BUILT_FROM) | $(BIN)/python
	$(PIP) --group dev --editable '.[train,video,serve,datasets]' -C build-dir=build/editable
	bash .ci/install-tensorrt
	touch $@ .venv/engine
