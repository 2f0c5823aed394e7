# shellcheck shell=bash disable=SC2154
# Sourced by ./dev after setup-cuda.sh.

# Of NVIDIA's libraries, the bundle carries only the CUDA runtime.
set_up_cudart() {
    local pin=$root/build/cudart.txt
    grep -A1 '^nvidia-cuda-runtime==' "$packaging/cuda-libraries.txt" >"$pin"
    HALFSCOPE_CUDART=$cache/cudart-$(key_of "$pin")
    export HALFSCOPE_CUDART
    install_wheels "$HALFSCOPE_CUDART" "the CUDA runtime" "2 MB" "$pin"
}

make_gpu_bundle() {
    supports_cuda || fail "the GPU bundle can only be made on Linux x86-64"
    build halfscope-cli gpu_check cuda_double
    build_cuda_module
    set_up_peers
    set_up_cuda_provider
    set_up_cudart
    [[ $* != *--rehearse* ]] || set_up_software_vulkan
    python "$packaging/gpu-bundle/make_bundle.py" "$@"
}
