// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: halfulp-compile %s -o sum.so
// RUN: halfulp-run sum.so --target=cpu | FileCheck %s
// RUN: llvm-strip sum.so -o stripped && halfulp-run stripped | FileCheck %s
// CHECK:      result0: tensor<i64>
// CHECK-NEXT:   4950

// RUN: llvm-nm -D --defined-only -j sum.so | FileCheck %s --check-prefix=EXPORTS --implicit-check-not={{.}}
// EXPORTS:      halfulp_entry_0
// EXPORTS-NEXT: halfulp_faults

// RUN: not halfulp-run sum.so --executor=reference 2>&1 | FileCheck %s --check-prefix=COMPILED
// RUN: not halfulp-run sum.so --target=sm_80 2>&1 | FileCheck %s --check-prefix=COMPILED
// COMPILED: 'sum.so' is compiled already, for cpu; leave out the compiler's flags
// RUN: head -c 1000 sum.so > cut.so
// RUN: not halfulp-run cut.so 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: 'cut.so' is cut short or damaged

func.func @only() -> tensor<i64> {
  %0 = train.iota : tensor<100xi64>
  %1 = train.sum %0 over [0] : (tensor<100xi64>) -> tensor<i64>
  return %1 : tensor<i64>
}
