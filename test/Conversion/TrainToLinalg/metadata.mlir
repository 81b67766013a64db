// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-debuginfo --mlir-print-local-scope %s \
// RUN:   | FileCheck %s --implicit-check-not=train.

// Names and locations stay, and nothing of the dialect does.
// CHECK: func.func @backward(%arg0: tensor<4xf32> {halfulp.name = "x"}
// CHECK: math.exp %{{.*}} : f32 loc("model.py":41:0)
// CHECK: } -> tensor<4xf32> loc("model.py":41:0)
module attributes {train.target = #train.target<cpu>} {
  func.func @backward(%x: tensor<4xf32> {halfulp.name = "x", train.saved = #train.saved<argument 0, "an input">}) -> tensor<4xf32> {
    %y = train.exp %x : (tensor<4xf32>) -> tensor<4xf32> loc("model.py":41:0)
    return %y : tensor<4xf32>
  }
}
