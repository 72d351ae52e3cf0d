PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Notebooks start their kernel from the PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: help book pdf has-tex fresh-outputs test test-slow test-site lint lab reproduce bench clean
.PRECIOUS: $(VENV)/.has-%

help:
	@echo "make book        build the site in _build/html"
	@echo "make pdf         typeset the book in _build/latex; it needs TeX"
	@echo "make test        run the quick tests"
	@echo "make test-slow   run the others, which rerun pages and stored trials"
	@echo "make test-site   build the site and check it in Chromium"
	@echo "make lint        run ruff, mypy and import-linter"
	@echo "make lab         open the notebooks in JupyterLab"
	@echo "make reproduce   compute missing trials; NAME=elm_uci picks one, FORCE=1 redoes all,"
	@echo "                 and PARAMETERS=runs.yaml gives other parameters"
	@echo "make bench       time everything again; NAME=elm_solver picks one"

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@

# numba does not notice when a compiled function's callee, in another file, has changed.
$(VENV)/.compiled: $(wildcard lib/lsmachines/*/*.py lib/lsmachines/*/*/*.py) | $(BIN)/pip
	@find lib -name '*.nb[ic]' -delete
	@touch $@

# The notebooks run once for each call of make, so `make pdf book` runs them once for both.
CACHE := $(CURDIR)/_build/outputs
BUILD := LSMACHINES_STORED_ONLY=1 BOOK_CACHE="$(CACHE)" OPENBLAS_THREAD_TIMEOUT=4 \
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going

fresh-outputs:
	@rm -rf "$(CACHE)"

book: $(VENV)/.has-book $(VENV)/.compiled fresh-outputs
	$(BUILD)

TEX_PACKAGES := texlive-xetex texlive-latex-extra texlive-fonts-recommended fonts-freefont-otf \
	tex-gyre latexmk

has-tex:
	@command -v xelatex >/dev/null && command -v latexmk >/dev/null || { \
		echo "make pdf needs XeLaTeX, latexmk and GNU FreeFont. On Debian or Ubuntu, run:"; \
		echo "sudo apt-get install --no-install-recommends $(TEX_PACKAGES)"; exit 1; }

pdf: has-tex $(VENV)/.has-book $(VENV)/.compiled fresh-outputs
	$(BUILD) --builder latex
	cd _build/latex && LATEXOPTS= latexmk -xelatex -silent -halt-on-error least-squares-machines.tex
	@echo "The book is in _build/latex/least-squares-machines.pdf"

# scikit-learn skips one estimator check without the first variable. The second stops one
# process's idle BLAS threads from spinning on another's core.
PYTEST := SCIPY_ARRAY_API=1 OPENBLAS_THREAD_TIMEOUT=4 \
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

test: $(VENV)/.has-test $(VENV)/.compiled
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/.has-test $(VENV)/.compiled
	$(PYTEST) -m slow

test-site: $(VENV)/.has-site book
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 tests/site/test_*.py

lint: $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(VENV)/.has-lab $(VENV)/.compiled
	$(BIN)/jupyter lab notebooks

reproduce: $(VENV)/.has-book $(VENV)/.compiled
	$(BIN)/python -m replication.runner.reproduce experiments $(NAME) $(if $(filter-out 0,$(FORCE)),--force) \
		$(if $(PARAMETERS),--parameters "$$PARAMETERS")

bench: $(VENV)/.has-book $(VENV)/.has-peers $(VENV)/.compiled
	$(BIN)/python -m replication.runner.reproduce benchmarks $(NAME) --force

clean:
	rm -rf _build
