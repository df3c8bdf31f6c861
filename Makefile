PYTHON ?= python3
DEV = .venv-dev/bin
UV = $(DEV)/uv
# How many processes run the tests. With 0, pytest runs them itself.
WORKERS ?= auto
IN_PARALLEL = -n $(WORKERS) --maxprocesses 4
# A notebook's cells stay with one worker. The notebooks come last, and even out the workers' loads.
WITH_NOTEBOOKS = --nbval-lax --nbval-current-env $(IN_PARALLEL) --dist loadscope --no-loadscope-reorder
NOTEBOOKS = notebooks/*.ipynb solutions/*.ipynb
# How pip is to get PyTorch; docs/learners.md says how to choose the CPU build.
TORCH ?= torch
SEEDS ?= 101 102 103 104 105 106 107 108 109 110

.PHONY: lab lab-torch test test-slow test-play test-torch lint seeds notebooks exercises bench
.PHONY: site slides check-pages test-browsers
.PHONY: check-wheel check-windows check-conda check-versions check-newest check-oldest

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
	$(DEV)/pytest -q -m 'play and not torch' $(IN_PARALLEL) tests/lectures $(ARGS)

# All that the three above leave out. Downloads the pretrained models.
# It needs no notebooks/, since the tests that play with a lecture first run it from top to bottom.
test-torch: .venv-torch/installed
	.venv-torch/bin/pytest -q -m torch $(WITH_NOTEBOOKS) --deselect notebooks/ $(ARGS)

lint: .venv-dev/installed
	$(DEV)/ruff check .
	$(DEV)/ruff check --preview --select PLW1514 .  # a text file names its encoding
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

# Every claim on other seeds, two notebooks at a time.
seeds: .venv-torch/installed
	ls $(NOTEBOOKS) | OMP_NUM_THREADS=1 xargs -P 2 -I {} .venv-torch/bin/python scripts/run_notebooks.py {} --seeds $(SEEDS)

notebooks: .venv-torch/installed
	.venv-torch/bin/python scripts/run_notebooks.py $(NOTEBOOKS)

exercises: .venv-dev/installed
	$(DEV)/python scripts/make_exercises.py solutions/*.ipynb

BENCHMARKS ?= methods random_sizes demos grading report diagnosis
bench: .venv-bench/installed
	for name in $(BENCHMARKS); do .venv-bench/bin/python benchmarks/$$name.py || exit; done

slides: .venv-site/installed build/node_modules
	.venv-site/bin/python scripts/make_slides.py notebooks/*.ipynb

site: slides
	rm -rf build/source build/site/_modules && mkdir build/source
	cp -R docs notebooks exercises README.md CHANGELOG.md docs/site/slides.md build/source
	cat docs/site/front.md docs/site/contents.md > build/source/index.md
	.venv-site/bin/sphinx-build -q -W --keep-going -E -j auto -c docs/site -d build/doctrees build/source build/site

check-pages: site
	.venv-site/bin/python scripts/check_pages.py build/site

# Firefox and WebKit, which needs a screen. They open the site as it was last built.
test-browsers: .venv-dev/installed
	test -f build/site/index.html || $(MAKE) site
	xvfb-run --auto-servernum $(DEV)/pytest -q -m browsers tests/browser $(ARGS)

build/node_modules:
	npm install --silent --no-save --no-package-lock --prefix build reveal.js@5 mathjax@3

# Each of these installs the course afresh, in build/TARGET, and follows a learner's path there.
NEW_WHEEL = rm -rf build/$@ && $(UV) build --quiet --wheel --out-dir build/$@
NEW_CONDA_ENVIRONMENT = micromamba create --yes --quiet --no-pyc --prefix "$$PWD/build/$@/env"

# With pip. A repair must also work where there is only numpy and scipy.
check-wheel: .venv-dev/installed
	$(NEW_WHEEL)
	$(DEV)/python -m venv build/$@/env
	build/$@/env/bin/pip install --quiet --no-compile build/$@/*.whl
	$(DEV)/python -m venv --without-pip build/$@/bare
	$(UV) pip install --quiet --python build/$@/bare numpy scipy
	$(UV) pip install --quiet --python build/$@/bare --no-deps build/$@/*.whl
	build/$@/env/bin/python scripts/try_installed.py --all-solutions --serve-with "$$PWD/build/$@/bare/bin/python"

# On Python for Windows, under Wine. The script says what it needs.
check-windows: .venv-dev/installed
	$(NEW_WHEEL)
	UV=$(UV) scripts/windows_python.sh build/$@ build/$@/*.whl
	build/$@/python scripts/try_installed.py

check-conda:
	rm -rf build/$@
	$(NEW_CONDA_ENVIRONMENT) --file environment.yml
	build/$@/env/bin/python scripts/try_installed.py

check-versions: check-newest check-oldest

# On conda-forge's newest Python, with the newest dependencies.
check-newest: .venv-dev/installed
	$(NEW_WHEEL)
	$(NEW_CONDA_ENVIRONMENT) --override-channels --channel conda-forge python
	$(UV) pip install --quiet --python build/$@/env build/$@/*.whl
	build/$@/env/bin/python scripts/try_installed.py

# With the oldest dependencies that pyproject.toml allows. They need Python 3.11 or 3.12.
check-oldest: .venv-dev/installed
	$(NEW_WHEEL)
	$(DEV)/python -m venv --without-pip build/$@/env
	$(UV) pip install --quiet --python build/$@/env --resolution lowest-direct -r pyproject.toml build/$@/*.whl
	build/$@/env/bin/python scripts/try_installed.py

TOO_OLD = The course needs Python 3.11 or newer. Install one, and name it: make lab PYTHON=python3.13
NEW_ENOUGH = import sys; sys.version_info >= (3, 11) or sys.exit("$(TOO_OLD)")
# An environment that works is kept, with all that is installed in it. Any other is made again.
ENVIRONMENT = $(@D)/bin/python -c 'import pip; $(NEW_ENOUGH)' 2>/dev/null \
	|| { $(PYTHON) -c '$(NEW_ENOUGH)' && $(PYTHON) -m venv --clear $(@D); }

.venv/installed: pyproject.toml
	@$(ENVIRONMENT)
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/with-torch: .venv/installed
	.venv/bin/python -m pip install --quiet $(TORCH)
	.venv/bin/python -m pip install --quiet --editable ".[torch]"
	touch $@

.venv-dev/installed: pyproject.toml
	@$(ENVIRONMENT)
	$(DEV)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# uv fills the other environments in seconds, because they share its files.
.venv-site/installed: .venv-dev/installed
	@$(ENVIRONMENT)
	$(UV) pip install --quiet --python $(@D) --editable ".[site]"
	touch $@

.venv-torch/installed: EXTRAS = dev,torch
.venv-bench/installed: EXTRAS = dev,bench
.venv-torch/installed .venv-bench/installed: .venv-dev/installed
	@$(ENVIRONMENT)
	$(@D)/bin/python -m pip install --quiet --no-compile $(TORCH)
	$(UV) pip install --quiet --python $(@D) --editable ".[$(EXTRAS)]"
	touch $@
