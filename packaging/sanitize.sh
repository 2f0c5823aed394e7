# shellcheck shell=bash disable=SC2154
# Sourced by ./dev. Builds with the sanitizers, in build/asan and build/tsan.

# build_sanitized PRESET [TARGET...]
build_sanitized() {
    local kind=$1
    shift
    set_up
    set_up_peers
    HALFSCOPE_SANITIZERS=$cache/sanitizers-$(key_of "$packaging/sanitizers.txt")
    export HALFSCOPE_SANITIZERS
    install_packages "$HALFSCOPE_SANITIZERS" "Clang's sanitizers" "300 MB" "$packaging/sanitizers.txt"
    say "Building with $kind"
    (cd "$root" && cmake --preset "$kind" --log-level=WARNING >&2)
    cmake --build "$root/build/$kind" ${1:+--target "$@"} >&2

    # The libraries are not instrumented, and exit code 1 is one that tests expect.
    export ASAN_OPTIONS=exitcode=99:detect_container_overflow=0
    export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
    export TSAN_OPTIONS=exitcode=99:ignore_noninstrumented_modules=1
}

run_sanitized() {
    export HALFSCOPE_PRESET=${1:-}
    cd "$root" || return
    case $HALFSCOPE_PRESET in
    asan)
        build_sanitized asan
        set_up_cuda_provider
        set_up_software_vulkan
        ASAN_OPTIONS+=:detect_leaks=0 # Qt and ONNX Runtime keep what they need until the end.
        ctest --test-dir build/asan --output-on-failure
        python -m pytest --numprocesses=auto "${@:2}"
        ;;
    tsan)
        build_sanitized tsan halfscope-cli kernels_test
        build/tsan/bin/kernels_test
        # The window is left out: it hands its work over through Qt, whose locks ThreadSanitizer cannot see.
        python -m pytest --numprocesses=auto -k "not decimal_commas" tests/cli/test_{export_files,profile,verify}.py "${@:2}"
        ;;
    *) fail "say ./dev sanitize asan, or ./dev sanitize tsan" ;;
    esac
}
