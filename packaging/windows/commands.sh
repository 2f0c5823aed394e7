# shellcheck shell=bash disable=SC2154 # ./dev sets $root, and setup.sh $cache and $packaging.
# Sourced by ./dev. Makes the packages for Windows, on Linux.

# shellcheck source=packaging/windows/libraries.sh
source "$packaging/windows/libraries.sh"

set_up_windows_binaries() {
    HALFSCOPE_WINDOWS_WHEELS=$cache/windows-runtime-$(key_of "$packaging/runtime-wheels.txt")
    HALFSCOPE_WINDOWS_PREBUILT=$cache/windows-prebuilt-$(key_of "$packaging/windows/prebuilt.txt")
    export HALFSCOPE_WINDOWS_WHEELS HALFSCOPE_WINDOWS_PREBUILT
    PIP_PLATFORM=win_amd64 install_wheels "$HALFSCOPE_WINDOWS_WHEELS" "ONNX Runtime for Windows" "30 MB" \
        "$packaging/runtime-wheels.txt"
    CONDA_SUBDIR=win-64 install_packages "$HALFSCOPE_WINDOWS_PREBUILT" "three libraries for Windows" "2 MB" \
        "$packaging/windows/prebuilt.txt"
}

# build_for_windows WITH_WINDOW TARGET...: the first is ON or OFF.
build_for_windows() {
    local with_window=$1
    shift
    set_up_cross_build
    set_up_windows_binaries
    build_command_line_libraries
    if [[ $with_window == ON ]]; then
        build_layout_libraries
        build_window_libraries
    fi
    say "Building for Windows"
    (cd "$root" && cmake --preset mingw -DHALFSCOPE_WINDOW="$with_window" --log-level=WARNING >&2)
    cmake --build "$root/build/mingw" --parallel "$(nproc)" --target "$@" >&2
}

package_for_windows() {
    local with_window=ON programs=(halfscope-cli halfscope-layout halfscope)
    case $* in
    "") ;;
    --command-line) with_window=OFF programs=(halfscope-cli) ;;
    *) fail "usage: ./dev package --windows [--command-line]" ;;
    esac
    build_for_windows "$with_window" "${programs[@]}"
    set_up_nsis
    say "Packaging"
    python "$packaging/windows/make_packages.py" "$root/build/mingw" \
        "$root/build/packages" "${programs[@]}"
    du -h "$root/build/packages"/*-windows-*
}

# Compiles the files that have a branch for Windows, against the headers of the Linux libraries. Nothing is linked.
check_windows_branches() {
    supports_cuda || return 0 # The cross compiler runs on x86-64 Linux.
    set_up_mingw
    say "Compiling the branches for Windows"
    local flags=(-std=c++20 -fsyntax-only -Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers
        -Wno-dangling-reference -DNOMINMAX -DWIN32_LEAN_AND_MEAN -DONNX_ML=1 -DONNX_NAMESPACE=onnx -I"$root")
    # After MinGW's own headers, so that none of Linux stands in for them.
    flags+=(-idirafter "$HALFSCOPE_ENV/include" -idirafter "$HALFSCOPE_ENV/include/onnxruntime/core/session")
    grep -rlZ --include='*.cpp' _WIN32 "$root"/{app,core,gpu,tests} |
        xargs -0 -n 1 -P "$(nproc)" "$HALFSCOPE_MINGW/bin/x86_64-w64-mingw32-g++" "${flags[@]}"
}
