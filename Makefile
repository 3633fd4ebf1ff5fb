PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: serve demo test test-windows lint check-wheel catalogues benchmarks

serve: $(VENV)/base-installed
	$(BIN)/partsight serve

demo: $(VENV)/base-installed
	$(BIN)/partsight demo

test: $(VENV)/dev-installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# This needs Debian's wine64 and binutils-mingw-w64-x86-64, and micromamba. TESTS chooses some.
test-windows: $(VENV)/dev-installed
	PATH="$(abspath $(BIN)):$$PATH" bash .ci/test-windows $(TESTS)

lint: $(VENV)/dev-installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

check-wheel:
	bash .ci/check-wheel $(PYTHON)

benchmarks: $(VENV)/dev-installed
	$(BIN)/pip install --quiet --editable ".[peers]"
	$(BIN)/python benchmarks

# Brings each translation up to date with the page's scripts. This needs GNU gettext.
catalogues:
	for file in src/partsight/web/locale/*/page.po; do \
		xgettext --from-code=UTF-8 --no-location -o - src/partsight/web/static/*.js \
			| msgmerge --quiet --no-fuzzy-matching $$file - | msgattrib --no-obsolete --no-wrap -o $$file.new && mv $$file.new $$file; \
	done

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[web]"
	touch $@

$(VENV)/dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[train,scanner,step,web,cluster,genicam,opcua,dev]"
	touch $@
