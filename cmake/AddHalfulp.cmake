# How Halfulp's targets are declared.

# The reference interpreter's bits must not depend on what the C++ compiler fuses (N4).
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffp-contract=off)
if(HALFULP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  # Python has to preload the sanitizers' runtime, and so do the tools that it starts. So they share it.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET runtime PARENT_PATH folder)
  set(HALFULP_SANITIZER_LINK_OPTIONS -fsanitize=address,undefined -shared-libsan LINKER:-rpath,${folder})
  add_link_options(${HALFULP_SANITIZER_LINK_OPTIONS})
endif()
include_directories(${PROJECT_SOURCE_DIR}/include)

# Generated code is a system include, so that warnings and linters see only what was written.
add_library(HalfulpMLIR INTERFACE)
target_include_directories(HalfulpMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS};${PROJECT_BINARY_DIR}/include>")
target_link_libraries(HalfulpMLIR INTERFACE MLIR LLVM)

add_custom_target(HalfulpGenerated)

# Precompiles cmake/Precompiled/HEADER.h for a target.
function(halfulp_precompile target header)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled/${header}.h)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # A timestamp in the precompiled header would defeat ccache.
    target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  endif()
endfunction()

# Each file pays for the size of its precompiled header, so the two ends of the compiler have one each.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
foreach(end FrontEnd BackEnd)
  add_library(Halfulp${end} OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  target_link_libraries(Halfulp${end} PRIVATE HalfulpMLIR)
  add_dependencies(Halfulp${end} HalfulpGenerated)
  halfulp_precompile(Halfulp${end} ${end})
endforeach()

# Gives a target MLIR, the generated headers, and the precompiled header of the end that it belongs to.
function(halfulp_use_mlir target)
  target_link_libraries(${target} PUBLIC HalfulpMLIR)
  if(CMAKE_CURRENT_SOURCE_DIR MATCHES "/lib/(Codegen/[^/]+|Compiler|Numerics)$")
    target_precompile_headers(${target} REUSE_FROM HalfulpBackEnd)
  else()
    target_precompile_headers(${target} REUSE_FROM HalfulpFrontEnd)
  endif()
  add_dependencies(${target} HalfulpGenerated)
  # An executable defaults to -fPIE, which the precompiled header was not built with.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
endfunction()

# halfulp_library(Name Source.cpp ... [LINK Library ...])
function(halfulp_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  halfulp_use_mlir(${name})
endfunction()

# halfulp_executable(name Source.cpp ... [LINK Library ...])
function(halfulp_executable name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  halfulp_use_mlir(${name})
endfunction()

# halfulp_tablegen(Input.td Output.inc -generator ...)
function(halfulp_tablegen input output)
  set(input ${CMAKE_CURRENT_SOURCE_DIR}/${input})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${input} --write-if-changed -o ${output} -d ${output}.d
    DEPENDS ${input} DEPFILE ${output}.d COMMENT "Generating ${name}" VERBATIM)
  string(MAKE_C_IDENTIFIER ${name} target)
  add_custom_target(${target} DEPENDS ${output})
  add_dependencies(HalfulpGenerated ${target})
endfunction()
