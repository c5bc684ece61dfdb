# Each target first installs what it lacks. CONTRIBUTING.md describes them.
SHELL := bash
JOBS ?= $(shell nproc)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/build/python

# With relative paths, ccache sees that the sanitized builds' tests are those of the plain build.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

RESULTS := build/results
, := ,

# $(call compile,FOLDER,OPTIONS). scripts/setup.sh links .venv/nvrtc where there is no CUDA toolkit.
compile = cmake -S . -B $(1) -G Ninja --log-level=NOTICE -DCMAKE_BUILD_RPATH='$(CURDIR)/.venv/nvrtc' \
	-DCMAKE_CXX_COMPILER_LAUNCHER="$$(command -v ccache)" $(2) && cmake --build $(1) -j $(JOBS)

# $(call ctest,FOLDER,REPORT,OPTIONS). The report keeps all output, since the cases are counted in it.
ctest = ctest --test-dir $(1) -j $(JOBS) --output-on-failure --no-tests=error --timeout 1200 \
	--test-output-size-passed 9999999 --test-output-size-failed 9999999 \
	--output-junit '$(CURDIR)/$(RESULTS)/$(2).xml' $(3)

pytest = python -m pytest -q --junitxml=$(RESULTS)/$(1).xml $(2)
PARALLEL = --numprocesses $(JOBS) --dist worksteal

# $(call report,REPORTS,COMMANDS) prints the counts, and fails if a test failed or a report is missing.
report = mkdir -p $(RESULTS) && rm -f $(1:%=$(RESULTS)/%.xml); $(2); \
	python3 scripts/count_tests.py $(1:%=$(RESULTS)/%.xml)

.PHONY: build demo build-tests test test-large test-packaging test-gpu sanitize sanitize-address \
	sanitize-thread benchmark lint format clean
.NOTPARALLEL:

build:
	@scripts/setup.sh build
	@$(call compile,build)

demo: build
	@build/warpfold demo

build-tests:
	@scripts/setup.sh build test python mlir
	@$(call compile,build,-DWARPFOLD_TESTS=ON -DWARPFOLD_PYTHON=ON \
		-DPython_EXECUTABLE='$(CURDIR)/.venv/bin/python')

# Where MLIR is installed, its tests fail rather than skip if the build did not find it.
test: export WARPFOLD_REQUIRE_MLIR = $(wildcard /usr/lib/llvm-22/lib/libMLIR.so)
test: build-tests
	@$(call report,cpp python,$(call ctest,build,cpp,-LE large); $(call pytest,python,$(PARALLEL)))

test-large: build-tests
	@$(call report,large-cpp large-python,$(call ctest,build,large-cpp,-L large -j 1); \
		$(call pytest,large-python,-m large))

test-packaging: build-tests
	@$(call report,packaging,$(call pytest,packaging,-m packaging))

test-gpu: build-tests
	@python3 scripts/test_gpu.py

benchmark: build-tests
	@scripts/benchmark.sh

sanitize: sanitize-address sanitize-thread
sanitize-address sanitize-thread: export WARPFOLD_SLOW_CPU := 1

# The sanitizers are told that tests ask for more memory than there is, and start threads after a
# fork. Kernels are never sanitized, so the plain build's emulated compiler and its cache are used.
sanitize-address: export WARPFOLD_CACHE_DIR := $(CURDIR)/build/tests/emulator-cache
sanitize-address: export ASAN_OPTIONS := allocator_may_return_null=1:protect_shadow_gap=0
sanitize-address: export UBSAN_OPTIONS := print_stacktrace=1
sanitize-address: export WARPFOLD_COMMAND := $(CURDIR)/build-address/warpfold
sanitize-address: build-tests
	@$(call compile,build-address,-DWARPFOLD_TESTS=ON -DWARPFOLD_SANITIZE=address$(,)undefined)
	@cp -p build/tests/libemulated_nvrtc.so build-address/tests/
	@$(call report,address address-command,$(call ctest,build-address,address); \
		$(call pytest,address-command,$(PARALLEL) tests/cli))

sanitize-thread: export TSAN_OPTIONS := allocator_may_return_null=1:die_after_fork=0:halt_on_error=1
sanitize-thread:
	@scripts/setup.sh build test
	@$(call compile,build-thread,-DWARPFOLD_TESTS=ON -DWARPFOLD_CLI=OFF -DWARPFOLD_SANITIZE=thread)
	@$(call report,thread,$(call ctest,build-thread,thread))

# clang-tidy reads the compile commands and the generated files of a build.
lint: build-tests
	@scripts/setup.sh lint
	@JOBS=$(JOBS) scripts/lint.sh

format:
	@scripts/setup.sh lint python
	@scripts/lint.sh --format

clean:
	rm -rf build build-address build-thread
