// RUN: ./HalfulpCClient %s reference | FileCheck %s --check-prefixes=COMPILE,CHECK
// RUN: ./HalfulpCClient %s native | FileCheck %s --check-prefixes=COMPILE,CHECK
// RUN: halfulp-compile %s -o %t.so
// RUN: ./HalfulpCRuntimeClient %t.so | FileCheck %s

// COMPILE: error 1: unknown option 'speed'; the known ones are target, executor,
// COMPILE: error 1: unknown value 'quick' for the option 'executor'; the known ones are native, reference, simulator
// COMPILE: error 2: cut.mlir:1:10: {{.*}}expected
// COMPILE: error 2: cut.mlir:1:10: {{.*}}expected
// COMPILE: Precision report for cpu
// COMPILE: mul: f32 operands, f32 result
// COMPILE: saves index (8 B): a size

// CHECK:      look_up
// CHECK-NEXT:   rows: type 5, -1{{$}}
// CHECK-NEXT:   arg1: type 10, 3, 2{{$}}
// CHECK-NEXT:   arg2: type 11, scalar{{$}}
// CHECK-NEXT:   result0: type 10, -1, 2{{$}}
// CHECK-NEXT: backward
// CHECK-NEXT:   arg0: type 8, 4, saved result 1
// CHECK-NEXT:   arg1: type 5, scalar, saved argument 2

// CHECK:      result 0 has 2 rows
// CHECK-NEXT: rows: 1.5 15 1.5 15
// CHECK:      error 4: {{.*}}client.mlir:[[#@LINE+9]]: {{.*}}embedding
// CHECK-NEXT: in a call of look_up(rows: tensor<2xi64>, arg1: tensor<3x2xf32>, arg2: f64)
// CHECK:      error 5: the result 'result0' of 'look_up' does not fit in memory
// CHECK:      rows: 0.5 5 0.5 5
// CHECK-NEXT: error 3: halfulpProgramRun was given a null pointer
// CHECK-NEXT: error 1: set structSize to sizeof(HalfulpCallOptions)

func.func @look_up(%rows: tensor<?xi64> {halfulp.name = "rows"}, %table: tensor<3x2xf32>, %scale: f64)
    -> tensor<?x2xf32> {
  %0 = train.embedding %rows, %table : (tensor<?xi64>, tensor<3x2xf32>) -> tensor<?x2xf32>
  %1 = train.mul %0, %scale : (tensor<?x2xf32>, f64) -> tensor<?x2xf32>
  return %1 : tensor<?x2xf32>
}

func.func @backward(%copy: tensor<4xbf16> {train.saved = #train.saved<result 1, "a rounded copy">},
                    %size: index {train.saved = #train.saved<argument 2, "a size">}) -> tensor<?x4xbf16> {
  %0 = train.broadcast %copy sizes(%size) : tensor<4xbf16> to tensor<?x4xbf16>
  return %0 : tensor<?x4xbf16>
}
