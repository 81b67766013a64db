// RUN: halfulp-compile %s --report=json | tr -d ' \n' | FileCheck %s
// RUN: not halfulp-compile %s --report=xml 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown value 'xml' for --report; the known ones are text, json

// A name stays one string, and a byte that is not UTF-8 is replaced.
// CHECK:      {"version":1,"target":"cpu","functions":[{"name":"forward","forward":null,
// CHECK-SAME: "ops":[{"name":"sin","position":0,"file":"\"a�.py","line":3,"module":"m.0","recomputed":false,
// CHECK-SAME: "operands":["f16"],"accumulator":null,"results":[{"number":0,"format":"f16","shape":[2,3],"rounded_at":1}]
// CHECK-SAME: "roundings":[{"position":1,{{[^}]*}}"result":0,"from":"f32","to":"f16","exact":false,"reason":"result","op":"sin",
// CHECK-SAME: {"name":"backward","forward":"forward",
// CHECK-SAME: "reason":"gradient"
// CHECK-SAME: "saved":[{"argument":0,"name":"x",{{[^}]*}}"format":"f16","shape":[2,3],"bytes":12,"free":true,

!t = tensor<2x3xf16>
func.func @forward(%x: !t {halfulp.name = "x"}) -> !t {
  %y = train.sin %x : (!t) -> !t loc(fused<{module = "m.0"}>["\22a\FF.py":3:0])
  train.backward @backward of(%y : !t) {
  ^bb0(%dy: !t):
    %dx = train.gradient of(%y : !t) seeds(%dy : !t) for(%x : !t) -> !t
    train.yield %dx : !t
  }
  return %y : !t
}
