// The result types are those of PyTorch's autocast on each device (N5). A region
// that names no policy takes the target's.

// RUN: halfulp-opt %s --train-lower-autocast | FileCheck %s -DCUDA_F32=bf16
// RUN: halfulp-opt %s --train-set-target=chip=sm_80 --train-lower-autocast | FileCheck %s -DCUDA_F32=f32

!wide = tensor<1x1x4x4xf32>
!low = tensor<1x1x4x4xbf16>

// CHECK-LABEL: @low_everywhere
func.func @low_everywhere(%x: !wide, %w: tensor<4x4xf32>) {
  train.autocast to bf16 {
    // CHECK: train.linear {{.*}} : (tensor<1x1x4x4xbf16>, tensor<4x4xbf16>) -> tensor<1x1x4x4xbf16>
    %linear = train.linear %x, %w : (!wide, tensor<4x4xf32>) -> !wide
    // CHECK: train.matmul {{.*}} -> tensor<1x1x4x4xbf16>
    %matmul = train.matmul %x, %x : (!wide, !wide) -> !wide
    // CHECK: train.conv {{.*}} -> tensor<1x1x1x1xbf16>
    %conv = train.conv %x, %x strides [1, 1] padding [0, 0] dilations [1, 1] : (!wide, !wide) -> tensor<1x1x1x1xf32>
    // CHECK: train.attention {{.*}}, tensor<4x4xbf16>) -> (tensor<1x1x4x4xbf16>, tensor<1x1x4xf32>)
    %attention:2 = train.attention %x, %x, %x mask %w {scale = 1.0}
        : (!wide, !wide, !wide, tensor<4x4xf32>) -> (!wide, tensor<1x1x4xf32>)
  }
  return
}

// CHECK-LABEL: @f32_everywhere
func.func @f32_everywhere(%x: tensor<4x4xbf16>, %t: tensor<4xi64>) {
  train.autocast to bf16 {
    // CHECK: train.cross_entropy {{.*}} : (tensor<4x4xf32>, tensor<4xi64>) -> (tensor<f32>,
    %loss:3 = train.cross_entropy mean %x, %t
        : (tensor<4x4xbf16>, tensor<4xi64>) -> (tensor<bf16>, tensor<4xf32>, tensor<4xf32>)
    // CHECK: train.nll_loss {{.*}} : (tensor<4x4xf32>, tensor<4xi64>) -> tensor<f32>
    %nll = train.nll_loss mean %x, %t : (tensor<4x4xbf16>, tensor<4xi64>) -> tensor<bf16>
    // CHECK: train.huber_loss {{.*}} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<f32>
    %huber = train.huber_loss mean %x, %x : (tensor<4x4xbf16>, tensor<4x4xbf16>) -> tensor<bf16>
  }
  return
}

// CHECK-LABEL: @f32_on_cuda
func.func @f32_on_cuda(%x: !low, %w: tensor<4xf32>, %s: f64) {
  train.autocast to bf16 {
    // CHECK: train.exp {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %exp = train.exp %x : (!low) -> !low
    // CHECK: train.erfinv {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %erfinv = train.erfinv %x : (!low) -> !low
    // CHECK: train.log {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %log = train.log %x : (!low) -> !low
    // CHECK: train.rsqrt {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %rsqrt = train.rsqrt %x : (!low) -> !low
    // CHECK: train.pow {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %pow = train.pow %x, %s : (!low, f64) -> !low
    // CHECK: train.sum {{.*}} -> tensor<1x1x4x[[CUDA_F32]]>
    %sum = train.sum %x over [3] : (!low) -> tensor<1x1x4xbf16>
    // CHECK: train.cumsum {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %cumsum = train.cumsum %x along 3 : (!low) -> !low
    // CHECK: train.softmax {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %softmax = train.softmax %x along 3 : (!low) -> !low
    // CHECK: train.layer_norm {{.*}} -> (tensor<1x1x4x4x[[CUDA_F32]]>,
    %norm:3 = train.layer_norm %x weight %w from 3
        : (!low, tensor<4xf32>) -> (!low, tensor<1x1x4xf32>, tensor<1x1x4xf32>)
  }
  return
}

!rows = tensor<1x1x4xf32>
!lowRows = tensor<1x1x4xbf16>
!channels = tensor<1xf32>
!samples = tensor<1x1xf32>

// CHECK-LABEL: @norms
func.func @norms(%x: !low, %w: !channels) {
  train.autocast to bf16 {
    // CHECK: train.rms_norm {{.*}} -> (tensor<1x1x4x4x[[CUDA_F32]]>,
    %rms:2 = train.rms_norm %x from 3 {epsilon = 0.1} : (!low) -> (!low, !rows)
    // CHECK: train.group_norm {{.*}} -> (tensor<1x1x4x4x[[CUDA_F32]]>,
    %group:3 = train.group_norm %x weight %w groups 1 : (!low, !channels) -> (!low, !samples, !samples)
    // CHECK: train.log_softmax {{.*}} -> (tensor<1x1x4x4x[[CUDA_F32]]>,
    %log:3 = train.log_softmax %x along 3 : (!low) -> (!low, !rows, !rows)
    // CHECK: train.logsumexp {{.*}} -> tensor<1x1x4x[[CUDA_F32]]>
    %lse = train.logsumexp %x over [3] : (!low) -> !lowRows
    // CHECK: train.vector_norm {{.*}} -> tensor<1x1x4x[[CUDA_F32]]>
    %norm = train.vector_norm %x over [3] : (!low) -> !lowRows
    // CHECK: train.normalize {{.*}} -> tensor<1x1x4x4x[[CUDA_F32]]>
    %unit = train.normalize %x over [3] : (!low) -> !low
    // CHECK: train.cosine_similarity {{.*}} -> tensor<1x1x4x[[CUDA_F32]]>
    %cosine = train.cosine_similarity %x, %x along 3 : (!low, !low) -> !lowRows
    // CHECK: train.batch_norm {{.*}} : (tensor<1x1x4x4xbf16>, tensor<1xf32>) -> (tensor<1x1x4x4xbf16>,
    %batch:3 = train.batch_norm %x weight %w : (!low, !channels) -> (!low, !channels, !channels)
    // CHECK: train.instance_norm {{.*}} -> (tensor<1x1x4x4xbf16>,
    %instance:3 = train.instance_norm %x weight %w : (!low, !channels) -> (!low, !samples, !samples)
    // CHECK: train.var {{.*}} -> tensor<1x1x4xbf16>
    %var = train.var %x over [3] : (!low) -> !lowRows
    // CHECK: train.std {{.*}} -> tensor<1x1x4xbf16>
    %std = train.std %x over [3] : (!low) -> !lowRows
  }
  return
}

// CHECK-LABEL: @promote_on_cuda
func.func @promote_on_cuda(%x: tensor<4xbf16>, %i: tensor<2xi64>, %value: tensor<f32>) {
  train.autocast to bf16 {
    // CHECK: train.index_put {{.*}} -> tensor<4x[[CUDA_F32]]>
    %put = train.index_put %x[%i], %value : (tensor<4xbf16>, tensor<2xi64>, tensor<f32>) -> tensor<4xbf16>
    // CHECK: train.index_add {{.*}} -> tensor<4x[[CUDA_F32]]>
    %added = train.index_add %x[%i], %value : (tensor<4xbf16>, tensor<2xi64>, tensor<f32>) -> tensor<4xbf16>
  }
  return
}

// CHECK-LABEL: @follow_everywhere
// CHECK-NOT: train.autocast_operand
// CHECK: return
func.func @follow_everywhere(%x: !low, %wide: !wide) {
  train.autocast to bf16 {
    %sqrt = train.sqrt %x : (!low) -> !low
    %tanh = train.tanh %x : (!low) -> !low
    %gelu = train.gelu %wide : (!wide) -> !wide
    %div = train.div %x, %wide : (!low, !wide) -> !wide
    %mean = train.mean %x over [3] : (!low) -> tensor<1x1x4xbf16>
  }
  return
}
