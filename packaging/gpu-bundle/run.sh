#!/usr/bin/env bash
# Checks Halfscope on this machine's GPU, and writes report.txt and report.json to RESULTS_FOLDER.
set -euo pipefail
shopt -s nullglob

if [[ $# -eq 0 || $1 == -* ]]; then
    echo "usage: bash run.sh RESULTS_FOLDER [--only REGEX] [--budget SECONDS] [--time-scale FACTOR]" >&2
    exit 2
fi
results=$1
shift
mkdir -p "$results"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for archive in "$(dirname "${BASH_SOURCE[0]}")"/*.tar.xz; do
    tar --extract --xz --no-same-owner --file "$archive" --directory "$work"
done

# A line about the machine, for the report.
fact() { printf '%s: %s\n' "$1" "$2" >>"$work/facts"; }

# Where pip puts NVIDIA's libraries, which the dynamic loader does not know.
pip_folders() {
    local package
    { python3 -c 'import sys; print(*sys.path, sep="\n")' 2>/dev/null || true; } | while read -r package; do
        printf '%s\n' "${package:-.}"/nvidia/*/lib
    done
    printf '%s\n' {"${VIRTUAL_ENV:-/usr/local}","${CONDA_PREFIX:-/usr}"}/lib/python3*/*-packages/nvidia/*/lib
}

IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
mapfile -t -O "${#folders[@]}" folders < <(pip_folders)
mapfile -t known_to_loader < <(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null)

# copies_of LIBRARY: the paths that it may have on this machine, the best first.
copies_of() {
    local folder line
    for folder in "${folders[@]}"; do echo "${folder:-.}/$1"; done
    for line in "${known_to_loader[@]}"; do
        if [[ $line == *x86-64*' => '*/"$1" ]]; then echo "${line##* => }"; fi
    done
    for folder in /usr/local/nvidia/lib64 /usr/local/cuda*/lib{64,}; do echo "$folder/$1"; done
}

# choose LIBRARY: links the machine's best copy into spare/, in place of the bundle's. The loader searches spare/ first,
# so that no other copy can shadow it, and later the copy's own folder, for the libraries that it opens in turn.
choose() {
    local copy copies link=$work/spare/$1
    mapfile -t copies < <(copies_of "$1")
    for copy in "${copies[@]}"; do
        [[ -e $copy ]] || continue
        copy=$(realpath --no-symlinks "$copy")
        ln --symbolic --force "$copy" "$link"
        [[ :$search_path: == *:"${copy%/*}":* ]] || search_path+=:${copy%/*}
        fact "$1" "$copy"
        return
    done
    if [[ -e $link ]]; then fact "$1" "the bundle's"; else fact "$1" "not found"; fi
}

search_path=$work/spare${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
for library in libcudnn.so.9 libcuda.so.1 libcublas.so.13 libcublasLt.so.13 libnvrtc.so.13 "$work"/spare/*; do
    # Nothing of cuRAND is used, so the bundle's empty one always serves.
    [[ $library == */libcurand.* ]] || choose "${library##*/}"
done
ln --symbolic libcudnn.so.9 "$work/spare/libcudnn.so" # The provider opens it by this name, which pip's package lacks.
export LD_LIBRARY_PATH=$search_path

# A container may get the driver as a folder of its own, where Vulkan and EGL do not look.
mounted=/usr/local/nvidia/share
if [[ -z ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-} && -e $mounted/vulkan/icd.d/nvidia_icd.json ]]; then
    export VK_DRIVER_FILES=$mounted/vulkan/icd.d/nvidia_icd.json
    export __EGL_VENDOR_LIBRARY_FILENAMES=$mounted/glvnd/egl_vendor.d/10_nvidia.json
fi
fact "Vulkan driver" "${VK_DRIVER_FILES:-${VK_ICD_FILENAMES:-where the loader looks}}"
fact "NVIDIA driver" "$(timeout 10 nvidia-smi --id=0 --query-gpu=driver_version --format=csv,noheader 2>/dev/null ||
    echo unknown)"
fact "System" "$(uname -sr), $(nproc) cores"

export HALFSCOPE_RUNTIME=$work/runtime ORT_DISABLE_TELEMETRY=1
export CUDA_MODULE_LOADING=LAZY # The modules that were pruned must never be loaded.
if [[ -n ${HALFSCOPE_REHEARSAL_MODULE:-} ]]; then
    cp --remove-destination "$HALFSCOPE_REHEARSAL_MODULE" "$work/bin/libhalfscope_cuda.so"
    set -- --rehearsal "$@"
fi
mkdir "$work/tmp"
TMPDIR=$work/tmp "$work/bin/gpu_check" "$work" "$results" --budget $((450 - SECONDS)) "$@"
