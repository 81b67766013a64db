// RUN: not halfulp-opt %s --train-audit-precision 2>&1 | FileCheck %s --check-prefix=AUDIT
// RUN: halfulp-opt %s --train-upcast-accumulators --train-audit-precision | FileCheck %s

// AUDIT: 'affine.parallel' accumulates{{.*}}N2
// CHECK: reduce ("addf") -> (f32)
func.func @parallel(%x: memref<400xbf16>) -> bf16 {
  %r = affine.parallel (%i) = (0) to (400) reduce ("addf") -> bf16 {
    %t = affine.load %x[%i] : memref<400xbf16>
    affine.yield %t : bf16
  }
  return %r : bf16
}

// The verifier lets this map through, so the audit must survive it.
func.func @zero_divisor(%x: tensor<?xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.generic {indexing_maps=[affine_map<(i)->(i)>, affine_map<(i)->(i floordiv 0)>], iterator_types=["parallel"]} ins(%x: tensor<?xf32>) outs(%o: tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %n = arith.addf %b, %a : f32
    linalg.yield %n : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
