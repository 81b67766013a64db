// Every op in its custom form, which the generic form and bytecode both keep.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!V = tensor<4xf32>
!M = tensor<?x4xf32>

// CHECK: module attributes {train.target = #train.target<cpu, accumulator = f64>}
module attributes {train.target = #train.target<cpu, accumulator = f64>} {

// CHECK-LABEL: @saved
// CHECK-SAME: #train.saved<argument 0, "free">
// CHECK-SAME: #train.saved<result 2, "a size">
func.func private @saved(!V {train.saved = #train.saved<argument 0, "free">},
                         index {train.saved = #train.saved<result 2, "a size">})

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: !V, %m: !M, %i: tensor<4xi64>, %s: f64) {
  // CHECK: train.neg %arg0 : (tensor<4xf32>) -> tensor<4xf32>
  %neg = train.neg %x : (!V) -> !V
  %abs = train.abs %x : (!V) -> !V
  %relu = train.relu %x : (!V) -> !V
  %exp = train.exp %i : (tensor<4xi64>) -> !V
  %log = train.log %x : (!V) -> !V
  %sqrt = train.sqrt %x : (!V) -> !V
  %rsqrt = train.rsqrt %x : (!V) -> !V
  %sin = train.sin %x : (!V) -> !V
  %cos = train.cos %x : (!V) -> !V
  %tanh = train.tanh %x : (!V) -> tensor<4xbf16>
  %erf = train.erf %x : (!V) -> !V
  %sigmoid = train.sigmoid %x : (!V) -> !V
  %silu = train.silu %x : (!V) -> !V
  // CHECK: train.gelu %arg0 :
  %exact = train.gelu %x : (!V) -> !V
  // CHECK: train.gelu %arg0 approximate :
  %gelu = train.gelu %x approximate : (!V) -> !V
  // CHECK: train.add %arg1, %arg0 : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  %add = train.add %m, %x : (!M, !V) -> !M
  // CHECK: train.sub %arg3, %arg0 : (f64, tensor<4xf32>) -> tensor<4xf32>
  %sub = train.sub %s, %x : (f64, !V) -> !V
  %mul = train.mul %x, %s : (!V, f64) -> !V
  %div = train.div %x, %i : (!V, tensor<4xi64>) -> !V
  %pow = train.pow %x, %s : (!V, f64) -> !V
  %maximum = train.maximum %x, %x : (!V, !V) -> !V
  %minimum = train.minimum %x, %x : (!V, !V) -> !V
  // CHECK: train.compare le %arg0, %arg3 :
  %c = train.compare le %x, %s : (!V, f64) -> tensor<4xi1>
  %not = train.not %c : (tensor<4xi1>) -> tensor<4xi1>
  %and = train.and %c, %not : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %or = train.or %c, %not : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %xor = train.xor %i, %i : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>
  // CHECK: train.select %{{.*}}, %arg1, %arg3 :
  %select = train.select %c, %m, %s : (tensor<4xi1>, !M, f64) -> !M
  return
}

// CHECK-LABEL: @shape
func.func @shape(%x: !V, %m: !M, %n: index, %s: f64) {
  // CHECK: train.full %arg3 sizes(%arg2) : f64 to tensor<?x4xbf16>
  %full = train.full %s sizes(%n) : f64 to tensor<?x4xbf16>
  // CHECK: train.iota : tensor<4xi64>
  %four = train.iota : tensor<4xi64>
  // CHECK: train.iota sizes(%arg2) : tensor<?xi64>
  %iota = train.iota sizes(%n) : tensor<?xi64>
  // CHECK: train.reshape %arg1 sizes(%arg2) : tensor<?x4xf32> to tensor<?x2x2xf32>
  %reshape = train.reshape %m sizes(%n) : !M to tensor<?x2x2xf32>
  %square = train.reshape %x : !V to tensor<2x2xf32>
  // CHECK: train.broadcast %arg0 sizes(%arg2) : tensor<4xf32> to tensor<?x4xf32>
  %broadcast = train.broadcast %x sizes(%n) : !V to !M
  // CHECK: train.transpose %arg1 [1, 0] : tensor<?x4xf32> to tensor<4x?xf32>
  %transpose = train.transpose %m [1, 0] : !M to tensor<4x?xf32>
  // CHECK: train.slice %arg1 along 0 [1, %arg2, 2] : tensor<?x4xf32> to tensor<?x4xf32>
  %slice = train.slice %m along 0 [1, %n, 2] : !M to !M
  // CHECK: train.slice_backward %{{.*}}, %arg1 along 0 [1, %arg2, 2] :
  %dm = train.slice_backward %slice, %m along 0 [1, %n, 2] : (!M, !M) -> !M
  // CHECK: train.pad %arg1, %arg3 along 0 [%arg2, 1] : (tensor<?x4xf32>, f64) -> tensor<?x4xf32>
  %pad = train.pad %m, %s along 0 [%n, 1] : (!M, f64) -> !M
  // CHECK: train.concat %arg0, %arg0 along 0 :
  %concat = train.concat %x, %x along 0 : (!V, !V) -> tensor<8xf32>
  return
}

// CHECK-LABEL: @reduce
func.func @reduce(%m: !M) {
  // CHECK: train.sum %arg0 over [0, 1] : (tensor<?x4xf32>) -> tensor<f32>
  %sum = train.sum %m over [0, 1] : (!M) -> tensor<f32>
  %mean = train.mean %m over [0] : (!M) -> !V
  %max = train.max %m over [0] : (!M) -> !V
  %min = train.min %m over [1] : (!M) -> tensor<?xf32>
  // CHECK: train.cumsum %arg0 along 1 reverse :
  %cumsum = train.cumsum %m along 1 reverse : (!M) -> !M
  return
}

// CHECK-LABEL: @contract
func.func @contract(%x: !M, %w: tensor<4x4xf32>, %b: !V) {
  // CHECK: train.linear %arg0, %arg1, %arg2 :
  %y = train.linear %x, %w, %b : (!M, tensor<4x4xf32>, !V) -> !M
  // CHECK: train.linear_backward %{{.*}}, %arg0, %arg1, %arg2 :
  %dx, %dw, %db = train.linear_backward %y, %x, %w, %b
      : (!M, !M, tensor<4x4xf32>, !V) -> (!M, tensor<4x4xf32>, !V)
  // CHECK: train.matmul %arg0, %arg1 :
  %z = train.matmul %x, %w : (!M, tensor<4x4xf32>) -> !M
  // CHECK: train.matmul_backward %{{.*}}, %arg0, %arg1 :
  %d:2 = train.matmul_backward %z, %x, %w
      : (!M, !M, tensor<4x4xf32>) -> (!M, tensor<4x4xf32>)
  return
}

// CHECK-LABEL: @norm
func.func @norm(%x: !M, %w: !V, %b: !V) {
  // CHECK: train.layer_norm %arg0 weight %arg1 bias %arg2 from 1 {epsilon = 1.250000e-01 : f64} :
  %y, %mean, %rstd = train.layer_norm %x weight %w bias %b from 1 {epsilon = 0.125}
      : (!M, !V, !V) -> (!M, tensor<?xf32>, tensor<?xf32>)
  // CHECK: train.layer_norm_backward %{{.*}}, %arg0, %mean, %rstd bias %arg2 from 1 :
  %dx, %db = train.layer_norm_backward %y, %x, %mean, %rstd bias %b from 1
      : (!M, !M, tensor<?xf32>, tensor<?xf32>, !V) -> (!M, !V)
  // CHECK: train.softmax %arg0 along 1 :
  %p = train.softmax %x along 1 : (!M) -> !M
  // CHECK: train.softmax_backward %{{.*}}, %arg0, %{{.*}} along 1 :
  %dp = train.softmax_backward %y, %x, %p along 1 : (!M, !M, !M) -> !M
  return
}

// CHECK-LABEL: @attention
func.func @attention(%q: tensor<1x2x?x8xbf16>, %mask: tensor<?x?xi1>, %seed: tensor<i64>) {
  // CHECK: train.attention %arg0, %arg0, %arg0 mask %arg1 seed %arg2 causal
  // CHECK-SAME: {dropout = 2.500000e-01 : f64, scale = 5.000000e-01 : f64, stream = 3 : i32} :
  %o, %lse = train.attention %q, %q, %q mask %mask seed %seed causal
      {scale = 0.5, dropout = 0.25, stream = 3 : i32}
      : (tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>, tensor<?x?xi1>, tensor<i64>)
      -> (tensor<1x2x?x8xbf16>, tensor<1x2x?xf32>)
  // CHECK: train.attention_backward %result, %arg0, %arg0, %arg0, %result, %lse {scale = 5.000000e-01 : f64} :
  %d:3 = train.attention_backward %o, %q, %q, %q, %o, %lse {scale = 0.5}
      : (tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>,
         tensor<1x2x?x8xbf16>, tensor<1x2x?xf32>)
      -> (tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>, tensor<1x2x?x8xbf16>)
  return
}

// CHECK-LABEL: @index
func.func @index(%i: tensor<?xi64>, %w: tensor<9x4xf32>) {
  // CHECK: train.embedding %arg0, %arg1 {padding_index = 2 : i64} :
  %y = train.embedding %i, %w {padding_index = 2} : (tensor<?xi64>, tensor<9x4xf32>) -> !M
  // CHECK: train.embedding_backward %arg0, %arg1, %{{.*}} :
  %dw = train.embedding_backward %i, %w, %y : (tensor<?xi64>, tensor<9x4xf32>, !M) -> tensor<9x4xf32>
  // CHECK: train.index %arg1[%arg0, %arg0] :
  %z = train.index %w[%i, %i] : (tensor<9x4xf32>, tensor<?xi64>, tensor<?xi64>) -> tensor<?xf32>
  // CHECK: train.index_backward %{{.*}}, %arg1[%arg0] :
  %dz = train.index_backward %y, %w[%i] : (!M, tensor<9x4xf32>, tensor<?xi64>) -> tensor<9x4xf32>
  return
}

// CHECK-LABEL: @loss
func.func @loss(%x: !M, %t: tensor<?xi64>) {
  // CHECK: train.cross_entropy mean %arg0, %arg1 {ignore_index = 0 : i64} :
  %loss, %maximum, %total = train.cross_entropy mean %x, %t {ignore_index = 0}
      : (!M, tensor<?xi64>) -> (tensor<f32>, tensor<?xf32>, tensor<?xf32>)
  // CHECK: train.cross_entropy_backward sum %result, %arg0, %arg1, %maximum, %total :
  %dx = train.cross_entropy_backward sum %loss, %x, %t, %maximum, %total
      : (tensor<f32>, !M, tensor<?xi64>, tensor<?xf32>, tensor<?xf32>) -> !M
  return
}

// CHECK-LABEL: @random
func.func @random(%x: !M, %seed: tensor<i64>) {
  // CHECK: train.dropout %arg0 seed %arg1 {probability = 5.000000e-01 : f64, stream = 1 : i32} :
  %y = train.dropout %x seed %seed {probability = 0.5, stream = 1 : i32} : (!M, tensor<i64>) -> !M
  return
}

// CHECK-LABEL: @precision
func.func @precision(%x: !V) -> !V {
  // CHECK: train.autocast to bf16 policy cuda edits {exp = "low"} recast_outputs -> tensor<4xf32> {
  %y = train.autocast to bf16 policy cuda edits {exp = "low"} recast_outputs -> !V {
    // CHECK-NEXT: train.autocast off {
    train.autocast off {}
    // CHECK: train.yield %arg0 : tensor<4xf32>
    train.yield %x : !V
  }
  // CHECK: train.cast %arg0 : tensor<4xf32> to tensor<4xf16>
  %cast = train.cast %x : !V to tensor<4xf16>
  // CHECK: train.autocast_operand %arg0 : tensor<4xf32> to tensor<4xbf16>
  %operand = train.autocast_operand %x : !V to tensor<4xbf16>
  // CHECK: train.cast_like %arg0, %arg0, %{{.*}} : (tensor<4xf32>, tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  %like = train.cast_like %x, %x, %cast : (!V, !V, tensor<4xf16>) -> !V
  // CHECK: train.cast_like %arg0, %{{.*}} as_operand :
  %like_operand = train.cast_like %x, %cast as_operand : (!V, tensor<4xf16>) -> tensor<4xf16>
  // CHECK: train.stop_gradient %arg0 : tensor<4xf32>
  %stopped = train.stop_gradient %x : !V
  // CHECK: train.gradient_sum for %arg0 : (tensor<4xf32>) -> tensor<4xf32>
  %zeros = train.gradient_sum for %x : (!V) -> !V
  // CHECK: train.gradient_sum for %arg0 from %arg0, %arg0 :
  %sum = train.gradient_sum for %x from %x, %x : (!V, !V, !V) -> !V
  // CHECK: train.gradient of(%{{.*}} : tensor<4xf32>) for(%arg0 : tensor<4xf32>) -> tensor<4xf32>
  %unseeded = train.gradient of(%y : !V) for(%x : !V) -> !V
  // CHECK: train.checkpoint
  train.checkpoint
  // CHECK: train.custom_gradient of(%{{.*}} : tensor<4xf32>) for(%arg0 : tensor<4xf32>) -> tensor<4xf32> {
  %custom = train.custom_gradient of(%y : !V) for(%x : !V) -> !V {
  ^bb0(%dy: !V):
    train.yield %dy : !V
  }
  // CHECK: train.end_checkpoint
  train.end_checkpoint
  // CHECK: train.backward @backward of(%{{.*}} : tensor<4xf32>) {
  train.backward @backward of(%y : !V) {
  ^bb0(%dy: !V):
    // CHECK: train.gradient of(%{{.*}}) seeds(%arg1 : tensor<4xf32>) for(%arg0 : tensor<4xf32>)
    %dx = train.gradient of(%y : !V) seeds(%dy : !V) for(%x : !V) -> !V
    train.yield %dx : !V
  }
  return %y : !V
}

}
