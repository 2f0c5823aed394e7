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
          - { system: linux, runner: ubuntu-24.04 }
          - { system: macos, runner: macos-15 }
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/halfscope/ccache
            ~/.cache/halfscope/clang-tidy
          key: ${{ matrix.system }}-${{ github.sha }}
          restore-keys: ${{ matrix.system }}-
      - run: ./dev test
      - run: ./dev lint
        if: matrix.system == 'linux'
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: halfscope-${{ matrix.system }}
          path: build/packages/
          if-no-files-found: error

  build-for-windows:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/halfscope/ccache
            ~/.cache/halfscope/windows-libraries
          key: windows-${{ github.sha }}
          restore-keys: windows-
      - run: ./dev package --windows
      - uses: actions/upload-artifact@v4
        with:
          name: halfscope-windows
          path: build/packages/
          if-no-files-found: error

  try-on-windows:
    needs: build-for-windows
    runs-on: windows-2025
    timeout-minutes: 20
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: halfscope-windows
      - name: Install, run and uninstall
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          # As on most users' machines.
          Set-ItemProperty HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem LongPathsEnabled 0
          Start-Process (Get-Item *-setup.exe) /S -Wait
          $installed = "$env:LOCALAPPDATA\Programs\Halfscope"
          $cli = "$installed\bin\halfscope-cli.exe"
          $folder = [IO.Directory]::CreateDirectory("$PWD" + ("\a long name of a folder" * 14)).FullName
          $model = "$folder\模型.onnx"
          & $cli doctor
          & $cli sample -o $model
          & $cli profile $model --device cpu -o "$folder\sample.profile"
          & $cli convert $model --profile "$folder\sample.profile" -o half.onnx
          & $cli verify $model half.onnx --device cpu --max-error 0.01
          $window = Start-Process "$installed\bin\halfscope.exe" "half.onnx --snapshot window.png" -Wait -PassThru
          if ($window.ExitCode -ne 0) { throw "the window ended with $($window.ExitCode)" }
          Start-Process "$installed\uninstall-halfscope.exe" /S -Wait
          if (Test-Path $installed) { throw "the uninstaller left $installed" }
      - uses: actions/upload-artifact@v4
        with:
          name: window-on-windows
          path: window.png
