// RUN: halfulp-opt %s --train-set-target | FileCheck %s --check-prefix=KEPT
// KEPT: #train.target<cpu, accumulator = f64>

// RUN: halfulp-opt %s --train-set-target="chip=sm_90a accumulator=f32" | FileCheck %s --check-prefix=GPU
// GPU: #train.target<sm_90a>

// RUN: not halfulp-opt %s --train-set-target=chip=sm_80 2>&1 | FileCheck %s --check-prefix=CLASH
// CLASH: error: only the cpu target has an f64 accumulator

// RUN: not halfulp-opt %s --train-set-target=chip=tpu 2>&1 | FileCheck %s --check-prefix=CHIP
// CHIP: error: unknown target 'tpu'; the targets are cpu, sm_80, sm_89, sm_90a

// RUN: not halfulp-opt %s --train-set-target=accumulator=f16 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: unknown accumulator 'f16'; the accumulators are f32, f64

module attributes {train.target = #train.target<cpu, accumulator = f64>} {}
