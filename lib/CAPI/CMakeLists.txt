function(halfulp_c_library name file library)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${file} LINK_DEPENDS ${exports})
endfunction()

add_library(HalfulpCRuntimeObjects OBJECT Runtime.cpp)

halfulp_c_library(HalfulpCRuntime halfulp-runtime HalfulpRuntime $<TARGET_OBJECTS:HalfulpCRuntimeObjects>)
halfulp_c_library(HalfulpC halfulp HalfulpCompiler Compiler.cpp $<TARGET_OBJECTS:HalfulpCRuntimeObjects>)
