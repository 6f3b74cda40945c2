PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
COMPILED = pyproject.toml setup.py $(shell find strucker/_ext -name '*.pyx' -o -name '*.px[di]' -o -name '*.h')
WORKERS ?= auto
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n $(WORKERS) --maxprocesses 4 --dist worksteal
# The tests that exercise compiled code. The others reach it only by the same calls, or not at all.
COMPILED_TESTS = tests/test_build.py tests/test_instruction_sets.py tests/data tests/engine tests/explanation \
	tests/hmm tests/kernels tests/io/test_saving.py tests/models/test_nadaraya_watson.py \
	tests/models/test_factorizations.py tests/models/test_ridge.py \
	--ignore tests/engine/test_cluster.py --ignore tests/engine/test_store.py

.PHONY: demo test lint docs test-checked test-sanitized test-oldest test-newest dist benchmarks clean

demo: $(VENV)/installed
	$(BIN)/strucker evaluate splice
	$(BIN)/strucker evaluate mutag

test: $(VENV)/installed
	$(PYTEST) $(TESTS)

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(find strucker -name '*.pyx' -o -name '*.px[di]')
	$(BIN)/mypy
	@# Cython only hints when a hot loop takes the GIL.
	! grep -i 'performance hint' $(VENV)/build.log

docs: $(VENV)/installed
	$(BIN)/sphinx-build -q -W --keep-going docs build/docs

# Each of these builds is a whole package in build/NAME/lib, which the tests import in place of the source.
# The options travel in the environment, so that a pytest started by a test gets them too.
# The public data sets are left out, as they are slow without optimisation.
test-checked test-sanitized: TESTS ?= $(COMPILED_TESTS)
test-checked test-sanitized: test-%: $(VENV)/installed
	mkdir -p build/$*/lib && find build/$*/lib -name '*.py' -delete
	STRUCKER_BUILD=$* $(BIN)/python setup.py -q build --build-lib build/$*/lib
	env -u STRUCKER_DATA STRUCKER_BUILD=$* PYTHONSAFEPATH=1 PYTHONPATH=$(abspath build/$*/lib) $(RUNTIME) \
		PYTEST_ADDOPTS="-o 'pythonpath=build/$*/lib .' --capture=sys" $(PYTEST) $(TESTS)

# Python has no sanitizer in it, so the runtime must load first, and C++'s with it for RDKit's exceptions.
test-sanitized: RUNTIME = PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so.6)"

# Pins each "name>=version" of pyproject.toml, the build tools included, to that version.
test-oldest:
	rm -rf .venv-oldest && mkdir .venv-oldest
	grep -oE '[[:alnum:]-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-oldest/pins.txt
	PIP_CONSTRAINT=.venv-oldest/pins.txt PIP_BUILD_CONSTRAINT=.venv-oldest/pins.txt \
		$(MAKE) VENV=.venv-oldest test

test-newest:
	rm -rf .venv-newest
	$(MAKE) VENV=.venv-newest test

# The wheel is built from the source archive, which shows that the archive is complete.
dist:
	rm -rf dist && $(PYTHON) -m venv .venv-dist
	.venv-dist/bin/pip install -q build twine
	.venv-dist/bin/python -m build
	.venv-dist/bin/twine check --strict dist/*

# The peers get an environment of their own.
benchmarks:
	$(MAKE) VENV=.venv-benchmarks .venv-benchmarks/installed
	.venv-benchmarks/bin/pip install -q -r benchmarks/requirements.txt
	.venv-benchmarks/bin/python -m benchmarks $(JOBS)

# Most modules of the dependencies are never imported, so their bytecode is written at first use.
unexport PYTHONDONTWRITEBYTECODE
$(VENV)/installed: $(COMPILED)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing and compiling, which takes a few minutes the first time."
	$(BIN)/pip install -v --no-compile -e '.[dev]' > $(VENV)/build.log 2>&1 \
		|| { tail -n 40 $(VENV)/build.log; exit 1; }
	touch $@

clean:
	rm -rf build dist .venv .venv-benchmarks .venv-dist .venv-newest .venv-oldest *.egg-info
	find strucker -name '*.so' -delete
