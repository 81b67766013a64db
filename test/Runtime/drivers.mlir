// The native executor loads libcuda.so.1, and says what is wrong with it.

// RUN: rm -rf %t && mkdir -p %t/driver %t/no-device %t/broken && cd %t
// RUN: halfulp-compile %s --target=sm_80 -o sm_80.so
// RUN: halfulp-compile %s --target=sm_90a -o sm_90a.so
// DEFINE: %{build} = %t/../../../..
// DEFINE: %{driver} = clang -shared -fPIC %S/Inputs/Driver.c -L%{build}/lib -Wl,--no-as-needed,-rpath,%{build}/lib -lhalfulp-simulator
// RUN: %{driver} -o driver/libcuda.so.1
// RUN: %{driver} -o no-device/libcuda.so.1 -DNO_DEVICE
// DEFINE: %{with} = env LD_LIBRARY_PATH=%t/driver

// RUN: %{with} halfulp-run sm_80.so | FileCheck %s
// RUN: %{with} MAJOR=12 halfulp-run sm_80.so | FileCheck %s
// CHECK: 0 1 2

// RUN: not %{with} MAJOR=10 halfulp-run sm_90a.so 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: compute capability 10.0) cannot run code for sm_90a; compile for sm_89
// RUN: not %{with} MAJOR=7 MINOR=5 halfulp-run sm_80.so 2>&1 | FileCheck %s --check-prefix=OLD-GPU
// OLD-GPU: compute capability 7.5) cannot run code for sm_80; Halfulp needs 8.0 or later
// RUN: not %{with} VERSION=11080 halfulp-run sm_80.so 2>&1 | FileCheck %s --check-prefix=OLD-DRIVER
// OLD-DRIVER: the driver is for CUDA 11.8; update it to one for 12.4 or later
// RUN: not env LD_LIBRARY_PATH=%t/no-device halfulp-run sm_80.so 2>&1 | FileCheck %s --check-prefix=NO-DEVICE
// NO-DEVICE: cannot initialize CUDA: {{.*(100|NO_DEVICE)}}
// RUN: touch broken/libcuda.so.1
// RUN: not env LD_LIBRARY_PATH=%t/broken halfulp-run sm_80.so 2>&1 | FileCheck %s --check-prefix=NO-DRIVER
// NO-DRIVER: cannot load the CUDA driver ({{.*}}libcuda.so.1{{.*}}); without a GPU, use the executor 'simulator'

// A tool finds the simulator wherever both are moved.
// RUN: mkdir -p moved/bin moved/lib && cp %{build}/bin/halfulp-run moved/bin
// RUN: not %t/moved/bin/halfulp-run sm_90a.so --executor=simulator 2>&1 | FileCheck %s --check-prefix=NO-SIMULATOR
// NO-SIMULATOR: cannot load the simulator
// RUN: cp %{build}/lib/libhalfulp-simulator.so moved/lib
// RUN: %t/moved/bin/halfulp-run sm_90a.so --executor=simulator | FileCheck %s
// RUN: rm -r moved

func.func @main() -> tensor<3xi64> {
  %0 = train.iota : tensor<3xi64>
  return %0 : tensor<3xi64>
}
