# Finds LLVM 22 before any language is enabled, so that its clang can be the compiler.

function(halfulp_fail_without what variable)
  message(FATAL_ERROR
    "Halfulp cannot be built without ${what}. On Debian or Ubuntu:\n"
    "  apt install libmlir-22-dev mlir-22-tools llvm-22-dev liblld-22-dev clang-22 libzstd-dev zlib1g-dev\n"
    "Elsewhere, install those and set ${variable} to the folder of their CMake package.")
endfunction()

find_program(HALFULP_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(MLIR_DIR)
  cmake_path(SET HALFULP_LLVM_PREFIX NORMALIZE ${MLIR_DIR}/../../..)
elseif(DEFINED ENV{MLIR_DIR})
  cmake_path(SET HALFULP_LLVM_PREFIX NORMALIZE $ENV{MLIR_DIR}/../../..)
elseif(HALFULP_LLVM_CONFIG)
  execute_process(COMMAND ${HALFULP_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE HALFULP_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# A build by pip has Python's own compiler in CXX, which nobody chose.
if(NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  if(NOT HALFULP_LLVM_PREFIX OR NOT EXISTS ${HALFULP_LLVM_PREFIX}/bin/clang++)
    halfulp_fail_without("MLIR 22 and its clang" MLIR_DIR)
  endif()
  set(CMAKE_C_COMPILER ${HALFULP_LLVM_PREFIX}/bin/clang)
  set(CMAKE_CXX_COMPILER ${HALFULP_LLVM_PREFIX}/bin/clang++)
endif()
