PYTHON ?= python3
DEV = .venv-dev/bin
WITH_NOTEBOOKS = --nbval-lax --nbval-current-env -n auto --maxprocesses 4 --dist loadscope
NOTEBOOKS = notebooks/*.ipynb solutions/*.ipynb
# How pip is to get PyTorch; docs/learners.md says how to choose the CPU build.
TORCH ?= torch
SEEDS ?= 101 102 103 104 105 106 107 108 109 110

.PHONY: lab lab-torch test test-slow test-play test-torch lint seeds notebooks exercises bench site slides check-pages check-wheel

lab: .venv/installed
	.venv/bin/uqcourse lab $(ARGS)

lab-torch: .venv/with-torch
	.venv/bin/uqcourse lab $(ARGS)

test: .venv-dev/installed
	$(DEV)/pytest -q $(WITH_NOTEBOOKS) $(ARGS)

test-slow: .venv-dev/installed
	$(DEV)/pytest -q -m 'slow and not play and not torch' $(WITH_NOTEBOOKS) $(ARGS)

# Every lecture with its cells run again, and with its settings changed.
test-play: .venv-dev/installed
	$(DEV)/pytest -q -m 'play and not torch' -n auto --maxprocesses 4 tests/lectures $(ARGS)

# All that the three above leave out. Downloads the pretrained models.
test-torch: .venv-torch/with-torch
	.venv-torch/bin/pytest -q -m torch $(WITH_NOTEBOOKS) $(ARGS)

lint: .venv-dev/installed
	$(DEV)/ruff check .
	$(DEV)/ruff check --preview --select PLW1514 .  # a text file names its encoding
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

# Every claim on other seeds, two notebooks at a time.
seeds: .venv-torch/with-torch
	ls $(NOTEBOOKS) | OMP_NUM_THREADS=1 xargs -P 2 -I {} .venv-torch/bin/python scripts/run_notebooks.py {} --seeds $(SEEDS)

notebooks: .venv-torch/with-torch
	.venv-torch/bin/python scripts/run_notebooks.py $(NOTEBOOKS)

exercises: .venv-dev/installed
	$(DEV)/python scripts/make_exercises.py solutions/*.ipynb

BENCHMARKS ?= methods demos grading report diagnosis
bench: .venv-bench/installed
	for name in $(BENCHMARKS); do .venv-bench/bin/python benchmarks/$$name.py || exit; done

slides: .venv-site/installed build/node_modules
	.venv-site/bin/python scripts/make_slides.py notebooks/*.ipynb

site: slides
	rm -rf build/source && mkdir build/source
	cp -R docs notebooks exercises CHANGELOG.md build/source
	cp docs/site/slides.md build/source
	cat README.md docs/site/contents.md > build/source/index.md
	.venv-site/bin/sphinx-build -q -W --keep-going -E -c docs/site -d build/doctrees build/source build/site

check-pages: site
	.venv-site/bin/python scripts/check_pages.py build/site

check-wheel: .venv-dev/installed
	rm -rf dist && $(DEV)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(DEV)/python scripts/try_installed.py "$$PWD"/dist/*.whl

build/node_modules:
	npm install --silent --no-save --no-package-lock --prefix build reveal.js@5 mathjax@3

TOO_OLD = The course needs Python 3.11 or newer. Install one, and name it: make lab PYTHON=python3.13

.venv/installed: EXTRAS =
.venv-site/installed: EXTRAS = [site]
.venv-dev/installed .venv-torch/installed: EXTRAS = [dev]
.venv-bench/installed: EXTRAS = [dev,bench]
%/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("$(TOO_OLD)")'
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --editable ".$(EXTRAS)"
	touch $@
%/with-torch: %/installed
	$*/bin/python -m pip install --quiet $(TORCH)
	$*/bin/python -m pip install --quiet --editable ".[torch]"
	touch $@
