# Each target makes .venv and installs what it needs, at the versions in constraints.txt.
PYTHON ?= python3
TORCH ?= auto
BIN := .venv/bin
PYTEST := -m pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: demo test test-quick test-lowest lint docs bench play notebooks

demo: .venv/has-train  ## Train for a minute on the CPU, then play the baselines
	$(BIN)/koikoi train sb3 --set device=cpu

play: .venv/has-play  ## Play the champion in the browser
	$(BIN)/koikoi play

test: .venv/has-dev
	$(BIN)/python $(PYTEST)

test-quick: .venv/has-dev  ## Some tests of every package, in about a minute
	$(BIN)/python $(PYTEST) @tests/quick.txt

test-lowest:  ## The same tests, on the oldest versions that pyproject.toml allows
	@$(PYTHON) install.py dev --lowest --torch cpu --venv .venv-lowest
	.venv-lowest/bin/python $(PYTEST)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev  ## Build the manual as a site, and fail on a broken link
	rm -rf site
	$(BIN)/sphinx-build -M html . site --conf-dir docs/site --fail-on-warning --quiet
	@echo "Open site/html/index.html"

bench: .venv/has-bench .venv/0.3.0  ## Measure our speed beside other card environments and 0.3.0
	$(BIN)/python -m benchmarks $(BENCH) --against .venv/0.3.0

.venv/0.3.0: | .venv/has-bench
	git archive --prefix=$@/ --output=$@.tar 89c9b5e7a228dea9142149752cfdac3635ad048b
	tar -xf $@.tar && rm $@.tar

notebooks: .venv/has-dev  ## Run the notebooks at full size, and store their outputs
	$(BIN)/python notebooks/refresh.py notebooks/*.ipynb

# An environment whose Python has gone is made again, whatever it once had.
.venv/has-%: pyproject.toml constraints.txt $(if $(realpath $(BIN)/python),,missing-python)
	@$(PYTHON) install.py $* --torch $(TORCH)
	@touch $@

.PHONY: missing-python
missing-python:
