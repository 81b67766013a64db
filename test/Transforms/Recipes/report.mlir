// The report says where a format runs through a wider one.

// RUN: halfulp-compile %s --emit=legal -o %t --report --target=sm_89 2>&1 | FileCheck %s -DFP8='multiplied as FP8' -DFOLDED='emulated in bf16'
// RUN: halfulp-compile %s --emit=legal -o %t --report --target=sm_80 2>&1 | FileCheck %s -DFP8='emulated in f16' -DFOLDED='emulated in bf16'
// RUN: halfulp-compile %s --emit=legal -o %t --report 2>&1 | FileCheck %s -DFP8='emulated in f32' -DFOLDED='emulated in f32'

// CHECK: roundings: 4 to quantized copies
!t = tensor<4x4xf32>
func.func @main(%x: !t, %w: !t) -> !t {
  // CHECK: report.mlir:[[@LINE+3]]
  // CHECK-NEXT: quantizes rows by #train.quantizer<e4m3, scale = current> (2 times)
  // CHECK-NEXT: forward product of #train.recipe<current>: [[FP8]], f32 accumulator
  %0 = train.linear %x, %w recipe <current> : (!t, !t) -> !t
  // CHECK: forward product of #train.recipe<nvfp4>: [[FOLDED]], f32 accumulator
  %1 = train.linear %0, %w recipe <nvfp4> : (!t, !t) -> !t
  return %1 : !t
}
