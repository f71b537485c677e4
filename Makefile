PYTHON ?= python3
BIN := .venv/bin
NOTEBOOKS := notebook.py circles_notebook.py

.PHONY: train lab circles test test-install browser benchmarks pictures

train: .venv/.runtime
	$(BIN)/python train_sms.py --epochs 40 --seed 42

lab: .venv/.runtime
	$(BIN)/marimo edit --skip-update-check notebook.py

circles: .venv/.runtime
	$(BIN)/marimo edit --skip-update-check circles_notebook.py

test test-install benchmarks pictures: export RELULAB_OFFLINE := 1

test: browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/marimo check --strict $(NOTEBOOKS)
	$(BIN)/pytest

# Apart from `test` because it installs torch twice. It tests what is committed.
test-install: browser
	$(BIN)/pytest -m install

benchmarks: browser
	for name in command_speed sweep_speed full_preset circles_speed lab_speed; do \
		$(BIN)/python benchmarks/$$name.py || exit 1; done

pictures: browser
	$(BIN)/python docs/make_pictures.py

# The system's Chromium if there is one, else Debian's when root, else Playwright's own.
browser: .venv/.dev
	@command -v "$${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium && chromium --version; } \
		|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/.runtime
