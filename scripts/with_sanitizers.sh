#!/usr/bin/env bash
# usage: with_sanitizers.sh COMMAND... Runs a Python that can load the sanitizers' build, if that is the one in use.
set -euo pipefail

if [[ ${HALFULP_SANITIZE:-} ]]; then
  # The runtime finds the C++ library's functions when it starts, and Python does not link that library.
  LD_PRELOAD="$(clang -print-file-name="libclang_rt.asan-$(uname -m).so") libstdc++.so.6"
  # Python and PyTorch free little at their exit, and allocate too often to record deep stacks.
  export LD_PRELOAD ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0:malloc_context_size=4
fi
exec "$@"
