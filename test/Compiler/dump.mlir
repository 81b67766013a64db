// The second compilation would be a hit in the cache.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: halfulp-compile %s -o first.so
// RUN: halfulp-compile %s -o second.so --dump-dir=new/folder
// RUN: cmp first.so second.so
// RUN: env LC_ALL=C ls new/folder | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// CHECK: ___up.mlir
// CHECK: backward.mlir
// CHECK: forward.mlir
// CHECK: input.mlir
// CHECK: legal-2.mlir
// CHECK: legal.mlir
// CHECK: linalg.mlir
// CHECK: llvm.mlir

// RUN: FileCheck %s --check-prefix=BACKWARD --input-file=new/folder/backward.mlir --implicit-check-not=@forward
// BACKWARD: func.func @backward({{.*}}train.saved
// BACKWARD: loc("{{.*}}dump.mlir":
// RUN: halfulp-compile new/folder/forward.mlir -o forward.so
// RUN: halfulp-compile new/folder/backward.mlir -o backward.so

// RUN: not halfulp-compile %s --emit=legal --dump-dir=first.so/folder 2>&1 | FileCheck %s --check-prefix=BLOCKED
// BLOCKED: cannot create the dump_dir 'first.so/folder'

func.func @forward(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = train.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
  train.backward @backward of(%y : tensor<4xf32>) {
  ^bb0(%dy: tensor<4xf32>):
    %dx = train.gradient of(%y : tensor<4xf32>) seeds(%dy : tensor<4xf32>)
        for(%x : tensor<4xf32>) -> tensor<4xf32>
    train.yield %dx : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

func.func @legal() {
  return
}

func.func @"../up"() {
  return
}
