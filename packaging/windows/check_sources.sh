#!/usr/bin/env bash
# check_sources.sh [FILE...]: compiles C++ files for Windows with MinGW, on Linux. Nothing is linked or run.
# By default, the files that have a branch for Windows. Any that does not use Qt may be named, after ./dev build.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=packaging/setup.sh
source packaging/setup.sh
set_up
mingw=$cache/mingw-$(key_of "$packaging/windows/mingw.txt")
install_packages "$mingw" MinGW "100 MB" "$packaging/windows/mingw.txt"

files=("$@")
[[ $# -gt 0 ]] || mapfile -t files < <(grep -rl --include='*.cpp' _WIN32 app core gpu)
flags=(-std=c++20 -fsyntax-only -Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -Wno-dangling-reference
    -DNOMINMAX -DWIN32_LEAN_AND_MEAN -DONNX_ML=1 -DONNX_NAMESPACE=onnx '-DHALFSCOPE_VERSION=""'
    -I. -Ibuild/release/core)
# After MinGW's own headers, so that none of Linux stands in for them.
flags+=(-idirafter "$HALFSCOPE_ENV/include" -idirafter "$HALFSCOPE_ENV/include/onnxruntime/core/session")

failed=0
for file in "${files[@]}"; do
    say "$file"
    "$mingw/bin/x86_64-w64-mingw32-g++" "${flags[@]}" "$file" || failed=$((failed + 1))
done
echo "$((${#files[@]} - failed)) passed, $failed failed"
[[ $failed -eq 0 ]]
