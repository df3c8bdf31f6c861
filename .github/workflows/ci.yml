name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a test upgrades the copies that earlier releases make
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install .
      - name: Follow a learner's path and a marker's
        run: python scripts/try_installed.py
      - run: python -m pip install --editable ".[dev]"
      - run: >-
          python -m pytest -q -m "not browsers and not play and not torch"
          --nbval-lax --nbval-current-env -n auto --dist loadscope

  site:
    runs-on: ubuntu-latest # which comes with Chromium
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v4 # for reveal.js and MathJax
        with:
          node-version: "22"
      - run: make lint check-pages
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/site

  publish:
    if: github.event_name == 'push'
    needs: [test, site]
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
