// N7 holds through calls and signatures, whether the pass runs alone or in the pipeline.

// RUN: halfulp-opt %s --train-fix-output-types | FileCheck %s
// RUN: halfulp-opt %s --train-legalize-precision | FileCheck %s

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>
!half = tensor<4x4xf16>
!ids = tensor<4xi64>

// CHECK-NOT: @scatter
func.func private @scatter(%i: !ids, %w: !wide, %dy: !low) -> !low {
  %dw = train.embedding_backward %i, %w, %dy : (!ids, !wide, !low) -> !low
  return %dw : !low
}

// CHECK-LABEL: func.func @public_callee
// CHECK-SAME: -> (tensor<4x4xf32> {halfulp.name = "dw"})
func.func @public_callee(%i: !ids, %w: !wide, %dy: !low) -> (!low {halfulp.name = "dw"}) {
  %dw = call @scatter(%i, %w, %dy) : (!ids, !wide, !low) -> !low
  return %dw : !low
}

// CHECK-LABEL: func.func @two_deep
// CHECK-SAME: -> tensor<4x4xf32>
func.func @two_deep(%i: !ids, %w: !wide, %dy: !low) -> !low {
  %dw = call @public_callee(%i, %w, %dy) : (!ids, !wide, !low) -> !low
  return %dw : !low
}

// CHECK-LABEL: func.func private @never_called
// CHECK-SAME: -> tensor<4x4xf16>
func.func private @never_called(%i: !ids, %w: !half, %dy: !low) -> !low {
  %dw = train.embedding_backward %i, %w, %dy : (!ids, !half, !low) -> !low
  return %dw : !low
}

func.func private @negate(%x: !low) -> !low {
  %y = train.neg %x : (!low) -> !low
  return %y : !low
}

func.func private @both(%dy: !low, %x: !half, %w: !wide) -> (!low, !low) {
  %dx, %dw = train.linear_backward %dy, %x, %w : (!low, !half, !wide) -> (!low, !low)
  return %dx, %dw : !low, !low
}

// CHECK-LABEL: func.func @each_call_has_its_own_types
// CHECK-SAME: -> (tensor<4x4xf16>, tensor<4x4xf32>, tensor<4x4xbf16>)
// CHECK: train.neg %{{.*}} : (tensor<4x4xf16>)
// CHECK: train.neg %{{.*}} : (tensor<4x4xf32>)
// CHECK: train.neg %{{.*}} : (tensor<4x4xbf16>)
func.func @each_call_has_its_own_types(%dy: !low, %x: !half, %w: !wide) -> (!low, !low, !low) {
  %d:2 = call @both(%dy, %x, %w) : (!low, !half, !wide) -> (!low, !low)
  %0 = call @negate(%d#0) : (!low) -> !low
  %1 = call @negate(%d#1) : (!low) -> !low
  %2 = call @negate(%dy) : (!low) -> !low
  return %0, %1, %2 : !low, !low, !low
}

// CHECK-LABEL: func.func private @declared(tensor<4x4xbf16>) -> tensor<4x4xbf16>
func.func private @declared(!low) -> !low

// CHECK-LABEL: func.func @a_declaration_keeps_its_types
// CHECK-SAME: -> (tensor<4x4xf32>, tensor<4x4xbf16>)
// CHECK-NEXT: %[[DW:.*]] = train.embedding_backward {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[ROUNDED:.*]] = train.{{cast|autocast_operand}} %[[DW]]
// CHECK-NEXT: call @declared(%[[ROUNDED]])
func.func @a_declaration_keeps_its_types(%i: !ids, %w: !wide, %dy: !low) -> (!low, !low) {
  %dw = call @scatter(%i, %w, %dy) : (!ids, !wide, !low) -> !low
  %sent = call @declared(%dw) : (!low) -> !low
  return %dw, %sent : !low, !low
}

// CHECK-LABEL: func.func @a_loop_keeps_its_types
// CHECK: %[[ROUNDED:.*]] = train.{{cast|autocast_operand}} %{{.*}} : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-NEXT: scf.for {{.*}} = %[[ROUNDED]])
func.func @a_loop_keeps_its_types(%i: !ids, %w: !wide, %dy: !low, %n: index) -> !low {
  %dw = call @scatter(%i, %w, %dy) : (!ids, !wide, !low) -> !low
  %last = scf.for %step = %n to %n step %n iter_args(%x = %dw) -> !low {
    %next = arith.negf %x : !low
    scf.yield %next : !low
  }
  return %last : !low
}
