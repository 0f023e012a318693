name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm
      options: --privileged --init # Some tests mount file systems.
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The test of an upgrade runs an earlier release from the history.
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --constraint .ci/constraints.txt --editable ".[test]"
      - if: runner.os == 'macOS'
        run: python -m pytest -q -n auto --dist worksteal --portable
      - if: runner.os == 'Windows'
        run: python -m pytest -q -n auto --dist worksteal
        env:
          RECALL_TUI_NO_SKIPS: "1"
