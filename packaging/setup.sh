# shellcheck shell=bash
# Sourced by ./dev. Fetches the dependencies once, into folders named after their pins.

cache=${HALFSCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halfscope}
packaging=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# shellcheck disable=SC2034 # ./dev reads the preset.
if [[ $(uname -s) == Darwin ]]; then
    readonly preset=macos environment_pins=$packaging/macos/environment.txt
else
    readonly preset=release environment_pins=$packaging/environment.txt
fi

readonly micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
readonly qcustomplot_url=https://www.qcustomplot.com/release/2.1.1/QCustomPlot.tar.gz
readonly qcustomplot_sha512=2e49a9b3f7ab03bcd580e5f3c3ae0d5e8c57d3ccce0ceed9862cde7ea23e2f3672a963af988be60e504cb5aa50bc462e4b28acf577eae41cc6fea2802642dc19

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf './dev: %s\n' "$*" >&2
    exit 1
}

# digest BITS: the SHA-2 hash of standard input.
digest() {
    if command -v "sha$1sum" >/dev/null; then "sha$1sum"; else shasum -a "$1"; fi | cut -d' ' -f1
}

pins_of() { grep -hv '^#' "$@" | grep .; }

key_of() { pins_of "$@" | digest 256 | cut -c1-12; }

download() {
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
    else
        wget --quiet --output-document "$2" "$1"
    fi || fail "could not download $1"
}

# Prints the path of micromamba, mamba or conda, fetching the first if none is installed.
package_manager() {
    local name
    for name in micromamba mamba conda "$cache/micromamba"; do
        command -v "$name" && return
    done
    say "Downloading micromamba"
    local wanted
    wanted=$(grep "^$(uname -s)-$(uname -m) " "$packaging/micromamba.sha256") ||
        fail "install micromamba, mamba or conda: none is on PATH, and no download is pinned for this machine"
    local _ asset hash
    read -r _ asset hash <<<"$wanted"
    download "$micromamba_release/$asset" "$cache/micromamba.part"
    [[ $(digest 256 <"$cache/micromamba.part") == "$hash" ]] || fail "the micromamba download has the wrong hash"
    chmod +x "$cache/micromamba.part"
    mv "$cache/micromamba.part" "$cache/micromamba"
    echo "$cache/micromamba"
}

# install_packages FOLDER WHAT DOWNLOAD_SIZE PIN_FILE...: creates a conda environment, unless it is there.
install_packages() {
    local folder=$1 what=$2 size=$3 manager pin pins=()
    shift 3
    [[ -e $folder/.complete ]] && return
    manager=$(package_manager)
    say "Installing $what in $folder (once; downloads about $size)"
    while read -r pin; do pins+=("$pin"); done < <(pins_of "$@")
    rm -rf "$folder"
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} "$manager" create --quiet --yes \
        --prefix "$folder" --channel conda-forge --override-channels "${pins[@]}" >&2 ||
        fail "could not install $what; the messages above say why"
    touch "$folder/.complete"
}

# install_wheels FOLDER WHAT DOWNLOAD_SIZE PIN_FILE...: unpacks wheels that are pinned by hash, unless they are there.
install_wheels() {
    local folder=$1 what=$2 size=$3 file lists=()
    shift 3
    [[ -e $folder/.complete ]] && return
    say "Installing $what in $folder (once; downloads about $size)"
    for file in "$@"; do lists+=(--requirement "$file"); done
    rm -rf "$folder"
    # Only their C libraries are used, so the Python version merely picks the wheels that the hashes are of.
    python -m pip install --quiet --no-cache-dir --no-compile --no-deps --root-user-action=ignore --require-hashes \
        --python-version 3.11 --only-binary :all: --target "$folder" "${lists[@]}" >&2 ||
        fail "could not install $what; the messages above say why"
    touch "$folder/.complete"
}

# Debian's source package, from the machine's own apt sources. Private state folders avoid root.
qcustomplot_from_apt() {
    local work=$1 file
    command -v apt-get >/dev/null || return 1
    mkdir -p "$work/lists/partial" "$work/sources" "$work/archives/partial"
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
        grep -qsE 'debian|ubuntu' "$file" || continue
        sed -e 's/^Types:.*/Types: deb-src/' -e 's/^deb /deb-src /' "$file" >"$work/sources/${file##*/}"
    done
    local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Etc::SourceParts=$work/sources"
        -o Dir::Etc::SourceList=/dev/null -o "Dir::Cache=$work" -o Debug::NoLocking=1
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >/dev/null 2>&1 || true # One dead source must not hide the others.
    (cd "$work" && "${apt[@]}" source --download-only qcustomplot >/dev/null 2>&1) || return 1
    tar -xf "$work"/qcustomplot_*.orig.tar.* -C "$work"
}

qcustomplot_from_makers() {
    local work=$1
    download "$qcustomplot_url" "$work/release.tar.gz"
    [[ $(digest 512 <"$work/release.tar.gz") == "$qcustomplot_sha512" ]] ||
        fail "the QCustomPlot download has the wrong hash"
    tar -xf "$work/release.tar.gz" -C "$work"
}

fetch_qcustomplot() {
    say "Fetching QCustomPlot"
    local work=$HALFSCOPE_QCUSTOMPLOT.part header
    rm -rf "$work" "$HALFSCOPE_QCUSTOMPLOT"
    mkdir -p "$work/ready"
    qcustomplot_from_apt "$work" || qcustomplot_from_makers "$work"
    header=$(find "$work" -name qcustomplot.h | head -n 1)
    cp "${header%.h}.cpp" "$work/ready/"
    # Qt 6.12's moc rejects the header's trick of showing it the namespace as a class.
    awk '!done && /^#ifndef Q_MOC_RUN/ { print "namespace QCP { Q_NAMESPACE"; skipping = 1 }
         !skipping { print }
         skipping && /^#endif/ { skipping = 0; done = 1 }' "$header" >"$work/ready/qcustomplot.h"
    mv "$work/ready" "$HALFSCOPE_QCUSTOMPLOT"
    rm -rf "$work"
}

set_up() {
    HALFSCOPE_ENV=$cache/env-$(key_of "$environment_pins")
    export HALFSCOPE_ENV HALFSCOPE_CACHE=$cache HALFSCOPE_QCUSTOMPLOT=$cache/qcustomplot-2.1
    mkdir -p "$cache"
    install_packages "$HALFSCOPE_ENV" "the build environment" "700 MB" "$environment_pins"
    [[ -e $HALFSCOPE_QCUSTOMPLOT/qcustomplot.h ]] || fetch_qcustomplot
    if [[ $(uname -s) == Linux ]]; then
        HALFSCOPE_VULKAN_HEADERS=$cache/vulkan-headers-$(key_of "$packaging/vulkan-headers.txt")
        export HALFSCOPE_VULKAN_HEADERS
        install_packages "$HALFSCOPE_VULKAN_HEADERS" "Vulkan's headers" "10 MB" "$packaging/vulkan-headers.txt"
    fi

    export PATH=$HALFSCOPE_ENV/bin:$PATH PYTHONNOUSERSITE=1
    unset PYTHONPATH PYTHONHOME
    export ORT_DISABLE_TELEMETRY=1 # The makers' builds of ONNX Runtime otherwise report to them.
    HALFSCOPE_WHEELS=$cache/runtime-$(key_of "$packaging/runtime-wheels.txt")
    export HALFSCOPE_WHEELS
    install_wheels "$HALFSCOPE_WHEELS" "ONNX Runtime" "35 MB" "$packaging/runtime-wheels.txt"
    # Paths below the checkout are hashed as relative ones, so that every clone shares one cache.
    export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=${packaging%/*} CCACHE_NOHASHDIR=1 CCACHE_MAXSIZE=3G
    export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
}

# Other converters and optimizers, which tests run. They use the environment's own onnx and numpy.
set_up_peers() {
    PYTHONPATH=$cache/peers-$(key_of "$packaging/peer-requirements.txt")
    export PYTHONPATH
    [[ -e $PYTHONPATH/.complete ]] && return
    say "Installing the tests' Python packages in $PYTHONPATH (once)"
    rm -rf "$PYTHONPATH"
    python -m pip install --quiet --no-cache-dir --no-deps --root-user-action=ignore --target "$PYTHONPATH" \
        --requirement "$packaging/peer-requirements.txt"
    touch "$PYTHONPATH/.complete"
}

# For the tests, which run WebGPU for real on a machine with no GPU.
set_up_software_vulkan() {
    HALFSCOPE_SOFTWARE_VULKAN=$cache/software-vulkan-$(key_of "$packaging/software-vulkan.txt")
    export HALFSCOPE_SOFTWARE_VULKAN
    install_packages "$HALFSCOPE_SOFTWARE_VULKAN" "software Vulkan" "80 MB" "$packaging/software-vulkan.txt"
}

# A trained text encoder, and a Python that can tokenize for it, for the test of `auto`.
set_up_small_model() {
    local folder
    folder=$cache/small-model-$(key_of "$packaging/tokenizer-requirements.txt" "$environment_pins")
    export HALFSCOPE_SMALL_MODEL=$folder/model HALFSCOPE_TOKENIZING_PYTHON=$folder/bin/python
    [[ -e $folder/.complete ]] && return
    say "Installing transformers and the MiniLM model in $folder (once; downloads about 110 MB)"
    python -m venv --clear --system-site-packages "$folder"
    "$folder/bin/python" -m pip install --quiet --no-cache-dir --requirement "$packaging/tokenizer-requirements.txt"
    "$folder/bin/hf" download Xenova/all-MiniLM-L6-v2 onnx/model.onnx config.json tokenizer.json tokenizer_config.json \
        --quiet --local-dir "$HALFSCOPE_SMALL_MODEL" >/dev/null
    touch "$folder/.complete"
}

# PyTorch and transformers, for the acceptance test alone. They need their own onnx and protobuf.
set_up_exporter() {
    local folder
    folder=$cache/exporter-$(key_of "$packaging/exporter-requirements.txt")
    export HALFSCOPE_EXPORTER=$folder/bin/python
    [[ -e $folder/.complete ]] && return
    say "Installing PyTorch and transformers in $folder (once)"
    python -m venv --clear "$folder"
    "$HALFSCOPE_EXPORTER" -m pip install --quiet --no-cache-dir --requirement "$packaging/exporter-requirements.txt"
    touch "$folder/.complete"
}
