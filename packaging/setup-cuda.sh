# shellcheck shell=bash disable=SC2154
# Sourced by ./dev after setup.sh. Fetches the CUDA parts, each only for the commands that need it.

cuda_provider=$cache/cuda-provider-$(key_of "$packaging/cuda-provider.txt")
old_cuda_provider=$cache/cuda-provider-$(key_of "$packaging/cuda-old-provider.txt")

# The pinned packages exist for this platform alone.
supports_cuda() { [[ $(uname -sm) == "Linux x86_64" ]]; }

# HALFSCOPE_GPU overrides the answer: a cluster's login node may build for GPUs that it does not have.
has_nvidia_gpu() {
    supports_cuda || return 1
    case ${HALFSCOPE_GPU:-} in
    yes) return 0 ;;
    no) return 1 ;;
    "") compgen -G '/dev/nvidia[0-9]*' >/dev/null || [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]] ;;
    *) fail "HALFSCOPE_GPU must be yes or no, not '$HALFSCOPE_GPU'" ;;
    esac
}

set_up_cuda_compiler() {
    HALFSCOPE_CUDA_COMPILER=$cache/cuda-compiler-$(key_of "$packaging/cuda-compiler.txt")
    export HALFSCOPE_CUDA_COMPILER
    install_packages "$HALFSCOPE_CUDA_COMPILER" "the CUDA compiler" "90 MB" "$packaging/cuda-compiler.txt"
}

# For the tests, which run the providers over stand-ins for NVIDIA's libraries.
set_up_cuda_provider() {
    install_wheels "$cuda_provider" "ONNX Runtime's CUDA provider" "250 MB" "$packaging/cuda-provider.txt"
    # The solver refuses a CUDA build unless it sees a driver, or is told to assume one.
    CONDA_OVERRIDE_CUDA=12.9 install_packages "$old_cuda_provider" "the CUDA provider of ONNX Runtime 1.26" "210 MB" \
        "$packaging/cuda-old-provider.txt"
    export_cuda_provider
}

export_cuda_provider() {
    [[ ! -e $cuda_provider/.complete ]] || export HALFSCOPE_CUDA_PROVIDER=$cuda_provider
    [[ ! -e $old_cuda_provider/.complete ]] || export HALFSCOPE_OLD_CUDA_PROVIDER=$old_cuda_provider
}

# set_up_cuda_runtime LINK: the provider with NVIDIA's real libraries, in the folder that LINK then names.
set_up_cuda_runtime() {
    local folder lists=("$packaging/cuda-provider.txt" "$packaging/cuda-libraries.txt")
    folder=$cache/cuda-runtime-$(key_of "${lists[@]}")
    install_wheels "$folder" "ONNX Runtime for CUDA" "1.4 GB" "${lists[@]}"
    [[ $(readlink "$1") == "$folder" ]] || ln -sfnT "$folder" "$1"
}
