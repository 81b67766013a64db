// RUN: halfulp-run %s | FileCheck %s --check-prefix=PLAIN
// RUN: not halfulp-run %s --check-finite 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: halfulp-compile %s --check-finite -o %t.so
// RUN: not halfulp-run %t.so 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: halfulp-run %s --measure | FileCheck %s --check-prefixes=PLAIN,MEASURE

// PLAIN:   4 inf
// MEASURE: measurements: tensor<1x291xf64>
// The positions, no error, the norm of 4, no ulps, the largest number, and one overflow.
// MEASURE-NEXT: 1 0 2 0 16 0 {{90000|9e\+04}} 1 0 0 0 0
func.func @main() -> tensor<2xf16> {
  %x = arith.constant dense<[2.0, 300.0]> : tensor<2xf16>
  // FAULT: tools.mlir:[[@LINE+1]]{{.*}} in main, 'train.mul' makes an infinity in f16 from finite operands
  %y = train.mul %x, %x : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
  return %y : tensor<2xf16>
}
