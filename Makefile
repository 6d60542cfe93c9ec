PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PYTHONPATH := $(CURDIR)
export PATH := $(BIN):$(PATH)

# torchvision works only with the torch release that it was built for.
ifeq ($(shell uname -sm),Linux aarch64)
TORCH ?= torch==2.9.1 torchvision==0.24.1
else
TORCH ?= torch==2.14.1 torchvision==0.29.1
endif

# No notebook may download a model, lean on one that this machine has, or save a progress bar.
SCRATCH := "$(CURDIR)/.venv/scratch"
NOTEBOOK_ENV := OMP_NUM_THREADS=1 TQDM_DISABLE=1 HF_HUB_OFFLINE=1 HF_HOME=$(SCRATCH) LACE_CACHE=$(SCRATCH)

.PHONY: setup oldest course browser demo lab test quick lint docs text export sync data

setup: .venv/installed

.venv/installed: settings.ini setup.py
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install $(TORCH) -e ".[dev,heic,llm,datasets,onnx,sklearn]"
	ln -sf nbdev-test $(BIN)/nbdev_test
	touch $@

demo: setup
	$(BIN)/lace demo

lab: setup
	test -x $(BIN)/jupyter-lab || $(BIN)/pip install jupyterlab
	$(BIN)/jupyter-lab nbs $(LAB_FLAGS)

# The report is tested in Chromium. If none can be installed, that test says so and skips.
browser: setup
	-command -v chromium || command -v chromium-browser || command -v google-chrome || \
	if [ "$$(id -u)" = 0 ] && command -v apt-get; then apt-get update && apt-get install -y --no-install-recommends chromium; \
	else $(BIN)/playwright install chromium; fi

test: lint browser
	$(NOTEBOOK_ENV) $(BIN)/nbdev_test --n-workers 2
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -rs

# The lower bounds in settings.ini are true: with each at its lowest, the demo runs, and real photos are learned and exported.
OLDEST := $(CURDIR)/.venv-oldest
oldest: PYTHONPATH :=
oldest:
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install $$(sed -n '/^requirements/,/^course_/s/>=/==/p' settings.ini) ".[heic,llm,datasets,onnx,sklearn]"
	mkdir -p $(OLDEST)/photos/hammer $(OLDEST)/photos/pliers
	for class in hammer pliers; do cp lace_nb/data/photos/$$class-*.jpg $(OLDEST)/photos/$$class; done
	cd $(OLDEST) && bin/lace demo && bin/lace learn shop photos --no-cache && \
	bin/lace explain shop photos/hammer/hammer-1.jpg --no-cache --plot why.png && \
	bin/lace export shop --out shop.onnx --no-cache && bin/lace evaluate shop.onnx photos && \
	bin/python -c "import datasets, open_clip, openai, pillow_heif, lace_nb.estimator"

# Each chapter of the course runs alone in an empty folder, with nothing but the wheel and its extra.
COURSE := $(CURDIR)/.venv-course
course: PYTHONPATH :=
course:
	$(PYTHON) -m venv --clear $(COURSE)
	$(COURSE)/bin/pip wheel --no-deps -w $(COURSE) .
	$(COURSE)/bin/pip install $(TORCH) "$$(ls $(COURSE)/*.whl)[course]" nbclient ipykernel
	for page in nbs/[012]_*/*.ipynb; do mkdir $(COURSE)/$$(basename $$page .ipynb) && \
	cp $$page $(COURSE)/$$(basename $$page .ipynb) && PATH=$(COURSE)/bin:$$PATH $(NOTEBOOK_ENV) \
	jupyter execute $(COURSE)/$$(basename $$page .ipynb)/*.ipynb || exit 1; done

# About a minute: no notebook runs, and no test that is marked slow.
quick: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -q -m "not slow"

# Quarto comes from PATH or, failing that, from conda-forge.
docs: setup
	if command -v quarto; then $(BIN)/nbdev-docs; \
	elif command -v micromamba; then \
	{ test -x .venv/quarto/bin/quarto || micromamba create -y -p $(CURDIR)/.venv/quarto -c conda-forge quarto; } && \
	micromamba run -p $(CURDIR)/.venv/quarto $(BIN)/nbdev-docs; \
	else echo "make docs needs Quarto (quarto.org), or micromamba to install it" >&2; exit 1; fi
	$(BIN)/python -m tools.check_site

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# The edit loop without Jupyter: `make text`, edit the Markdown in _text/, `make sync NB=NAME`.
text: setup
	$(BIN)/python -m tools.text

export: setup
	test ! -d _text || $(BIN)/python -m tools.text
	$(BIN)/ruff check --quiet --select I --fix nbs
	$(BIN)/ruff format --quiet
	$(BIN)/nbdev-export
	$(BIN)/python -m tools.site
	test ! -d _text || $(BIN)/python -m tools.text

sync: export
	$(NOTEBOOK_ENV) $(BIN)/nbdev_test --save --n-workers 2 --file-re '$(NB)'
	$(BIN)/nbdev-clean
	$(MAKE) export

FASHION_MNIST ?= /usr/share/datasets/fashion-mnist
data: setup
	$(BIN)/python -m tools.build_data $(FASHION_MNIST)
