# Stands apart: no MLIR and no LLVM.
add_library(HalfulpRuntime STATIC
  Call.cpp
  Copy.cpp
  Elf.cpp
  HostFeatures.cpp
  Library.cpp
  Memory.cpp
  Program.cpp
  Signature.cpp
  Tensor.cpp
  Threads.cpp)
target_link_libraries(HalfulpRuntime PUBLIC gomp ${CMAKE_DL_LIBS})
# It moves tensors, so it is optimized in every build.
set_source_files_properties(Copy.cpp PROPERTIES COMPILE_OPTIONS -O3)
