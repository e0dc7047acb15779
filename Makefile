PYTHON ?= python3
VENV ?= .venv
# Passed to `rubricator serve` or to pytest, as in: make test ARGS="-k milter"
ARGS ?=

INSTALLED := $(VENV)/.installed

# The tests that start no server.
QUICK_TESTS := tests/classifier tests/policies tests/plugins/judge tests/plugins/web/gate

.PHONY: run test check lint install

run: $(INSTALLED)
	$(VENV)/bin/rubricator serve $(ARGS)

test: $(INSTALLED)
	$(VENV)/bin/pytest $(ARGS)

check: lint
	OMP_NUM_THREADS=1 $(VENV)/bin/pytest -q -n auto $(QUICK_TESTS) $(ARGS)

lint: $(INSTALLED)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Rubricator needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.15")'
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -qq --disable-pip-version-check --editable '.[dev]'
	touch $@
