// The transcendental, activation and discrete ops in their custom forms.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!V = tensor<4xf32>
!I = tensor<4xi32>

// CHECK-LABEL: @transcendental
func.func @transcendental(%x: !V, %s: f64) {
  // CHECK: train.exp2 %arg0 : (tensor<4xf32>) -> tensor<4xf32>
  %exp2 = train.exp2 %x : (!V) -> !V
  %expm1 = train.expm1 %x : (!V) -> !V
  %log2 = train.log2 %x : (!V) -> !V
  %log10 = train.log10 %x : (!V) -> !V
  %log1p = train.log1p %x : (!V) -> !V
  %tan = train.tan %x : (!V) -> !V
  %asin = train.asin %x : (!V) -> !V
  %acos = train.acos %x : (!V) -> !V
  %atan = train.atan %x : (!V) -> !V
  %sinh = train.sinh %x : (!V) -> !V
  %cosh = train.cosh %x : (!V) -> !V
  %asinh = train.asinh %x : (!V) -> !V
  %acosh = train.acosh %x : (!V) -> !V
  %atanh = train.atanh %x : (!V) -> !V
  %erfc = train.erfc %x : (!V) -> !V
  %erfinv = train.erfinv %x : (!V) -> !V
  %logit = train.logit %x : (!V) -> !V
  // CHECK: train.atan2 %arg1, %arg0 : (f64, tensor<4xf32>) -> tensor<4xf32>
  %atan2 = train.atan2 %s, %x : (f64, !V) -> !V
  %hypot = train.hypot %x, %s : (!V, f64) -> !V
  %xlogy = train.xlogy %x, %x : (!V, !V) -> !V
  %xlog1py = train.xlog1py %x, %x : (!V, !V) -> !V
  return
}

// CHECK-LABEL: @activation
func.func @activation(%x: !V, %s: f64, %n: i64) {
  // CHECK: train.softplus %arg0 beta %arg1 threshold %arg2 : (tensor<4xf32>, f64, i64) -> tensor<4xf32>
  %softplus = train.softplus %x beta %s threshold %n : (!V, f64, i64) -> !V
  // CHECK: train.elu %arg0 slope %arg2 depth %arg1 rate %arg2 :
  %elu = train.elu %x slope %n depth %s rate %n : (!V, i64, f64, i64) -> !V
  %log_sigmoid = train.log_sigmoid %x : (!V) -> !V
  %mish = train.mish %x : (!V) -> !V
  %hardsigmoid = train.hardsigmoid %x : (!V) -> !V
  %hardswish = train.hardswish %x : (!V) -> !V
  %prelu = train.prelu %x, %x : (!V, !V) -> !V
  return
}

// CHECK-LABEL: @discrete
func.func @discrete(%x: !V, %i: !I, %n: i64) {
  %floor = train.floor %x : (!V) -> !V
  %ceil = train.ceil %x : (!V) -> !V
  %round = train.round %x : (!V) -> !V
  %trunc = train.trunc %x : (!V) -> !V
  %sign = train.sign %x : (!V) -> !V
  %copysign = train.copysign %x, %i : (!V, !I) -> !V
  %trunc_div = train.trunc_div %i, %x : (!I, !V) -> !V
  %floor_div = train.floor_div %x, %x : (!V, !V) -> !V
  %fmod = train.fmod %x, %x : (!V, !V) -> !V
  %remainder = train.remainder %x, %x : (!V, !V) -> !V
  %trunc_div_by_integer = train.trunc_div %x, %i : (!V, !I) -> !V
  %floor_div_by_integer = train.floor_div %x, %i : (!V, !I) -> !V
  %fmod_by_integer = train.fmod %x, %i : (!V, !I) -> !V
  %remainder_by_integer = train.remainder %x, %i : (!V, !I) -> !V
  // CHECK: train.integer_pow %arg1, %arg2 : (tensor<4xi32>, i64) -> tensor<4xi32>
  %power = train.integer_pow %i, %n : (!I, i64) -> !I
  %left = train.shift_left %n, %i : (i64, !I) -> !I
  %right = train.shift_right %i, %i : (!I, !I) -> !I
  return
}
