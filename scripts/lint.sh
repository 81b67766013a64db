#!/usr/bin/env bash
# usage: lint.sh lint|format BUILD_FOLDER. Run by ./dev, which puts the tools on PATH.
set -euo pipefail

files() { git ls-files -z --cached --others --exclude-standard "$@"; }

if [[ $1 == format ]]; then
  files '*.c' '*.cpp' '*.h' | xargs -0 clang-format -i
  ruff format --quiet .
  exit
fi

files '*.c' '*.cpp' '*.h' | xargs -0 clang-format --dry-run --Werror
ruff format --check --quiet .
ruff check --quiet .
mypy &
files '*.c' '*.cpp' | xargs -0 python scripts/run_clang_tidy.py "$2"
wait $!
echo "lint: clean"
