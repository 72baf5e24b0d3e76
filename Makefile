VERSION := $(shell cat .python-version)
PYTHON ?= $(or $(shell command -v python$(VERSION)),python3)
CORES ?= all
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
IS_REQUIRED := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null

.PHONY: results test test-all lint install

results: install
	$(BIN)/snakemake --cores $(CORES) results/table2.csv

test: install
	$(PYTEST)

test-all: install
	$(PYTEST) -m ""

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python docs/generate.py --check
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

install: .venv/installed

# A .venv of another Python is replaced, however recently it was installed.
ifneq ($(shell $(BIN)/python $(IS_REQUIRED) && echo usable),usable)
.PHONY: .venv/installed
endif

.venv/installed: envs/requirements.lock pyproject.toml
	@command -v $(firstword $(CC)) >/dev/null || { echo "Snakemake's package immutables needs a C compiler, and there is no $(CC). Install one: apt install gcc, or xcode-select --install." >&2; exit 1; }
	@$(BIN)/python $(IS_REQUIRED) || $(PYTHON) $(IS_REQUIRED) || { echo "twinlight needs Python $(VERSION), and $(PYTHON) is not that. Install it, or name it: make PYTHON=/path/to/python$(VERSION)" >&2; exit 1; }
	$(BIN)/python $(IS_REQUIRED) && test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --requirement envs/requirements.lock --editable .
	touch $@
