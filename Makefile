PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

# torchvision works only with the torch release that it was built for.
ifeq ($(shell uname -sm),Linux aarch64)
TORCH ?= torch==2.9.1 torchvision==0.24.1
else
TORCH ?= torch==2.14.1 torchvision==0.29.1
endif

NOTEBOOKS := $(wildcard nbs/*.ipynb)
TEXTS := $(wildcard _text/*.py)

.PHONY: setup demo test lint text export sync data

setup: .venv/installed

.venv/installed: settings.ini setup.py
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install $(TORCH) -e ".[dev,heic,llm,datasets]"
	ln -sf nbdev-test $(BIN)/nbdev_test
	touch $@

demo: setup
	$(BIN)/lace demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/nbdev_test --n-workers 2
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# The edit loop without Jupyter: `make text`, edit _text/NAME.py, `make sync NB=NAME`.
text: setup
	mkdir -p _text
	$(BIN)/jupytext --quiet --to ../_text//py:percent --opt notebook_metadata_filter=-all $(NOTEBOOKS)

nbs/%.ipynb: _text/%.py
	$(BIN)/jupytext --quiet --update --to ipynb --output $@ $<

export: setup $(TEXTS:_text/%.py=nbs/%.ipynb)
	$(BIN)/ruff check --quiet --select I --fix nbs
	$(BIN)/ruff format --quiet
	$(BIN)/nbdev-export

sync: export
	$(BIN)/nbdev_test --save --n-workers 1 --file-re '$(NB)'
	$(BIN)/nbdev-clean

FASHION_MNIST ?= /usr/share/datasets/fashion-mnist
data: setup
	$(BIN)/python -c "from lace_nb import cache, embedding, encoders, sample, vocabulary; \
	embedder = embedding.Embedder(encoders.load_encoder(), cache.Cache()); \
	vocabulary._build_vocabulary(embedder); sample._build_sample('$(FASHION_MNIST)', embedder); \
	sample._build_tint(embedder)"
