// DEFINE: %{kernels} = halfulp-opt %s %{prepare} --train-fuse-kernels --train-plan-buffers
// RUN: %{kernels} --train-emit-cpu-kernels="vector-bits=512 registers=32" | FileCheck %s -D#W=16 --check-prefixes=CHECK,WIDE
// RUN: %{kernels} --train-emit-cpu-kernels="vector-bits=256 registers=16" | FileCheck %s -D#W=8 --check-prefixes=CHECK,NARROW

// A contraction rounds its factors as vectors while it packs them, and keeps a
// tile of true FMAs in registers. Every four terms it fetches ahead.
// CHECK-LABEL:     func.func private @contract_0_work
// CHECK:           arith.truncf {{.*}} : vector<[[#W]]xf32> to vector<[[#W]]xbf16>
// CHECK-COUNT-2:   llvm.intr.prefetch
// WIDE-COUNT-96:   math.fma {{.*}} : vector<16xf32>
// NARROW-COUNT-48: math.fma {{.*}} : vector<8xf32>
// CHECK-NOT:       {{math.fma|gather}}
func.func @linear(%x: tensor<?x96xf32>, %w: tensor<48x96xf32>) -> tensor<?x48xbf16> {
  %y = train.autocast to bf16 -> tensor<?x48xbf16> {
    %0 = train.linear %x, %w : (tensor<?x96xf32>, tensor<48x96xf32>) -> tensor<?x48xbf16>
    train.yield %0 : tensor<?x48xbf16>
  }
  return %y : tensor<?x48xbf16>
}

// Joining heads reads whole vectors, although it transposes and reshapes.
// CHECK-LABEL: func.func private @elementwise_1_work
// CHECK-NOT:   {{gather|masked}}
// CHECK:       llvm.load {{.*}} -> vector<[[#W]]xi16>
// CHECK-NOT:   {{gather|masked}}
func.func @join_heads(%x: tensor<4x5x32xbf16>) -> tensor<5x128xf32> {
  %0 = train.transpose %x [1, 0, 2] : tensor<4x5x32xbf16> to tensor<5x4x32xbf16>
  %1 = train.reshape %0 : tensor<5x4x32xbf16> to tensor<5x128xbf16>
  %2 = train.exp %1 : (tensor<5x128xbf16>) -> tensor<5x128xf32>
  return %2 : tensor<5x128xf32>
}

// Rows of three do not cut vectors short where no op cares about rows.
// CHECK-LABEL: func.func private @elementwise_2_work
// CHECK-NOT:   masked
// CHECK:       math.exp {{.*}} : vector<[[#W]]xf32>
// CHECK-NOT:   masked
func.func @short_rows(%x: tensor<64x3xf32>) -> tensor<64x3xf32> {
  %0 = train.exp %x : (tensor<64x3xf32>) -> tensor<64x3xf32>
  return %0 : tensor<64x3xf32>
}
