// RUN: halfulp-run --help | FileCheck %s --check-prefix=HELP
// RUN: halfulp-run -help | FileCheck %s --check-prefix=HELP
// HELP: usage: halfulp-run FILE
// HELP: --inputs=FILES

// RUN: halfulp-run --executor reference -threads=2 --fuse -- %s | FileCheck %s
// RUN: halfulp-run - --executor=reference < %s | FileCheck %s
// CHECK: result0: i64
// CHECK-NEXT: 7

// RUN: not halfulp-run 2>&1 | FileCheck %s --check-prefix=NO-FILE
// NO-FILE: halfulp-run: error: give one FILE, not 0
// RUN: not halfulp-run %t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: cannot read '{{.*}}.absent': No such file or directory
// RUN: not halfulp-run -- --help 2>&1 | FileCheck %s --check-prefix=DASHED
// DASHED: cannot read '--help'
// RUN: not halfulp-run %s --enable-unsafe-fp-math 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: unknown flag '--enable-unsafe-fp-math'; the known ones are --inputs, --outputs,
// RUN: not halfulp-run %s --target=sm_70 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: unknown value 'sm_70' for the option 'target'; the known ones are cpu, sm_80, sm_89, sm_90a
// RUN: not halfulp-run %s --vector-bits 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: --vector-bits needs a value: host, 0, 128
// RUN: not halfulp-run %s --threads=-1 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: --threads takes a count, not '-1'
// RUN: not halfulp-run %s --executor=reference --function=hidden 2>&1 | FileCheck %s --check-prefix=FUNCTION
// FUNCTION: there is no public function 'hidden'; there is 'other', 'main'; choose one with --function
// RUN: not halfulp-run %s --executor=simulator 2>&1 | FileCheck %s --check-prefix=SIMULATOR
// SIMULATOR: is compiled for the CPU, and the simulator runs PTX; choose a GPU

// RUN: not halfulp-compile %s 2>&1 | FileCheck %s --check-prefix=NO-OUTPUT
// NO-OUTPUT: name the output with -o FILE
// RUN: not halfulp-compile %s --emit=exe 2>&1 | FileCheck %s --check-prefix=EMIT
// EMIT: unknown value 'exe' for --emit; the known ones are legal, linalg, llvm, ptx, cubin, library
// RUN: not halfulp-compile %s --emit=ptx 2>&1 | FileCheck %s --check-prefix=NO-PTX
// NO-PTX: the target 'cpu' has no PTX

func.func @other() {
  return
}

func.func private @hidden() {
  return
}

func.func @main() -> i64 {
  %0 = arith.constant 7 : i64
  return %0 : i64
}
