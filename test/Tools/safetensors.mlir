// DEFINE: %{run} = halfulp-run %s --executor=reference
// RUN: rm -rf %t && mkdir %t && cd %t

// Metadata, a tensor that is not needed, and elements that are not aligned.
// RUN: printf '\x89\0\0\0\0\0\0\0' > in.safetensors
// RUN: printf '{"__metadata__":{"a":"b"},"other":{"dtype":"C64","shape":[0],"data_offsets":[0,0]},' >> in.safetensors
// RUN: printf '"x":{"dtype":"BF16","shape":[2],"data_offsets":[1,5]}}.\x80\x3f\x20\xc0' >> in.safetensors
// RUN: %{run} --inputs=in.safetensors | FileCheck %s
// CHECK:      a "quoted" name: tensor<2xbf16>
// CHECK-NEXT:   1 -2.5

// RUN: %{run} --inputs=in.safetensors --outputs=out.safetensors
// RUN: tail -c +9 out.safetensors | FileCheck %s --check-prefix=HEADER
// HEADER: {"a \"quoted\" name":{"data_offsets":[0,4],"dtype":"BF16","shape":[2]}}

// RUN: not %{run} --inputs=out.safetensors 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: 'main' needs the argument 'x', a tensor<2xbf16>; give it with --inputs. Not used: 'a "quoted" name' in 'out.safetensors'
// RUN: not %{run} --inputs=in.safetensors,in.safetensors 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: the argument 'x' is given twice
// RUN: head -c -1 in.safetensors > cut.safetensors
// RUN: not %{run} --inputs=cut.safetensors 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: 'cut.safetensors' is cut short or damaged: the bytes of 'x' are not in it
// RUN: head -c 20 in.safetensors > cut.safetensors
// RUN: not %{run} --inputs=cut.safetensors 2>&1 | FileCheck %s --check-prefix=CUT-HEADER
// CUT-HEADER: 'cut.safetensors' is cut short in its header
// RUN: printf '\x08\0\0\0\0\0\0\0{"x":{}}' > bare.safetensors
// RUN: not %{run} --inputs=bare.safetensors 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: 'bare.safetensors' has a damaged header for 'x': missing value at (root).dtype
// RUN: not %{run} --inputs=%s 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: is neither a safetensors nor a .npy file

func.func @main(%x: tensor<2xbf16> {halfulp.name = "x"}) -> (tensor<2xbf16> {halfulp.name = "a \"quoted\" name"}) {
  return %x : tensor<2xbf16>
}
