PYTHON ?= python3
BIN := .venv/bin
NOTEBOOKS := $(wildcard *notebook.py)

.PHONY: train lab circles superposition grokking attention language site course circuit test test-slow test-install test-site browser firefox npm benchmarks pictures

# marimo repeats a link's query in its socket's address, for which the usual limit is 8 KB.
export WEBSOCKETS_MAX_LINE_LENGTH := 65536

train: .venv/.runtime
	$(BIN)/python train_sms.py --epochs 40 --seed 42

lab: .venv/.runtime
	$(BIN)/marimo edit --skip-update-check notebook.py

circles grokking superposition attention language: .venv/.runtime
	$(BIN)/marimo edit --skip-update-check $@_notebook.py

site: .venv/.runtime
	$(BIN)/relulab site --output site

course: site
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory site

circuit: .venv/.runtime
	$(BIN)/relulab circuit agreement --output agreement-circuit
	$(BIN)/relulab open agreement-circuit

test test-slow test-install test-site benchmarks pictures: export RELULAB_OFFLINE := 1

test: browser npm
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/marimo check --strict $(NOTEBOOKS)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

# Real language models, whole lessons and the manual's examples.
test-slow: browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -m slow --numprocesses 2 --dist worksteal

# Apart from `test` because it installs torch twice. It tests what is committed.
test-install: browser
	$(BIN)/pytest -m install

test-site: browser npm firefox
	$(BIN)/pytest -m site

benchmarks: browser npm site
	$(BIN)/python -m pip install -c constraints.txt -e ".[benchmarks]"
	for name in command_speed sweep_speed full_preset explain_speed import_speed circles_speed superposition_speed attention_speed \
		grokking_speed language_speed circuit_speed features_speed marking_speed lab_speed first_use_speed tabs_speed site_speed site_products; do \
		$(BIN)/python benchmarks/$$name.py || exit 1; done
	$(BIN)/python benchmarks/circuit_site_speed.py site

pictures: browser
	$(BIN)/python docs/make_pictures.py

# The system's Chromium if there is one, else Debian's when root, else Playwright's own.
browser: .venv/.dev
	@command -v "$${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium && chromium --version; } \
		|| $(BIN)/playwright install chromium

firefox:
	@command -v "$${FIREFOX:-firefox-esr}" || command -v firefox \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq firefox-esr; }

# Biome and the site's runtime come from npm.
npm:
	@command -v npm || { [ "$$(id -u)" = 0 ] && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq npm; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/.runtime
