// RUN: halfulp-opt %s --train-legalize-precision --train-insert-probes=check-finite --mlir-print-debuginfo=false \
// RUN:   | FileCheck %s --check-prefix=FINITE
// RUN: halfulp-opt %s --train-legalize-precision --train-insert-probes=measure | FileCheck %s --check-prefix=MEASURE

!H = tensor<?x4xf16>

// An op and its rounding are one step, and moving elements is none.

// FINITE-LABEL: @square
// FINITE:       %[[WIDE:.*]] = train.mul %arg0, %arg0
// FINITE-NEXT:  %[[Y:.*]] = train.cast %[[WIDE]]
// FINITE-NEXT:  %[[FAULT:.*]] = train.check_finite %[[Y]] from(%arg0) :
// FINITE-NEXT:  train.transpose
// FINITE-NEXT:  train.raise %[[FAULT]]
// FINITE-SAME:    "model.py:3: in square, 'train.mul' makes an infinity in f16 from finite operands"
// FINITE-SAME:    "model.py:3: in square, 'train.mul' makes a NaN in f16"

// MEASURE-LABEL: @square
// MEASURE-SAME:    tensor<1x291xf64> {halfulp.name = "measurements"}
// MEASURE:       %[[Y:.*]] = train.cast %{{.*}} to tensor<?x4xf16>
// MEASURE-NEXT:  %[[X:.*]] = train.cast %arg0 {{.*}} to tensor<?x4xf64>
// MEASURE-NEXT:  %[[EXACT:.*]] = train.mul %[[X]], %[[X]]
// MEASURE-NEXT:  train.measure %[[Y]] against %[[EXACT]]
// MEASURE-NOT:   train.measure
func.func @square(%x: !H) -> tensor<4x?xf16> {
  %y = train.mul %x, %x : (!H, !H) -> !H loc("model.py":3:0)
  %t = train.transpose %y [1, 0] : !H to tensor<4x?xf16>
  return %t : tensor<4x?xf16>
}

// An op that mixes elements is excused by its operand's grade as a whole, in which a mask does not count.

// FINITE-LABEL: @masked
// FINITE:       %[[FIRST:.*]] = train.check_finite %[[SUM:.*]] mask from(%arg0, %arg1) :
// FINITE:       %[[GRADE:.*]] = train.check_finite %[[SUM]] mask :
// FINITE-NEXT:  train.check_finite %{{.*}} from(%[[GRADE]]) after %[[FIRST]] {base = 2 : i32}

// MEASURE-LABEL: @masked
// MEASURE:       train.measure %{{.*}} mask against
// MEASURE:       train.measure %{{[0-9]+}} against
func.func @masked(%scores: !H, %mask: !H) -> !H {
  %sum = train.add %scores, %mask : (!H, !H) -> !H
  %y = train.softmax %sum along 1 : (!H) -> !H
  return %y : !H
}

// FINITE-LABEL: @nothing
// FINITE-NEXT:  return
// MEASURE-LABEL: @nothing
// MEASURE-SAME:    tensor<0x291xf64>
func.func @nothing(%x: !H) -> !H {
  return %x : !H
}
