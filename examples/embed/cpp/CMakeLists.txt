cmake_minimum_required(VERSION 3.25)
project(Acme LANGUAGES CXX)

find_package(Halfulp REQUIRED COMPONENTS CXX)

list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
foreach(part dialect-decls dialect-defs op-decls op-defs)
  add_custom_command(OUTPUT ${part}.inc DEPENDS Acme.td
    COMMAND mlir-tblgen -gen-${part} -dialect=acme ${includes} -I${Halfulp_INCLUDE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/Acme.td -o ${part}.inc VERBATIM)
  list(APPEND generated ${part}.inc)
endforeach()

add_executable(acme-legalize Acme.cpp ${generated})
target_include_directories(acme-legalize SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(acme-legalize PRIVATE Halfulp::Transforms)
