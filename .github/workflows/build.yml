name: Build, test and package

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-24.04, dev: ./dev }
          - { system: macos, runner: macos-15, dev: ./dev }
          - { system: windows, runner: windows-2025, dev: ./dev.ps1 }
    steps:
      # The embedded tables and the tests' files must stay as they were committed.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        if: matrix.system != 'windows'
        with:
          path: |
            ~/.cache/halfscope/ccache
            ~/.cache/halfscope/clang-tidy
          key: ${{ matrix.system }}-${{ github.sha }}
          restore-keys: ${{ matrix.system }}-
      - run: ${{ matrix.dev }} test
      - run: ./dev lint
        if: matrix.system == 'linux'
      - run: ${{ matrix.dev }} package
      - uses: actions/upload-artifact@v4
        with:
          name: halfscope-${{ matrix.system }}
          path: build/packages/
          if-no-files-found: error
