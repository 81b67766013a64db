// A failure damages no file, and leaves none behind.

// DEFINE: %{run} = halfulp-run %s --executor=reference
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo precious > old.npy

// RUN: not %{run} --function=fails --outputs=old.npy 2>&1 | FileCheck %s --check-prefix=FAILS
// FAILS: output-files.mlir:{{[0-9]+}}: {{.*}}embedding
// RUN: not %{run} --outputs=old.npy,absent/new.npy 2>&1 | FileCheck %s --check-prefix=FOLDER
// FOLDER: cannot write 'absent/new.npy': No such file or directory
// RUN: not %{run} --outputs=old.npy 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: 'main' has 2 results; give one safetensors file, or a .npy file for each
// RUN: not %{run} --outputs=old.npy,old.npy 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: the output 'old.npy' is named twice
// RUN: not %{run} --outputs=new.npz 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: cannot tell the format of the output 'new.npz'
// RUN: not halfulp-compile old.npy -o old.npy 2>&1 | FileCheck %s --check-prefix=SAME
// SAME: the output 'old.npy' would replace the program
// RUN: not halfulp-compile %s --emit=ptx -o old.npy
// RUN: not %{run} --outputs=/dev/full 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: cannot write '/dev/full': No space left on device

// RUN: grep precious old.npy
// RUN: ls -A | count 1

// A link is followed, and a name is not a pattern.
// RUN: ln -s old.npy link.npy && mkdir 100%%
// RUN: %{run} --outputs=link.npy --outputs=100%%/a,b.npy
// RUN: test -L link.npy && cmp old.npy 100%%/a,b.npy

func.func @main() -> (f32, f32) {
  %0 = arith.constant 1.0 : f32
  return %0, %0 : f32, f32
}

func.func @fails() -> tensor<1x1xf32> {
  %index = arith.constant dense<5> : tensor<1xi64>
  %table = arith.constant dense<1.0> : tensor<2x1xf32>
  %0 = train.embedding %index, %table : (tensor<1xi64>, tensor<2x1xf32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}
