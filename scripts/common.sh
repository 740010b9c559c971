# Shared by the scripts. Source it; it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
manifest=$PWD/Cargo.toml

missing=()

# Bevy declares a newer Rust than it needs, so an older toolchain is told to build it all the same.
cargo() {
    local declared found flags=()
    declared=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$manifest")
    found=$(rustc --version | cut -d ' ' -f 2)
    if [[ $1 =~ ^(add|bench|build|clippy|install|run|test)$ ]] && ! printf '%s\n' "$declared" "$found" | sort -CV; then
        flags=(--ignore-rust-version)
    fi
    command cargo "$1" ${flags[@]+"${flags[@]}"} "${@:2}"
}

# need PACKAGE COMMAND...: notes Debian's PACKAGE as missing unless COMMAND succeeds.
need() {
    "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

has_library() {
    PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -F "$1"
}

has_vulkan_driver() {
    compgen -G '/usr/share/vulkan/icd.d/*.json' || compgen -G '/etc/vulkan/icd.d/*.json'
}

need_renderer() {
    [[ $(uname) == Linux ]] || return 0
    need build-essential command -v cc
    need libvulkan1 has_library libvulkan.so.1
    # It brings lavapipe, which renders without a GPU.
    need mesa-vulkan-drivers has_vulkan_driver
}

need_window() {
    [[ $(uname) == Linux ]] || return 0
    need libxkbcommon-x11-0 has_library libxkbcommon-x11.so.0
    need libx11-xcb1 has_library libX11-xcb.so.1
    need libxcursor1 has_library libXcursor.so.1
    need libxi6 has_library libXi.so.6
    need libxrandr2 has_library libXrandr.so.2
}

install_missing() {
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Please install these first (Debian's names): ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing with apt-get: ${missing[*]}"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq "${missing[@]}"
}
