# Fetches what the scripts need, once, into the target folder. Source it from the checkout's root.
# shellcheck shell=bash

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
tools=${MACROBLOCK_TOOLS:-$target/tools}
oldest_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
other_systems=(x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-unknown-linux-gnu)
wasm=wasm32-unknown-unknown
mkdir -p "$tools"

apt_get() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends "$@"
}

# Installs the Debian packages that are missing.
install_debian() {
  [ "$(dpkg-query -W -f='${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] && return
  apt_get update
  apt_get install "$@"
}

# Unpacks a Debian package in $tools/NAME. Installing it would register its driver with the system.
unpack_debian() {
  [ -e "$tools/$1.done" ] && return
  apt_get update
  rm -f "$tools/$1"_*.deb
  (cd "$tools" && apt-get -q download "$1")
  dpkg-deb -x "$tools/$1"_*.deb "$tools/$1"
  [ "${2-}" != --with-dependencies ] || apt_get satisfy "$(dpkg-deb -f "$tools/$1"_*.deb Depends)"
  rm "$tools/$1"_*.deb
  touch "$tools/$1.done"
}

# Installs conda-forge packages in $tools/NAME: install_conda NAME PACKAGE...
install_conda() {
  [ "$(cat "$tools/$1.done" 2>/dev/null)" = "$*" ] && return
  rm -rf "${tools:?}/$1"
  micromamba create -q -y -p "$tools/$1" --override-channels -c conda-forge "${@:2}"
  echo "$*" >"$tools/$1.done"
}

install_oldest_rust() {
  local system libraries=()
  for system in "${other_systems[@]}" $wasm; do libraries+=("rust-std-$system=$oldest_version"); done
  install_conda rust "rust=$oldest_version" "rust-src=$oldest_version" "${libraries[@]}"
}

# From here on, cargo is the oldest that the workspace supports, and has a target folder of its own.
use_oldest_rust() {
  install_oldest_rust
  export PATH=$tools/rust/bin:$PATH RUSTC=$tools/rust/bin/rustc CARGO_TARGET_DIR=$target/oldest
  # That build of Rust would link with conda's C library rather than the system's.
  export "CARGO_TARGET_$(rustc --print host-tuple | tr a-z- A-Z_)_LINKER=cc"
  rustc --version
}

install_arm_tools() { install_debian qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross; }
# It holds the cbindgen that writes the checked-in header, so its version is fixed.
install_cargo_c() { install_conda cargo-c cargo-c=0.10.19; }
# Through cargo, since rustup would otherwise obey the toolchain file that a dependency has.
cargo_cinstall() { PATH=$PATH:$tools/cargo-c/bin cargo cinstall "$@"; }
install_intel_runtime() { install_conda intel intel-opencl-rt; }
install_newest_ffmpeg() { install_conda ffmpeg 'ffmpeg>=9'; }
