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

loader_folders() {
    local line
    { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null || true; } | while read -r line; do
        if [[ $line == *x86-64*' => '* ]]; then
            line=${line##* => }
            echo "${line%/*}"
        fi
    done | sort -u
}

IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
mapfile -t -O "${#folders[@]}" folders < <(pip_folders && loader_folders)
folders+=(/usr/local/nvidia/lib64 /usr/local/cuda*/lib64)

# locate LIBRARY: sets `found` to the machine's first copy, and has the loader search its folder.
locate() {
    local folder
    for folder in "${folders[@]}"; do
        found=$folder/$1
        [[ -n $folder && -e $found ]] || continue
        found=$(realpath --no-symlinks "$found")
        [[ :$search_path: == *:"${found%/*}":* ]] || search_path+=${search_path:+:}${found%/*}
        fact "$1" "$found"
        return 0
    done
    return 1
}

search_path=${LD_LIBRARY_PATH:-}
# The bundle's spare libraries serve only where the machine has none of its own.
for spare in "$work"/spare/*; do
    if locate "${spare##*/}"; then rm "$spare"; else fact "${spare##*/}" "the bundle's"; fi
done
for library in libcuda.so.1 libcublas.so.13 libcublasLt.so.13 libnvrtc.so.13; do
    locate "$library" || fact "$library" "not found"
done
if locate libcudnn.so.9; then
    ln -s "$found" "$work/spare/libcudnn.so" # The provider opens it by this name, which pip's package lacks.
else
    fact libcudnn.so.9 "not found"
fi
export LD_LIBRARY_PATH=$work/spare${search_path:+:$search_path}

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
