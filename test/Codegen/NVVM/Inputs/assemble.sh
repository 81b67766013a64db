# usage: assemble.sh INPUT.mlir PREFIX
#
# Compiles for each GPU, and checks what every kernel must keep to. Prints the
# PTX for sm_80.
set -euo pipefail

for chip in sm_80 sm_89 sm_90a; do
  ptx=$2.$chip.ptx
  halfulp-compile "$1" --target=$chip --emit=ptx -o "$ptx"
  ptxas -arch=$chip --warn-on-spills --warn-on-local-memory-usage --warning-as-error "$ptx" -o "$2.cubin" 2>&1 | tee "$2.log" >&2
  if grep -q 'Performance Loss' "$2.log"; then
    echo "ptxas serializes a wgmma of $ptx, or ignores its setmaxnreg" >&2
    exit 1
  fi
  if grep -E '\b(atom|red)\.|\.approx|\.ftz|\.full|tf32|\.local|\.extern \.func' "$ptx" >&2; then
    echo "$ptx has an atomic, an inexact instruction, a stack or a call (N10, N11)" >&2
    exit 1
  fi
  # Without a rounding mode, ptxas may fuse a multiply and an add (N4).
  if grep -E '\b(add|sub|mul)\.b?f[0-9]' "$ptx" >&2; then
    echo "$ptx lets ptxas merge roundings (N4)" >&2
    exit 1
  fi
done
cat "$2.sm_80.ptx"
