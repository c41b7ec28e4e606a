# Each target makes .venv and installs what it needs, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench play notebooks

demo: .venv/has-train  ## Train for a minute, then play the baselines
	$(BIN)/koikoi train sb3

play: .venv/has-play  ## Play the champion in the browser
	$(BIN)/koikoi play

test: .venv/has-dev
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench  ## Measure our speed beside other card environments
	$(BIN)/python -m benchmarks

notebooks: .venv/has-dev  ## Run the notebooks at full size, and store their outputs
	$(BIN)/python notebooks/refresh.py notebooks/*.ipynb

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
