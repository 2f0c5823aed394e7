# shellcheck shell=bash disable=SC2154 # ./dev sets $root, and setup.sh $cache and $packaging.
# Sourced by ./dev. Tests the programs for Windows under Wine.

# Starts a Wine of its own, which stays up between programs, and ends it when ./dev does.
start_wine() {
    command -v wine >/dev/null || fail "install Wine first: Debian's packages are wine and wine64"
    export WINEPREFIX=$root/build/wine/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
    # WebGPU is left out, since Wine's Direct3D 12 aborts on a machine without Vulkan.
    export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,onnxruntime_providers_webgpu="
    export WINEPATH="$HALFSCOPE_WINDOWS_LIBRARIES/bin;$HALFSCOPE_MINGW/x86_64-w64-mingw32/lib;$HALFSCOPE_WINDOWS_PREBUILT/Library/bin"
    # Wine hides the variables of Qt from a program, and hands these on without their first four letters.
    export WINEQT_PLUGIN_PATH=$HALFSCOPE_WINDOWS_LIBRARIES/plugins WINEQT_QPA_FONTDIR=$HALFSCOPE_ENV/fonts
    export WINEQT_QPA_PLATFORM=offscreen WINEQT_FORCE_STDERR_LOGGING=1
    mkdir -p "$WINEPREFIX"
    trap 'wineserver --kill || true' EXIT
    # Wine's services keep the streams of the first program, so that must not be one whose output is read.
    { wineserver --persistent && wine winecfg -v win10; } >/dev/null 2>&1 </dev/null
}

# The tests of the command line give their program an empty environment.
write_wine_launcher() {
    mkdir -p "${1%/*}"
    {
        echo '#!/bin/bash'
        declare -p PATH HOME LC_ALL WINEPREFIX WINEDEBUG WINEDLLOVERRIDES WINEPATH
        printf 'exec wine %q "$@"\n' "$root/build/mingw/bin/halfscope-cli.exe"
    } >"$1"
    chmod +x "$1"
}

test_under_wine() {
    build_for_windows ON all
    # The tests that Wine cannot run lie in the same files, which look these up as they are read.
    set_up_peers
    set_up_cuda_provider
    set_up_software_vulkan
    start_wine
    cd "$root" || return
    ctest --test-dir build/mingw --output-on-failure --no-tests=error --timeout 900 "$@"
    [[ $# -eq 0 ]] || return 0
    write_wine_launcher "$root/build/wine/bin/halfscope-cli"
    local chosen
    mapfile -t chosen < <(pins_of "$packaging/windows/wine-tests.txt")
    HALFSCOPE_PRESET=wine python -m pytest --numprocesses=auto "${chosen[@]}"
}
