PYTHON ?= python3
BIN := .venv/bin
SERVICE_TESTS := tests/deployments tests/flows tests/test_installed.py

.PHONY: demo test test-service test-browser test-servers test-encoder lint benchmark

demo: .venv/with-dask
	$(BIN)/newsbayes demo

test: .venv/with-dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(addprefix --ignore=,$(SERVICE_TESTS))

# Runs the flows on Prefect servers and Dask clusters, kills them, and installs a wheel.
test-service: .venv/with-dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(SERVICE_TESTS)

# Needs Chromium and a Chinese font, which .ci/install-browser installs.
test-browser: .venv/with-dev
	.ci/install-browser
	$(BIN)/pytest tests/browser

# Needs PostgreSQL, MySQL, MariaDB and an S3 server, which .ci/install-servers installs.
test-servers: .venv/with-dev
	.ci/install-servers
	$(BIN)/pytest tests/servers

# Downloads a pretrained model from Hugging Face, of 400 MB.
test-encoder: .venv/with-dev .venv/with-encoder
	$(BIN)/pytest tests/pretrained

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make benchmark CORPORA=FOLDER [ONLY="speed scale"] rewrites the tables in docs/.
benchmark: .venv/with-benchmark .venv/with-encoder
	$(BIN)/python benchmarks/run.py "$(CORPORA)" $(ONLY)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

# PyTorch comes through pip, whose configuration may offer a build for the CPU.
.venv/with-encoder: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/pip install --quiet --no-deps --no-compile --constraint constraints.txt torch
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[encoder]'
	touch $@

# Installs the project with one of its extras.
.venv/with-%: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[$*]'
	touch $@
