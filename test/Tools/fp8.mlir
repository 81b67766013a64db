// Tensors of the FP8 types survive both formats on every executor, and print exactly.

// DEFINE: %{run} = halfulp-run %s --executor=reference
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{run} | FileCheck %s --match-full-lines
// RUN: %{run} --outputs=a.npy,b.npy,c.npy
// RUN: %{run} --function=echo --inputs=a.npy,b.npy,c.npy --outputs=all.safetensors
// RUN: %{run} --function=echo --inputs=all.safetensors | FileCheck %s --match-full-lines
// RUN: halfulp-run %s --function=echo --inputs=all.safetensors | FileCheck %s --match-full-lines
// RUN: halfulp-run %s --function=echo --inputs=all.safetensors --target=sm_89 --executor=simulator \
// RUN:   | FileCheck %s --match-full-lines

// CHECK:      a: tensor<2x2xf8E4M3FN>
// CHECK-NEXT:   448 -0
// CHECK-NEXT:   0.001953125 nan
// CHECK-NEXT: b: tensor<3xf8E5M2>
// CHECK-NEXT:   57344 -inf 1.5258789e-05
// CHECK-NEXT: c: tensor<3xf8E8M0FNU>
// CHECK-NEXT:   5.877472e-39 1 nan

// RUN: cp b.npy other.npy
// RUN: not %{run} --function=echo --inputs=a.npy,b.npy,other.npy 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: 'c'{{.*}}f8E8M0FNU{{.*}}f8E5M2

// RUN: echo 'func.func @main(%%x: f8E5M2) { return }' > scalar.mlir
// RUN: not halfulp-run scalar.mlir 2>&1 | FileCheck %s --check-prefix=SCALAR
// SCALAR: has the type 'f8E5M2'; a caller can pass {{.*}}; and ranked tensors of f8E4M3FN, f8E5M2, f8E8M0FNU

!a = tensor<2x2xf8E4M3FN>
!b = tensor<3xf8E5M2>
!c = tensor<3xf8E8M0FNU>

func.func @main() -> (!a {halfulp.name = "a"}, !b {halfulp.name = "b"}, !c {halfulp.name = "c"}) {
  %a = arith.constant dense<[[448.0, -0.0], [0x01, 0x7F]]> : !a
  %b = arith.constant dense<[57344.0, 0xFC, 0x01]> : !b
  %c = arith.constant dense<[0x00, 1.0, 0xFF]> : !c
  return %a, %b, %c : !a, !b, !c
}

func.func @echo(%a: !a {halfulp.name = "a"}, %b: !b {halfulp.name = "b"}, %c: !c {halfulp.name = "c"})
    -> (!a {halfulp.name = "a"}, !b {halfulp.name = "b"}, !c {halfulp.name = "c"}) {
  return %a, %b, %c : !a, !b, !c
}
