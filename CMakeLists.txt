cmake_minimum_required(VERSION 3.25)
project(Halfulp VERSION 0.1.0 LANGUAGES C CXX)

option(HALFULP_PYTHON "Build the Python package" OFF)
option(HALFULP_TESTS "Build the tests" ON)
option(HALFULP_SANITIZE "Build with ASan and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Halfulp needs MLIR 22, but ${MLIR_DIR} holds ${LLVM_PACKAGE_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(AddHalfulp)

add_subdirectory(include/halfulp)
add_subdirectory(lib)
add_subdirectory(tools)
add_custom_target(halfulp-reference-docs
  COMMAND python3 ${PROJECT_SOURCE_DIR}/scripts/generate_reference.py
          --tablegen ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen --include ${MLIR_INCLUDE_DIRS}
  COMMENT "Generating docs/reference" VERBATIM)
if(HALFULP_PYTHON)
  add_subdirectory(python)
endif()
if(HALFULP_TESTS)
  add_subdirectory(test)
endif()
