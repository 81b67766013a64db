// RUN: halfulp-compile %s --emit=legal | FileCheck %s --check-prefix=LEGAL --implicit-check-not=autocast
// LEGAL: #train.target<sm_89>
// LEGAL: train.linear {{.*}} : (tensor<32x64xbf16>, tensor<16x64xbf16>) -> tensor<32x16xf32>

// The options override the module's target.
// RUN: halfulp-compile %s --emit=legal --target=sm_80 | FileCheck %s --check-prefix=TARGET
// TARGET: #train.target<sm_80>
// RUN: halfulp-compile %s --emit=legal --target=cpu --accumulator=f64 | FileCheck %s --check-prefix=WIDE
// WIDE: #train.target<cpu, accumulator = f64>
// WIDE: train.linear {{.*}} -> tensor<32x16xf64>
// RUN: halfulp-compile %s --emit=legal --target=cpu --accumulator=f64 | halfulp-compile - --emit=legal --target=cpu \
// RUN:   | FileCheck %s --check-prefix=WIDE

// RUN: halfulp-compile %s --report | FileCheck %s --check-prefix=REPORT
// REPORT: linear: bf16 operands, f32 accumulator, bf16 result

// RUN: halfulp-compile %s --emit=linalg | FileCheck %s --check-prefix=LINALG --implicit-check-not=train.linear
// LINALG: ordered.

// RUN: halfulp-compile %s --emit=llvm --target=cpu | FileCheck %s --check-prefix=CPU --implicit-check-not=linalg.
// RUN: halfulp-opt %s --halfulp-to-cpu="fuse=false vector-bits=128" | FileCheck %s --check-prefix=CPU --implicit-check-not=linalg.
// CPU: llvm.func @halfulp_entry_0

// RUN: not halfulp-opt %s --halfulp-to-nvvm=chip=cpu 2>&1 | FileCheck %s --check-prefix=WRONG-CHIP
// WRONG-CHIP: --halfulp-to-cpu compiles for 'cpu'
// RUN: not halfulp-opt %s --halfulp-to-cpu=fast=1 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: unknown option 'fast'; the known ones are chip,

module attributes {train.target = #train.target<sm_89>} {
  func.func @main(%x: tensor<32x64xf32>, %w: tensor<16x64xf32>) -> tensor<32x16xf32> {
    %y = train.autocast to bf16 recast_outputs -> tensor<32x16xf32> {
      %0 = train.linear %x, %w : (tensor<32x64xf32>, tensor<16x64xf32>) -> tensor<32x16xf32>
      train.yield %0 : tensor<32x16xf32>
    }
    return %y : tensor<32x16xf32>
  }
}
