// DEFINE: %{run} = env HALFULP_CACHE_DIR=%t/cache halfulp-run %s
// RUN: rm -rf %t && mkdir %t && cd %t

// The cache is private.
// RUN: %{run} | FileCheck %s
// RUN: stat -c %%a cache cache/llvmcache-* | FileCheck %s --check-prefix=MODES
// MODES:      700
// MODES-NEXT: 600

// A hit keeps the entry's file, which the link `first` shares.
// DEFINE: %{was-hit} = test first -ef cache/llvmcache-*
// RUN: ln cache/llvmcache-* first && cp first good
// RUN: %{run} --threads=1 | FileCheck %s
// RUN: %{was-hit}

// An entry that others could have written is compiled again, to the same bytes.
// RUN: chmod g+w first
// RUN: %{run} | FileCheck %s
// RUN: not %{was-hit}
// RUN: stat -c %%a cache cache/llvmcache-* | FileCheck %s --check-prefix=MODES
// RUN: cmp good cache/llvmcache-*

// So is a damaged one.
// RUN: sed -i s/halfulp_entry/halfulp_Entry/g cache/llvmcache-*
// RUN: %{run} | FileCheck %s
// RUN: truncate -s 0 cache/llvmcache-*
// RUN: %{run} | FileCheck %s
// RUN: cmp good cache/llvmcache-*

// The options and the text are in the key.
// RUN: %{run} --fuse=false && %{run} --vector-bits=128 && %{run} --accumulator=f64
// RUN: env HALFULP_CACHE_DIR=%t/cache halfulp-run - < %s | FileCheck %s
// RUN: sed s/dense.3/dense\<4/ %s | env HALFULP_CACHE_DIR=%t/cache halfulp-run - | FileCheck %s --check-prefix=EDITED
// RUN: ls cache/llvmcache-* | count 6
// EDITED: 16 16

// A cache that cannot be written costs only time.
// RUN: env HALFULP_CACHE_DIR=%t/good/cache halfulp-run %s | FileCheck %s

// RUN: env -u HALFULP_CACHE_DIR XDG_CACHE_HOME=%t/xdg halfulp-run %s | FileCheck %s
// RUN: cmp good xdg/halfulp/llvmcache-*

// CHECK: 9 9
func.func @main() -> tensor<2xf32> {
  %0 = arith.constant dense<3.0> : tensor<2xf32>
  %1 = train.mul %0, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
