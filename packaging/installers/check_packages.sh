#!/usr/bin/env bash
# check_packages.sh [SUITE MIRROR]: uses the Linux packages of ./dev package in a minimal Debian, as a stranger would.
# By default it is this machine's release, from its apt sources. Pictures of the window go to build/package-check.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=packaging/setup.sh
source "$checkout/packaging/setup.sh"
pictures=$checkout/build/package-check
archive=$(compgen -G "$checkout/build/packages/*.tar.gz") || fail "run ./dev package first"
deb=$(compgen -G "$checkout/build/packages/*.deb") || fail "run ./dev package first"
[[ $EUID -eq 0 ]] || fail "debootstrap needs root"
for tool in debootstrap Xvfb xwininfo pgrep appstreamcli desktop-file-validate; do
    command -v $tool >/dev/null || fail "install debootstrap, xvfb, x11-utils, procps, appstream and desktop-file-utils"
done
suite=${1:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
# shellcheck disable=SC2016 # apt expands it.
mirror=${2:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $suite" | sed -n 1p)}
[[ -n $mirror ]] || fail "apt knows no Debian mirror for $suite; run apt-get update, or name a suite and a mirror"

work=$(mktemp -d)
root=$work/root
clean_up() {
    jobs -p | xargs --no-run-if-empty kill
    wait
    rm -rf "$work"
}
trap clean_up EXIT

# The mount of /proc is each command's own, and ends with it.
enter=(unshare --mount-proc="$root/proc" chroot)
as_root=("${enter[@]}" "$root" env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive)
as_user=("${enter[@]}" --userspec=nobody:nogroup "$root" env -i -C /tmp/home PATH=/usr/bin LANG=C.UTF-8 HOME=/tmp/home)

# quietly COMMAND: shows the output only of a failure.
quietly() { "$@" >"$work/log" 2>&1 || fail "$* failed: $(cat "$work/log")"; }

# silently COMMAND: any output is a failure, since Qt and fontconfig only warn of what they miss.
silently() {
    quietly "$@"
    [[ ! -s $work/log ]] || fail "$* complained: $(cat "$work/log")"
}

# eventually WHAT COMMAND
eventually() {
    for _ in {1..150}; do
        "${@:2}" >/dev/null 2>&1 && return
        sleep 0.2
    done
    fail "waited in vain for $1: $(cat "$work/log")"
}

has_window() { xwininfo -display "$display" -root -tree | grep 'sample.*Halfscope'; }

# check_runtime PREFIX
check_runtime() {
    local cli=$1/bin/halfscope-cli libraries=$root$1/lib/halfscope plugin=libonnxruntime_providers_webgpu.so version
    for text in "$root$1"/share/doc/halfscope/licences/onnxruntime{,-ep-webgpu}/{LICENSE,ThirdPartyNotices.txt}; do
        [[ -s $text ]] || fail "$text is missing"
    done
    version=$(sed -n 's/^onnxruntime==\([0-9.]*\).*/\1/p' "$checkout/packaging/runtime-wheels.txt")
    [[ $(cd "$libraries" && echo libonnxruntime.*) == "libonnxruntime.so.$version" ]] ||
        fail "the package must hold ONNX Runtime $version, and no other"
    [[ -z $(find "$libraries" -name 'libvulkan*') ]] || fail "a bundled Vulkan loader would hide the system's"

    # With no Vulkan the programs never open the plugin. This finds it as they would, and binds every symbol.
    quietly "${as_user[@]}" LD_PRELOAD=$plugin LD_BIND_NOW=1 "$cli" --version
    if grep -F $plugin "$work/log"; then fail "the WebGPU plugin does not load"; fi

    quietly "${as_user[@]}" "$cli" doctor --json
    for fact in "\"runtime_version\": *\"$version\"" '"webgpu_usable": *false' '"webgpu_reason": *"[^"]*Vulkan'; do
        grep -q "$fact" "$work/log" || fail "doctor does not report $fact: $(cat "$work/log")"
    done
}

# check_programs NAME PREFIX
check_programs() {
    local name=$1 cli=$2/bin/halfscope-cli window=$2/bin/halfscope sample=$2/share/halfscope/sample.onnx process
    rm -rf "$root/tmp/home"
    install -d -o nobody "$root/tmp/home"
    [[ -s $root$2/share/halfscope/capture_inputs.py && -s $root$2/share/doc/halfscope/licences/INDEX.txt ]] ||
        fail "the capture script or the licences are missing"
    if grep -rlF -e "$cache" -e "$checkout" "$root$2"/{lib,share}/halfscope; then
        fail "these files name the folders that they were built in"
    fi

    say "$name: the runtime and its WebGPU plugin"
    check_runtime "$2"

    say "$name: profile, convert and verify"
    quietly "${as_user[@]}" "$cli" profile "$sample" -o sample.profile
    # There is no driver in this root, and only a CUDA module that has loaded can say so.
    grep -q 'no NVIDIA GPU with a driver' "$work/log" || fail "the CUDA module did not load: $(cat "$work/log")"
    quietly "${as_user[@]}" "$cli" convert "$sample" --profile sample.profile -o half.onnx
    quietly "${as_user[@]}" "$cli" verify "$sample" half.onnx --max-error 0.01

    say "$name: draw, with no display and under Xvfb"
    silently "${as_user[@]}" "$window" "$sample" --profile sample.profile --snapshot "$name.png"
    silently "${as_user[@]}" DISPLAY="$display" "$window" half.onnx --snapshot "$name-xvfb.png"
    cp "$root/tmp/home/$name"{,-xvfb}.png "$pictures"

    say "$name: open the window"
    "${as_user[@]}" DISPLAY="$display" "$window" "$sample" >"$work/log" 2>&1 &
    process=$!
    eventually "the window" has_window
    eventually "a font to be loaded" grep -E '\.[ot]tf$' "/proc/$process/maps"
    eventually "the layout helper" pgrep --parent "$process" --runstates S halfscope-layo
    kill "$process"
    wait "$process" || true
}

system_files() { (cd "$root" && find etc opt usr | sort); }

say "Making a minimal Debian $suite"
quietly debootstrap --variant=minbase "$suite" "$root" "$mirror"
rm -rf "$pictures"
mkdir -p "$pictures"
# The X server stays outside, so that its libraries and fonts cannot stand in for what a package lacks.
Xvfb -displayfd 3 -screen 0 1600x1000x24 -nolisten tcp -noreset 3>"$work/display" 2>/dev/null &
eventually Xvfb test -s "$work/display"
display=:$(cat "$work/display")

folder="/opt/a folder ü"
mkdir "$root$folder"
tar -xf "$archive" -C "$root$folder" --strip-components=1
check_programs archive "$folder"
rm -r "${root:?}$folder"

say "Installing the .deb"
[[ $(dpkg-deb --field "$deb" Recommends) == *libvulkan1* ]] || fail "the .deb does not recommend libvulkan1"
quietly "${as_root[@]}" apt-get update
quietly "${as_root[@]}" apt-get satisfy --yes --no-install-recommends "$(dpkg-deb --field "$deb" Depends)"
system_files >"$work/before"
cp "$deb" "$root/tmp/halfscope.deb"
quietly "${as_root[@]}" dpkg --install /tmp/halfscope.deb
silently desktop-file-validate "$root/usr/share/applications/halfscope.desktop"
quietly appstreamcli validate --no-net "$root"/usr/share/metainfo/*Halfscope*
registries=("$root/usr/share/mime/globs2" "$root/usr/share/applications/mimeinfo.cache")
for registry in "${registries[@]}"; do
    grep -q x-onnx "$registry" || fail "$registry does not know .onnx files"
done
check_programs deb /usr

say "Removing the .deb"
quietly "${as_root[@]}" dpkg --remove halfscope
system_files | diff "$work/before" - || fail "removal did not restore the system's files"
if grep -l x-onnx "${registries[@]}"; then fail ".onnx files are still registered"; fi
say "Both packages work. The pictures are in $pictures"
