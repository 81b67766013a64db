# The tests build this example outside the tree. It is compiled here too, so that clang-tidy has its command.
set(example ../../examples/embed/cpp)
foreach(part dialect-decls dialect-defs op-decls op-defs)
  halfulp_tablegen(${example}/Acme.td ${part}.inc -gen-${part} -dialect=acme)
endforeach()
add_library(HalfulpAcme OBJECT ${example}/Acme.cpp)
target_include_directories(HalfulpAcme SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
halfulp_use_mlir(HalfulpAcme)
