// Every element type survives both formats, and prints exactly.

// DEFINE: %{run} = halfulp-run %s --executor=reference
// DEFINE: %{files} = a.npy,b.npy,c.npy,d.npy,e.npy,f.npy,g.npy,h.npy,i.npy,j.npy
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{run} | FileCheck %s --match-full-lines
// RUN: %{run} --outputs=%{files}
// RUN: %{run} --function=echo --inputs=%{files} | FileCheck %s --match-full-lines
// RUN: %{run} --function=rename --inputs=%{files} --outputs=all.safetensors
// RUN: %{run} --function=echo --inputs=all.safetensors | FileCheck %s --match-full-lines
// RUN: halfulp-run %s --function=echo --inputs=all.safetensors | FileCheck %s --match-full-lines

// CHECK:      result0: tensor<3xi1>
// CHECK-NEXT:   1 0 1
// CHECK-NEXT: result1: tensor<2xi8>
// CHECK-NEXT:   -128 127
// CHECK-NEXT: result2: tensor<i16>
// CHECK-NEXT:   -300
// CHECK-NEXT: result3: tensor<0x2xi32>
// CHECK-NEXT: result4: tensor<1xi64>
// CHECK-NEXT:   -9007199254740993
// CHECK-NEXT: result5: tensor<2x2xbf16>
// CHECK-NEXT:   1.0078125 -0
// CHECK-NEXT:   inf nan
// CHECK-NEXT: result6: tensor<2xf16>
// CHECK-NEXT:   65504 5.9604645e-08
// CHECK-NEXT: result7: tensor<2xf32>
// CHECK-NEXT:   0.1 nan
// CHECK-NEXT: result8: tensor<1xf64>
// CHECK-NEXT:   0.30000000000000004
// CHECK-NEXT: result9: i64
// CHECK-NEXT:   12

!a = tensor<3xi1>
!b = tensor<2xi8>
!c = tensor<i16>
!d = tensor<0x2xi32>
!e = tensor<1xi64>
!f = tensor<2x2xbf16>
!g = tensor<2xf16>
!h = tensor<2xf32>
!i = tensor<1xf64>

func.func @main() -> (!a, !b, !c, !d, !e, !f, !g, !h, !i, index) {
  %a = arith.constant dense<[true, false, true]> : !a
  %b = arith.constant dense<[-128, 127]> : !b
  %c = arith.constant dense<-300> : !c
  %d = arith.constant dense<> : !d
  %e = arith.constant dense<-9007199254740993> : !e
  %f = arith.constant dense<[[1.0078125, -0.0], [0x7F80, 0x7FC0]]> : !f
  %g = arith.constant dense<[65504.0, 0x0001]> : !g
  %h = arith.constant dense<[0.1, 0xFFC00001]> : !h
  %i = arith.constant dense<0.30000000000000004> : !i
  %j = arith.constant 12 : index
  return %a, %b, %c, %d, %e, %f, %g, %h, %i, %j : !a, !b, !c, !d, !e, !f, !g, !h, !i, index
}

func.func @echo(%a: !a, %b: !b, %c: !c, %d: !d, %e: !e, %f: !f, %g: !g, %h: !h, %i: !i, %j: index)
    -> (!a, !b, !c, !d, !e, !f, !g, !h, !i, index) {
  return %a, %b, %c, %d, %e, %f, %g, %h, %i, %j : !a, !b, !c, !d, !e, !f, !g, !h, !i, index
}

func.func @rename(%a: !a, %b: !b, %c: !c, %d: !d, %e: !e, %f: !f, %g: !g, %h: !h, %i: !i, %j: index)
    -> (!a {halfulp.name = "arg0"}, !b {halfulp.name = "arg1"}, !c {halfulp.name = "arg2"},
        !d {halfulp.name = "arg3"}, !e {halfulp.name = "arg4"}, !f {halfulp.name = "arg5"},
        !g {halfulp.name = "arg6"}, !h {halfulp.name = "arg7"}, !i {halfulp.name = "arg8"},
        index {halfulp.name = "arg9"}) {
  return %a, %b, %c, %d, %e, %f, %g, %h, %i, %j : !a, !b, !c, !d, !e, !f, !g, !h, !i, index
}
