#!/usr/bin/env bash
# Runs a test program under Wine for ctest. The output goes through a file: when a test kills a child, Wine's console
# for that child can stay behind with a pipe open, and ctest would wait for it.
log=$(mktemp)
trap 'cat "$log"; rm "$log"' EXIT
wine "$@" >"$log" 2>&1
