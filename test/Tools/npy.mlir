// DEFINE: %{run} = halfulp-run %s --executor=reference
// DEFINE: %{rows} = \1\0\2\0\3\0\4\0\5\0\6\0
// RUN: rm -rf %t && mkdir %t && cd %t

// Version 1, with the sizes that Python 2 wrote.
// RUN: printf '\x93NUMPY\1\0\x3e\0{"descr": "<i2", "fortran_order": False, "shape": (2L, 3L), }\n%{rows}' > one.npy
// RUN: %{run} --inputs=one.npy | FileCheck %s
// Version 2, big-endian.
// RUN: printf '\x93NUMPY\2\0\x33\0\0\0{"shape":(2,3),"descr":">i2","fortran_order":False}\0\1\0\2\0\3\0\4\0\5\0\6' > two.npy
// RUN: %{run} --inputs=two.npy | FileCheck %s
// Version 3, in Fortran order.
// RUN: printf '\x93NUMPY\3\0\x32\0\0\0{"shape":(2,3),"descr":"<i2","fortran_order":True}\1\0\4\0\2\0\5\0\3\0\6\0' > three.npy
// RUN: %{run} --inputs=three.npy | FileCheck %s
// CHECK:      result0: tensor<2x3xi16>
// CHECK-NEXT:   1 2 3
// CHECK-NEXT:   4 5 6

// RUN: %{run} --inputs=three.npy --outputs=out.npy
// RUN: head -c 128 out.npy | tail -c 118 | FileCheck %s --check-prefix=HEADER
// HEADER: {'descr': '<i2', 'fortran_order': False, 'shape': (2, 3, )}

// A header of more than 64 KiB is written as version 2, and can be read again.
// RUN: seq 22000 | sed 's/.*/1x/' | tr -d '\n' | sed 's/.*/!deep = tensor<&i16>\n/' > deep.mlir
// RUN: echo 'func.func @main() -> !deep { %%0 = arith.constant dense<7> : !deep  return %%0 : !deep }' >> deep.mlir
// RUN: echo 'func.func @same(%%x: !deep) -> !deep { return %%x : !deep }' >> deep.mlir
// RUN: halfulp-run deep.mlir --executor=reference --outputs=deep.npy
// RUN: head -c 8 deep.npy | od -A n -t u1 -j 6 | FileCheck %s --check-prefix=VERSION
// RUN: halfulp-run deep.mlir --executor=reference --function=same --inputs=deep.npy | tail -n 1 | grep -w 7
// VERSION: 2 0

// A file that is named after an argument gives that one.
// RUN: printf '\x93NUMPY\1\0\x32\0{"shape":(2,),"descr":"|b1","fortran_order":False}\0\7' > flags.npy
// RUN: %{run} --function=two --inputs=flags.npy,one.npy | FileCheck %s --check-prefix=NAMED
// NAMED:      result0: tensor<2xi1>
// NAMED-NEXT:   0 1

// RUN: not %{run} --inputs=flags.npy 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: the argument 'arg0' of 'main' must have the type tensor<?x3xi16>, but is a tensor<2xi1>
// RUN: not %{run} --inputs=one.npy,two.npy 2>&1 | FileCheck %s --check-prefix=EXTRA
// EXTRA: 'main' has no argument left for 'two.npy'
// RUN: head -c 80 one.npy > cut.npy
// RUN: not %{run} --inputs=cut.npy 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: 'cut.npy' has 8 bytes for a tensor<2x3xi16>, which takes 12; it is cut short
// RUN: head -c 30 one.npy > cut.npy
// RUN: not %{run} --inputs=cut.npy 2>&1 | FileCheck %s --check-prefix=CUT-HEADER
// CUT-HEADER: 'cut.npy' is cut short in its header
// RUN: printf '\x93NUMPY\1\0\x2f\0{"shape":(),"descr":"|O","fortran_order":False}' > object.npy
// RUN: not %{run} --inputs=object.npy 2>&1 | FileCheck %s --check-prefix=OBJECT
// OBJECT: 'object.npy' holds elements of the type '|O', which Halfulp does not have
// RUN: echo 1,2,3 > text.npy
// RUN: not %{run} --inputs=text.npy 2>&1 | FileCheck %s --check-prefix=TEXT
// TEXT: 'text.npy' is not a .npy file

func.func @main(%x: tensor<?x3xi16>) -> tensor<?x3xi16> {
  return %x : tensor<?x3xi16>
}

func.func @two(%x: tensor<?x3xi16>, %flags: tensor<2xi1> {halfulp.name = "flags"}) -> tensor<2xi1> {
  return %flags : tensor<2xi1>
}
