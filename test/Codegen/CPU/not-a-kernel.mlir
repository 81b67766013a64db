// RUN: halfulp-opt %s --split-input-file --train-emit-cpu-kernels --verify-diagnostics

// expected-error@+1 {{only --train-fuse-kernels makes kernels}}
func.func private @no_space(%x: tensor<4xf32>) -> tensor<4xf32> attributes {halfulp.kernel} {
  return %x : tensor<4xf32>
}

// -----

// expected-error@+1 {{is not ready}}
func.func private @no_body() attributes {halfulp.kernel}
