// RUN: halfulp-opt %s --split-input-file %{prepare} --train-align-factors --train-fuse-kernels \
// RUN:     | FileCheck %s --implicit-check-not="call @"

// Aligned views of an argument are read in place, whichever way they lie.
// CHECK-LABEL: func.func @in_place
// CHECK: call @contract_
// CHECK: halfulp.in_place, halfulp.lines = 1
// CHECK: halfulp.in_place, halfulp.lines = 0
func.func @in_place(%x: tensor<?x48xbf16>) -> tensor<?x?xbf16> {
  %q = train.slice %x along 1 [0, 13, 1] : tensor<?x48xbf16> to tensor<?x13xbf16>
  %k = train.slice %x along 1 [16, 13, 1] : tensor<?x48xbf16> to tensor<?x13xbf16>
  %y = train.linear %q, %k : (tensor<?x13xbf16>, tensor<?x13xbf16>) -> tensor<?x?xbf16>
  return %y : tensor<?x?xbf16>
}

// -----

// Only the slice is copied if it starts off the alignment.
// CHECK-LABEL: func.func @odd_offset
// CHECK: call @elementwise_{{.*}} -> tensor<4x16xbf16>
// CHECK: call @contract_
func.func @odd_offset(%x: tensor<4x48xbf16>, %w: tensor<8x16xbf16>) -> tensor<4x8xbf16> {
  %a = train.slice %x along 1 [4, 16, 1] : tensor<4x48xbf16> to tensor<4x16xbf16>
  %y = train.linear %a, %w : (tensor<4x16xbf16>, tensor<8x16xbf16>) -> tensor<4x8xbf16>
  return %y : tensor<4x8xbf16>
}

// -----

// A weight is cast once and as it lies, though one product casts its transpose.
// CHECK-LABEL: func.func @shared_cast
// CHECK: call @elementwise_{{.*}} -> tensor<24x16xbf16>
// CHECK-COUNT-2: call @contract_
func.func @shared_cast(%x: tensor<?x16xbf16>, %w: tensor<24x16xf32>) -> tensor<?x16xbf16> {
  %t = train.transpose %w [1, 0] : tensor<24x16xf32> to tensor<16x24xf32>
  %up = train.cast %t : tensor<16x24xf32> to tensor<16x24xbf16>
  %down = train.cast %w : tensor<24x16xf32> to tensor<24x16xbf16>
  %h = train.matmul %x, %up : (tensor<?x16xbf16>, tensor<16x24xbf16>) -> tensor<?x24xbf16>
  %y = train.matmul %h, %down : (tensor<?x24xbf16>, tensor<24x16xbf16>) -> tensor<?x16xbf16>
  return %y : tensor<?x16xbf16>
}

// -----

// The kernel that computes odd rows writes them padded, for both products.
// CHECK-LABEL: func.func @odd_rows
// CHECK: call @rows_{{.*}} -> tensor<?x50264xbf16>
// CHECK-COUNT-2: call @contract_
func.func @odd_rows(%z: tensor<?x50257xbf16>, %x: tensor<?x16xbf16>, %w: tensor<50257x16xbf16>)
    -> (tensor<?x16xbf16>, tensor<50257x16xbf16>) {
  %dy = train.softmax %z along 1 : (tensor<?x50257xbf16>) -> tensor<?x50257xbf16>
  %dx, %dw = train.linear_backward %dy, %x, %w
      : (tensor<?x50257xbf16>, tensor<?x16xbf16>, tensor<50257x16xbf16>)
      -> (tensor<?x16xbf16>, tensor<50257x16xbf16>)
  return %dx, %dw : tensor<?x16xbf16>, tensor<50257x16xbf16>
}

// -----

// Dynamic rows may be odd, so they are padded. Dynamic columns do not matter.
// CHECK-LABEL: func.func @dynamic_rows
// CHECK: call @elementwise_{{.*}} -> tensor<8x?xf32>
// CHECK: call @contract_
func.func @dynamic_rows(%a: tensor<8x?xf32>, %b: tensor<?x12xf32>) -> tensor<8x12xf32> {
  %y = train.matmul %a, %b : (tensor<8x?xf32>, tensor<?x12xf32>) -> tensor<8x12xf32>
  return %y : tensor<8x12xf32>
}

// -----

// Attention writes its heads side by side, as the projection reads them.
// CHECK-LABEL: func.func @joined_heads
// CHECK: call @attention_{{.*}} -> tensor<2x5x4x8xbf16>
// CHECK: call @contract_
!Q = tensor<2x4x5x8xbf16>
func.func @joined_heads(%q: !Q, %w: tensor<8x32xbf16>) -> tensor<2x5x8xbf16> {
  %o, %lse = train.attention %q, %q, %q {scale = 0.5} : (!Q, !Q, !Q) -> (!Q, tensor<2x4x5xf32>)
  %t = train.transpose %o [0, 2, 1, 3] : !Q to tensor<2x5x4x8xbf16>
  %x = train.reshape %t : tensor<2x5x4x8xbf16> to tensor<2x5x32xbf16>
  %y = train.linear %x, %w : (tensor<2x5x32xbf16>, tensor<8x32xbf16>) -> tensor<2x5x8xbf16>
  return %y : tensor<2x5x8xbf16>
}

// -----

// FP8 has its lines along the terms, so a factor that lies otherwise is turned.
// CHECK-LABEL: func.func @fp8_along_terms
// CHECK: call @elementwise_{{.*}} -> tensor<32x48xf8E5M2>
// CHECK: call @contract_
// CHECK: halfulp.lines = 1
// CHECK: halfulp.lines = 0
func.func @fp8_along_terms(%a: tensor<4x48xf8E4M3FN>, %b: tensor<48x32xf8E5M2>) -> tensor<4x32xf32> {
  %init = tensor.empty() : tensor<4x32xf32>
  %y = ordered.contract segment 128 ins(%a, %b : tensor<4x48xf8E4M3FN>, tensor<48x32xf8E5M2>)
      outs(%init : tensor<4x32xf32>)
  return %y : tensor<4x32xf32>
}

// -----

// A group may start at any term, so no line runs along the terms.
// CHECK-LABEL: func.func @groups_of_terms
// CHECK: call @elementwise_{{.*}} -> tensor<48x8xbf16>
// CHECK: call @grouped_contract_
// CHECK: halfulp.lines = 0
// CHECK: halfulp.lines = 1
func.func @groups_of_terms(%a: tensor<8x48xbf16>, %b: tensor<48x32xbf16>, %sizes: tensor<3xi64>)
    -> tensor<3x8x32xf32> {
  %init = tensor.empty() : tensor<3x8x32xf32>
  %y = ordered.grouped_contract terms(%sizes : tensor<3xi64>) segment 128
      ins(%a, %b : tensor<8x48xbf16>, tensor<48x32xbf16>) outs(%init : tensor<3x8x32xf32>)
  return %y : tensor<3x8x32xf32>
}

// -----

// Padded groups start at whole chunks.
// CHECK-LABEL: func.func @padded_groups_of_terms
// CHECK: call @grouped_contract_
func.func @padded_groups_of_terms(%a: tensor<8x48xbf16>, %b: tensor<48x32xbf16>, %sizes: tensor<3xi64>)
    -> tensor<3x8x32xf32> {
  %init = tensor.empty() : tensor<3x8x32xf32>
  %y = ordered.grouped_contract terms(%sizes : tensor<3xi64>) segment 128
      ins(%a, %b : tensor<8x48xbf16>, tensor<48x32xbf16>) outs(%init : tensor<3x8x32xf32>) {multiple = 8}
  return %y : tensor<3x8x32xf32>
}
