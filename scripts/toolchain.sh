# Finds or installs what ./dev needs. Sourced from the project's root.

say() { printf 'dev: %s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

debian_packages=(
  libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools liblld-22-dev lld-22 clang-22 clang-format-22
  clang-tidy-22 libclang-rt-22-dev ccache cmake ninja-build g++ libgomp1 libgmock-dev libgtest-dev
  libclang-22-dev libzstd-dev zlib1g-dev python3-dev python3-venv
)

# Sets `llvm` to the prefix of an LLVM 22 that has MLIR, clang and lld.
find_llvm() {
  local prefix
  for prefix in "${MLIR_DIR:+$MLIR_DIR/../../..}" "$(llvm-config-22 --prefix 2>/dev/null)" \
    "$(llvm-config --prefix 2>/dev/null)" /usr/lib/llvm-22; do
    if [[ -f $prefix/lib/cmake/mlir/MLIRConfig.cmake && -f $prefix/lib/liblldELF.a && -x $prefix/bin/clang++ &&
      $("$prefix/bin/llvm-config" --version) == 22.* ]]; then
      llvm=$(cd "$prefix" && pwd)
      return 0
    fi
  done
  return 1
}

install_debian_packages() {
  has apt-get || fail "$1. Install LLVM, MLIR, clang and lld 22, CMake, Ninja, ccache and GoogleTest, and set MLIR_DIR."
  say "$1; installing ${debian_packages[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [[ $EUID == 0 ]] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${debian_packages[@]}" >/dev/null ||
    fail "apt could not install LLVM 22. Install it another way, and set MLIR_DIR."
}

need_toolchain() {
  find_llvm || install_debian_packages "found no MLIR 22 with clang and lld"
  find_llvm || fail "found no MLIR 22; set MLIR_DIR to the folder of MLIRConfig.cmake"
  export PATH=$llvm/bin:$PATH
  need_programs cmake ninja ccache mlir-tblgen
}

need_programs() {
  local program
  for program; do has "$program" || install_debian_packages "found no $program"; done
}

need_headers() {
  local header
  for header; do
    clang++ -xc++ -E -include "$header" /dev/null >/dev/null 2>&1 || install_debian_packages "found no $header"
  done
}

need_python() {
  need_programs python3
  python3 -c 'import ensurepip, os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null ||
    install_debian_packages "Python lacks venv or its headers"
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
}

# Installs a requirements file into .venv, unless that very file is there already. Further arguments go to pip.
need_python_packages() {
  local stamp=.venv/installed-${1//\//-}
  if ! cmp -s "$1" "$stamp"; then
    say "installing $1 into .venv"
    need_python
    # pip would report the dependencies that requirements-headers.txt leaves out as errors.
    .venv/bin/pip install --quiet --no-compile --no-warn-conflicts -r "$@" >&2
    cp "$1" "$stamp"
  fi
  local nvidia=("$PWD"/.venv/lib/python3*/site-packages/nvidia/cu13/bin)
  export PATH=$PWD/.venv/bin:${nvidia[0]}:$PATH
}
