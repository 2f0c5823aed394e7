# shellcheck shell=bash disable=SC2154 # setup.sh sets $cache and $packaging.
# Sourced by ./dev. Compiles the libraries for Windows once, with MinGW. An interrupted run goes on where it stopped.

# NSIS comes from Debian 12, whose programs run on more systems than those of 13.
readonly debian_sources='deb-src [trusted=yes] http://deb.debian.org/debian trixie main
deb [trusted=yes arch=amd64] http://deb.debian.org/debian bookworm main'

set_up_mingw() {
    set_up
    HALFSCOPE_MINGW=$cache/mingw-$(key_of "$packaging/windows/mingw.txt")
    export HALFSCOPE_MINGW
    install_packages "$HALFSCOPE_MINGW" MinGW "100 MB" "$packaging/windows/mingw.txt"
}

set_up_cross_build() {
    set_up_mingw
    export HALFSCOPE_WINDOWS_LIBRARIES=$cache/windows-libraries
    windows_work=$HALFSCOPE_WINDOWS_LIBRARIES.work
    windows_tools=$cache/windows-tools-$(key_of "$packaging/windows/build-tools.txt")
    install_packages "$windows_tools" "bison, flex and patch" "10 MB" "$packaging/windows/build-tools.txt"
}

pinned_hash() { awk -v name="$1" '$1 == name { print $2 }' "$packaging/windows/sources.txt"; }

# from_debian PACKAGE FILES APT_ARGUMENT...: prints the path of the downloaded file that matches FILES. Its pinned hash
# vouches for it, so apt needs neither Debian's keys nor root.
from_debian() {
    local package=$1 pattern=$2 state=$windows_work/apt file
    shift 2
    command -v apt-get >/dev/null || fail "the sources for Windows are fetched with apt-get, which is not on PATH"
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    echo "$debian_sources" >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Etc::SourceList=$state/sources.list"
        -o Dir::Etc::SourceParts=/dev/null -o Dir::State::Status=/dev/null -o "Dir::Cache=$state" -o Debug::NoLocking=1
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2
    (cd "$state/archives" && "${apt[@]}" "$@" "$package" >&2) || fail "could not download $package"
    for file in "$state/archives/$package"_$pattern; do
        [[ $(digest 256 <"$file") != "$(pinned_hash "$package")" ]] || { echo "$file" && return; }
    done
    fail "Debian's $package does not have the hash in packaging/windows/sources.txt"
}

# unpack_source PACKAGE FOLDER PATCH: the patch need not exist.
unpack_source() {
    local folder=$2 patch=$3 archive
    archive=$(from_debian "$1" '*.orig.tar.*' source --download-only --only-source)
    rm -rf "$folder.part"
    mkdir -p "$folder.part"
    tar -xf "$archive" -C "$folder.part" --strip-components=1
    [[ ! -e $patch ]] || "$windows_tools/bin/patch" --quiet --strip=1 --directory="$folder.part" <"$patch"
    mv "$folder.part" "$folder"
}

# conda-forge's NSIS writes only 32-bit installers.
set_up_nsis() {
    local folder package archive
    folder=$cache/nsis-$(pinned_hash nsis | cut -c1-12)
    export NSISDIR=$folder/usr/share/nsis HALFSCOPE_MAKENSIS=$folder/usr/bin/makensis
    [[ ! -e $folder/.complete ]] || return 0
    say "Installing NSIS in $folder (once; downloads about 2 MB)"
    for package in nsis nsis-common; do
        archive=$(from_debian "$package" '*.deb' download)
        dpkg-deb --extract "$archive" "$folder"
    done
    touch "$folder/.complete"
}

# cross_build NAME FOLDER [CMAKE_OPTION...]: builds and installs the CMake project in FOLDER of the library's source,
# or else its recipe. The stamp holds all that the result depends on, apart from the libraries before it.
cross_build() {
    local name=$1 folder=$2 recipe=$packaging/windows/recipes/$1 patch=$packaging/windows/patches/$1.patch key
    shift 2
    key=$({
        echo "$HALFSCOPE_MINGW $(pinned_hash "$name") $*"
        [[ ! -d $recipe ]] || cat "$recipe"/*
        [[ ! -e $patch ]] || cat "$patch"
    } | digest 256 | cut -c1-12)
    local stamp=$HALFSCOPE_WINDOWS_LIBRARIES/stamps/$name work=$windows_work/$name-$key started=$SECONDS
    [[ $(cat "$stamp" 2>/dev/null) != "$key" ]] || return 0
    say "Compiling $name for Windows (once; the log is $work/log)"
    mkdir -p "$work" "${stamp%/*}"
    [[ -d $work/source || -z $(pinned_hash "$name") ]] || unpack_source "$name" "$work/source" "$patch"
    local project=$work/source/$folder
    if [[ -d $recipe ]]; then
        project=$work/recipe
        [[ -d $project ]] || cp -r "$recipe" "$project"
    fi
    local flags="-O1 -DNDEBUG -w -ffile-prefix-map=$cache=."
    {
        { [[ -e $work/build/build.ninja ]] ||
            cmake -S "$project" -B "$work/build" -G Ninja --toolchain "$packaging/windows/toolchain.cmake" \
                -DCMAKE_BUILD_TYPE=Release "-DCMAKE_"{C,CXX}"_FLAGS_RELEASE=$flags" -DCMAKE_CXX_STANDARD=20 \
                -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DCMAKE_INSTALL_PREFIX="$HALFSCOPE_WINDOWS_LIBRARIES" \
                -DCMAKE_POLICY_VERSION_MINIMUM=3.10 -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF \
                -DSOURCE="$work/source" "$@"; } &&
            cmake --build "$work/build" --parallel "$(nproc)" &&
            cmake --install "$work/build"
    } >"$work/log" 2>&1 || {
        grep -m 20 -E 'error|Error|FAILED' "$work/log" >&2
        fail "could not compile $name for Windows; $work/log has the whole output"
    }
    keep_licence "$name" "$work/source"
    echo "$key" >"$stamp"
    rm -rf "$windows_work/$name"-????????????
    say "$name took $((SECONDS - started)) s"
}

keep_licence() {
    local folder=$HALFSCOPE_WINDOWS_LIBRARIES/licences/$1
    [[ -d $2 && $1 != nodejs ]] || return 0 # That recipe keeps the licence of the part that it compiles.
    mkdir -p "$folder"
    find "$2" -maxdepth 1 \( -iname 'licen[cs]e*' -o -name 'COPYING*' \) -exec cp -r {} "$folder" \;
    # Qt is built with its own copies of FreeType, HarfBuzz and others.
    [[ ! -d $2/src/3rdparty ]] || (cd "$2/src" && find 3rdparty -type f \
        \( -iname 'licen[cs]e*' -o -name 'COPYING*' -o -name 'FTL.TXT' \) -exec cp --parents {} "$folder" \;)
}

build_command_line_libraries() {
    local protoc
    protoc=$cache/protoc-$(key_of "$packaging/windows/protoc.txt")
    install_packages "$protoc" protoc "5 MB" "$packaging/windows/protoc.txt"
    cross_build protobuf . -Dprotobuf_{BUILD_TESTS,BUILD_PROTOC_BINARIES,WITH_ZLIB}=OFF
    cross_build abseil . -DABSL_PROPAGATE_CXX_STD=ON
    cross_build re2 .
    cross_build highway . -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
    cross_build xxhash cmake_unofficial -DXXHASH_BUILD_XXHSUM=OFF "-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG"
    cross_build zlib .
    cross_build libzip . -DBUILD_{TOOLS,REGRESS,OSSFUZZ,EXAMPLES,DOC}=OFF \
        -DENABLE_{COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO,BZIP2,LZMA,ZSTD}=OFF
    cross_build reproc . -DREPROC++=ON
    cross_build nodejs .
    cross_build headers . -DSOURCE="$HALFSCOPE_ENV"
    cross_build onnx . -DPROTOC="$protoc/bin/protoc" -DSOURCE="$(echo "$HALFSCOPE_ENV"/lib/python3.??/site-packages)"
}

build_window_libraries() {
    HALFSCOPE_QT_TOOLS=$cache/qt-tools-$(key_of "$packaging/windows/qt-tools.txt")
    export HALFSCOPE_QT_TOOLS
    install_packages "$HALFSCOPE_QT_TOOLS" "Qt's tools" "300 MB" "$packaging/windows/qt-tools.txt"
    # Shared, as the LGPL asks. Compiling many files as one takes a third of the time.
    local qt=(-DQT_HOST_PATH="$HALFSCOPE_QT_TOOLS" -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_STANDARD=17
        -DQT_UNITY_BUILD=ON -DQT_USE_DEFAULT_CMAKE_OPTIMIZATION_FLAGS=ON -DQT_GENERATE_SBOM=OFF)
    cross_build qt6-base . "${qt[@]}" -DINPUT_opengl=no -DINPUT_libjpeg=no \
        -DFEATURE_{network,sql,dbus,xml,concurrent,vulkan,direct2d1_1,gif,system_zlib,androiddeployqt}=OFF \
        -DFEATURE_{graphicsview,mdiarea,wizard,calendarwidget,datetimeedit,columnview,lcdnumber,dial}=OFF \
        -DFEATURE_{textmarkdownwriter,textodfwriter,printdialog,printpreviewwidget,printpreviewdialog}=OFF
    # It finds the header of our zlib before that of Qt's own.
    cross_build qt6-svg . "${qt[@]}" -DCMAKE_CXX_STANDARD_LIBRARIES="$HALFSCOPE_WINDOWS_LIBRARIES/lib/libz.a"
}

build_layout_libraries() {
    cross_build graphviz . -DTOOLS="$windows_tools" -DEXPAT="$HALFSCOPE_WINDOWS_PREBUILT/Library"
}
