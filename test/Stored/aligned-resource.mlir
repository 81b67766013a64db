// Bytecode opens whatever alignment its constants ask for.

// RUN: halfulp-opt %s --emit-bytecode -o %t && halfulp-opt %t | FileCheck %s
// CHECK: weights: "0x000400000000803F"

func.func @main() -> tensor<1xf32> {
  %0 = arith.constant dense_resource<weights> : tensor<1xf32>
  return %0 : tensor<1xf32>
}

{-# dialect_resources: {builtin: {weights: "0x000400000000803F"}} #-}
