#!/usr/bin/env bash
# usage: build_wheel.sh BUILD_FOLDER. Run by ./dev, which has built it, so the wheel holds the code that was tested.
set -euo pipefail

plain=$(mktemp -d)
trap 'rm -r "$plain"' EXIT
pip wheel --quiet --no-deps --no-build-isolation --wheel-dir="$plain" \
  --config-settings=build-dir="$1" --config-settings=cmake.define.HALFULP_TESTS=ON .
# This adds MLIR, LLVM and what they need, under names of their own. OpenMP must stay the one that PyTorch loads.
auditwheel repair --exclude=libgomp.so.1 --wheel-dir="$1/wheel" "$plain"/*.whl 2>"$plain/log" || {
  cat "$plain/log" >&2
  exit 1
}
ls "$1"/wheel/*.whl
