// The report says where a format runs through a wider one.

// RUN: halfulp-compile %s --emit=legal -o %t --report --target=sm_89 2>&1 | FileCheck %s -DFP8='' -DFOLDED='emulated in bf16'
// RUN: halfulp-compile %s --emit=legal -o %t --report --target=sm_80 2>&1 | FileCheck %s -DFP8=', emulated in f16' -DFOLDED='emulated in bf16'
// RUN: halfulp-compile %s --emit=legal -o %t --report 2>&1 | FileCheck %s -DFP8=', emulated in f32' -DFOLDED='emulated in f32'

// CHECK: roundings: 2 to e4m3, 2 to e2m1
!t = tensor<4x4xf32>
func.func @main(%x: !t, %w: !t) -> !t {
  // CHECK: report.mlir:[[@LINE+3]]
  // CHECK-NEXT: rounds f32 to e4m3: a quantized copy, by rows as <e4m3, scale = current> (2 times)
  // CHECK-NEXT: e4m3 operands, f32 accumulator, f32 result; the forward product of the recipe <current>[[FP8]]{{$}}
  %0 = train.linear %x, %w recipe <current> : (!t, !t) -> !t
  // CHECK: e2m1 operands, f32 accumulator, f32 result; the forward product of the recipe <nvfp4>, [[FOLDED]]
  %1 = train.linear %0, %w recipe <nvfp4> : (!t, !t) -> !t
  return %1 : !t
}
