# Stands apart: no MLIR and no LLVM.
add_library(HalfulpRuntime STATIC
  CacheFolder.cpp
  Call.cpp
  Copy.cpp
  Cuda/Context.cpp
  Cuda/DeviceCall.cpp
  Cuda/DeviceCopy.cpp
  Cuda/Driver.cpp
  Cuda/FaultWord.cpp
  Cuda/GpuProgram.cpp
  Cuda/Module.cpp
  Cuda/ModuleList.cpp
  Cuda/Search.cpp
  Cuda/Staging.cpp
  Cuda/TensorMap.cpp
  Cuda/Winners.cpp
  Cuda/WorkingMemory.cpp
  Elf.cpp
  HostFeatures.cpp
  HostProgram.cpp
  Library.cpp
  Load.cpp
  Memory.cpp
  Program.cpp
  Results.cpp
  Signature.cpp
  Strides.cpp
  Tensor.cpp
  Threads.cpp)
target_include_directories(HalfulpRuntime PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(HalfulpRuntime PUBLIC gomp ${CMAKE_DL_LIBS})
# It moves tensors, so it is optimized in every build.
set_source_files_properties(Copy.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
halfulp_precompile(HalfulpRuntime Standard)
# Generated code and a driver lack the prefix in which UBSan looks for a function's type.
target_compile_options(HalfulpRuntime PRIVATE $<$<BOOL:${HALFULP_SANITIZE}>:-fno-sanitize=function>)
